// One task for a tool loop: two calls in parallel, then a third, then an answer that needs all three results.
import { z } from "zod";
import { callsTools } from "./vendors/brains.js";

export const ERRAND = "How is the weather in Oslo and Rome, and how is ACME doing?";
export const ERRAND_RUNS = ["weather Oslo", "weather Rome", "stock ACME"];
export const ERRAND_ANSWER = "Oslo is «snowy», Rome is «sunny», ACME is «rising»";

const FACTS = { Oslo: "«snowy»", Rome: "«sunny»", ACME: "«rising»" };
const call = (name, of) => ({ name, input: { of } });

/** Each API wraps a result in its own way, so the marks tell where it is. */
export const errandBrain = callsTools(
  [[call("weather", "Oslo"), call("weather", "Rome")], [call("stock", "ACME")]],
  (calls) => calls.map(({ input, output }) => `${input.of} is ${/«.*»/.exec(output)}`).join(", "),
);

const input = z.object({ of: z.string() });

/** The errand's tools, and a list of their runs. */
export function errandTools(onRun = () => {}) {
  const runs = [];
  const tools = ["weather", "stock"].map((name) => ({
    name,
    description: `Looks up the ${name}.`,
    input,
    run({ of }) {
      runs.push(`${name} ${of}`);
      onRun();
      return FACTS[of];
    },
  }));
  return { tools, runs };
}
