import { transformSync } from "esbuild";
import assert from "node:assert/strict";
import { policy } from "../../runtime/index.js";
import { example } from "../support/docs.js";
import { seeded } from "../support/fake-clock.js";
import { httpError, many } from "../support/policies.js";
import { limitedProvider } from "../support/traffic/limited-provider.js";
import { VirtualClock } from "../support/traffic/virtual-clock.js";

const MINUTE = 60_000;

describe("the recipe for a job that waits out an outage", () => {
  const recipe = example("production.md#jobs");
  const { code } = transformSync(recipe, { loader: "ts", format: "cjs" });

  /** Runs the recipe in simulated time on 500 documents, with a provider that is down for 20 minutes. */
  async function play(downFrom, changes) {
    const [clock, random] = [new VirtualClock(), seeded(1)];
    const limited = limitedProvider({ requests: 60, tokens: 40_000 }, { counts: "a sliding minute" });
    let intoOutage = 0;
    async function ask(_model, text) {
      const isDown = clock.now() >= downFrom && clock.now() < downFrom + 20 * MINUTE;
      const { status, headers } = isDown ? { status: 503 } : limited(text.length / 4 + 200, clock.now());
      if (isDown) intoOutage++;
      await clock.sleep(status === 200 ? 2000 : 100);
      if (status !== 200) throw httpError(status, headers);
      return "A summary";
    }
    const runtime = { policy: (options) => policy({ ...options, ...changes, clock, random }) };
    const summarizeAll = new Function("require", "ask", `${code}; return summarizeAll;`)(() => runtime, ask);
    const documents = many(500, () => "x".repeat(400 + 2000 * random()));
    const [outcomes] = await Promise.all([summarizeAll(documents), clock.runOut()]);
    return { lost: outcomes.filter(({ status }) => status !== "success").length, intoOutage };
  }

  for (const [when, minutes] of Object.entries({ "at its start": 0, "half-way": 4, "near its end": 7.9 })) {
    it(`loses nothing if that comes ${when}, and sends only probes`, async () => {
      const { lost, intoOutage } = await play(minutes * MINUTE);
      assert.ok(lost === 0 && intoOutage > 0 && intoOutage < 100, `${lost} lost, ${intoOutage} sent`);
    });
  }

  it("needs its waitMs", async () => {
    assert.ok((await play(4 * MINUTE, { timeout: undefined })).lost > 100);
  });
});
