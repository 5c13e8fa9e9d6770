import assert from "node:assert/strict";
import { answer, startProvider } from "../support/fake-provider.js";
import { scratchApp } from "../support/files.js";
import { NODE, reportOf, start, underDrill } from "./support/command.js";

// Each shape is the body of a feature. `DOWN` is a call that meets the fault, and `UP` one with the same prompt that
// does not. Only the shapes in which `UP` stands in for `DOWN` may count as answered.

const RECOVERIES = {
  "a catch": "try {\nreturn await DOWN;\n} catch {\nreturn UP;\n}",
  "a catch that waits and logs first":
    "try {\nreturn await DOWN;\n} catch {\nawait sleep(5);\nawait log();\nreturn await UP;\n}",
  "a return inside the try": "try {\nreturn await DOWN;\n} catch {}\nreturn UP;",
  "a result that is still missing":
    "let text;\ntry {\ntext = await DOWN;\n} catch {}\nif (!text)\ntext = await UP;",
  "a flag": "let failed = false;\ntry {\nawait DOWN;\n} catch {\nfailed = true;\n}\nif (failed)\nawait UP;",
  "a promise's catch": "return DOWN\n.catch(() =>\nUP);",
  "a promise's catch, by name": "const second = () =>\nUP;\nreturn DOWN.catch(second);",
  "the second argument of then": "return DOWN.then((text) => text, () =>\nUP);",
  "a nullish fallback": "return (await DOWN.catch(() => undefined)) ??\n(await UP);",
  "a promise that is awaited later":
    "const pending = DOWN;\ntry {\nreturn await pending;\n} catch {\nreturn UP;\n}",
  "a loop over vendors":
    "const vendors = [() =>\nDOWN, () =>\nUP];\nfor (const vendor of vendors) {\ntry {\nreturn await vendor();\n} catch {}\n}",
  "a loop over models": 'for (const model of ["down", "up"]) {\ntry {\nawait MODEL;\nbreak;\n} catch {}\n}',
  "a loop until there is a result":
    'const models = ["down", "up"];\nlet text;\nwhile (!text) {\nconst model = models.shift();\ntext = await MODEL.catch(() => undefined);\n}',
  "a recursion":
    'async function ask(model) {\ntry {\nawait log();\nreturn await MODEL;\n} catch {\nawait sleep(5);\nreturn ask("up");\n}\n}\nreturn ask("down");',
  "a helper in another file": "return orElse(() =>\nDOWN, () =>\nUP);",
  "functions that wait before they call":
    "async function first() {\nawait log();\nreturn DOWN;\n}\nasync function second() {\nawait log();\nreturn UP;\n}\ntry {\nreturn await first();\n} catch {\nreturn second();\n}",
  "p-retry, with another model for each attempt":
    'return pRetry((attempt) => {\nconst model = attempt > 1 ? "up" : "down";\nreturn MODEL;\n}, { minTimeout: 1 });',
  "a status that is checked": "let response = await RAW;\nif (!response.ok)\nresponse = await UP;",
  "a body that is checked":
    "const response = await RAW;\nconst data = await response.json();\nif (data.choices) return data;\nreturn UP;",
  "a prompt that is put together anew":
    'try {\nreturn await DOWN;\n} catch {\nconst messages = [{ role: "user", content: `Be brief. ${PROMPT}` }];\nreturn UP;\n}',
  "twenty at once":
    "await Promise.all(Array.from({ length: 20 }, async () => {\ntry {\nreturn await DOWN;\n} catch {\nreturn UP;\n}\n}));",
};

const OTHERS = {
  "the next statement": "try {\nawait DOWN;\n} catch {}\nawait UP;",
  "the next statement, after a catch that waits": "try {\nawait DOWN;\n} catch {\nawait log();\n}\nawait UP;",
  "the next statement, after a promise's catch": "await DOWN.catch(() => {});\nawait UP;",
  "the next statement, which has a catch of its own":
    "await DOWN.catch(() => {});\nawait UP.catch(() => {});",
  "a comparison of models":
    "const results = {};\nif (messages) {\ntry {\nresults.one = await DOWN;\n} catch {}\n}\nif (messages)\nresults.other = await UP;",
  "a return that has nothing to do with it":
    "try {\nawait DOWN;\n} catch {}\nif (!messages) return;\nawait UP;",
  "a loop over features":
    "const features = [() =>\nDOWN, () =>\nUP];\nfor (const feature of features) {\ntry {\nawait feature();\n} catch {}\n}",
  "a loop over models that asks them all":
    'const models = ["down", "up"];\nlet index = 0;\nwhile (index < 2) {\nconst model = models[index];\ntry {\nawait MODEL;\n} catch {}\nindex++;\n}',
  "two side by side": "await Promise.allSettled([DOWN,\nsleep(100).then(() =>\nUP)]);",
  "one of two at once that has no fallback":
    "await Promise.allSettled([DOWN,\n(async () => {\ntry {\nawait ALSO_DOWN;\n} catch {\nawait UP;\n}\n})()]);",
  "a catch that asks something else":
    'try {\nawait DOWN;\n} catch {\nconst messages = [{ role: "user", content: "Explain this error." }];\nawait UP;\n}',
  "two ticks of a timer":
    'const models = ["down", "up"];\nawait new Promise((resolve) => {\nconst timer = setInterval(async () => {\nconst model = models.shift();\nif (!models.length) clearInterval(timer);\nawait MODEL.catch(() => {});\nif (model === "up") resolve();\n}, 100);\n});',
};

const ask = (model) => `openai.chat.completions.create({ model${model ? `: "${model}"` : ""}, messages })`;
const CALLS = {
  DOWN: ask("down"),
  ALSO_DOWN: ask("down"),
  UP: ask("up"),
  MODEL: ask(),
  RAW: 'fetch(`${process.env.URL}/v1/chat/completions`, { method: "POST", body: JSON.stringify({ model: "down", messages }) })',
};

const SHARED = `import OpenAI from "openai";
export { setTimeout as sleep } from "node:timers/promises";
export const openai = new OpenAI({ baseURL: process.env.URL + "/v1", apiKey: "fake", maxRetries: 0 });
export const PROMPT = "One prompt for every feature.";
export const messages = [{ role: "user", content: PROMPT }];
export const log = async () => {};
export async function orElse(first, second) {
  try {
    return await first();
  } catch {
    return second();
  }
}
`;
const HEAD = `import pRetry from "p-retry";
import { log, messages, openai, orElse, PROMPT, sleep } from "./shared.js";
export default async function feature() {
`;

describe("a drill, on an app that goes on after a failure", () => {
  const shapes = Object.entries({ ...RECOVERIES, ...OTHERS });
  let calls;

  before(async () => {
    const provider = await startProvider([answer()]);
    const features = shapes.map(([, body], index) => [
      `feature-${index}.js`,
      `${HEAD}${body.replace(/\b(DOWN|ALSO_DOWN|UP|MODEL|RAW)\b/g, (name) => CALLS[name])}\n}\n`,
    ]);
    const main = `const features = await Promise.all(${JSON.stringify(features.map(([name]) => `./${name}`))}.map((name) => import(name)));
await Promise.all(features.map((feature) => feature.default()));`;
    const app = scratchApp({ ...Object.fromEntries(features), "shared.js": SHARED, "main.js": main });
    const ended = await start(app, underDrill(["server@down"], [NODE, "main.js"]), { URL: provider.url })
      .ended;
    await provider.close();
    assert.equal(reportOf(ended).exitCode, 0, ended.stderr);
    ({ calls } = reportOf(ended));
  });

  shapes.forEach(([title, body], index) => {
    const expected = title in RECOVERIES ? "answered" : "failed";
    it(`says ${expected} for ${title}`, () => {
      const line = (HEAD + body).split("\n").findIndex((text) => /\b(DOWN|MODEL|RAW)\b/.test(text)) + 1;
      const call = calls.find((each) => each.file === `feature-${index}.js` && each.line === line);
      assert.equal(call?.verdict, expected);
    });
  });
});
