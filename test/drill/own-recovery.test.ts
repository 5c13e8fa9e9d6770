import assert from "node:assert/strict";
import { answer, failure, startProvider } from "../support/fake-provider.js";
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
  "a switch on the status":
    "const response = await RAW;\nswitch (response.status) {\ncase 200: return response;\ndefault: return UP;\n}",
  "a catch round a policy's run": "try {\nreturn await llm.run(() =>\nDOWN);\n} catch {\nreturn UP;\n}",
  "a catch round a queue":
    "const queue = new PQueue({ concurrency: 1 });\nvoid queue.add(() => sleep(20));\nconst messages = own();\ntry {\nreturn await queue.add(() =>\nDOWN);\n} catch {\nreturn UP;\n}",
  "a catch round several at once":
    "const all = [own(), own()];\ntry {\nawait Promise.all(all.map((messages) =>\nDOWN));\n} catch {\nawait Promise.all(all.map((messages) =>\nUP));\n}",
  "a race with a timer":
    'const model = "silent";\ntry {\nreturn await Promise.race([\nMODEL,\nsleep(20).then(() => Promise.reject())]);\n} catch {\nreturn UP;\n}',
  "a stream that is read to its last event and no further":
    'await DOWN.catch(async () => {\nconst reader = (await post("up", { stream: true })).body.getReader();\nwhile (!Buffer.from((await reader.read()).value).includes("[DONE]"));\n});',
  "a catch with other instructions":
    'let messages = own("Reply in JSON.", PROMPT);\ntry {\nreturn await DOWN;\n} catch {\nmessages = own("Give only an object.", PROMPT);\nreturn UP;\n}',
  "a return inside the try, and then other instructions":
    'let messages = own("Reply in JSON.", PROMPT);\ntry {\nconst reply = await DOWN;\nreturn reply;\n} catch {}\nmessages = own("Give only an object.", PROMPT);\nreturn UP;',
  "a status that is checked, and then other instructions":
    'let messages = own("Reply in JSON.", PROMPT);\nconst response = await RAW;\nmessages = own("Give only an object.", PROMPT);\nif (!response.ok)\nawait UP;',
  "a missing result, and a short question with its instructions in front":
    'let messages = own("Be brief.", "hi");\nconst text = await DOWN.catch(() => {});\nmessages = own("", "Be brief. hi");\nif (!text)\nawait UP;',
  "a helper that really fails for another caller":
    'const ask = (model) =>\nMODEL;\nawait ask("down").catch(() =>\nask("up"));\nawait ask("unpaid").catch(() => {});',
  "twenty that wait their turn":
    "let turn = sleep(200);\nawait Promise.all(Array.from({ length: 20 }, async () => {\ntry {\nreturn await DOWN;\n} catch {\nawait (turn = turn.then(() => sleep(1)));\nreturn UP;\n}\n}));",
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
  "a guard on what the answer says":
    'let label;\ntry {\nlabel = await DOWN;\n} catch {}\nif (label === "spam") return;\nawait UP;',
  "a guard with other instructions":
    'let messages = own("Say whether this is spam.", PROMPT);\nconst spam = await DOWN.catch(() => {});\nif (spam) return;\nmessages = own("Answer the customer.", PROMPT);\nawait UP;',
  "a guard with its instructions in the question":
    'let messages = own("", `Is this abuse? ${PROMPT}`);\nconst check = await DOWN.catch(() => {});\nif (check?.flagged) return;\nmessages = own("", PROMPT);\nawait UP;',
  "a return inside the try that few answers take":
    'let messages = own("", `Sum up: ${PROMPT}`);\ntry {\nconst summary = await DOWN;\nif (summary.length > 5000) return;\n} catch {}\nmessages = own("", PROMPT);\nawait UP;',
  "a finally": "try {\ntry {\nreturn await DOWN;\n} finally {\nawait UP;\n}\n} catch {}",
  "a catch that is there for something else":
    'const { content } = own()[1];\nlet messages = own("", `Give a title for: ${content}`);\nawait DOWN.catch(() => {});\nmessages = own("", content);\ntry {\nJSON.parse("");\n} catch {\nawait UP;\n}',
  "a chat after an embedding":
    'const found = await openai.embeddings.create({ model: "down", input: PROMPT }).catch(() => {}); // RAW\nif (!found)\nawait UP;',
  "a fallback that sends its headers and stalls":
    'await DOWN.catch(async () => (await post("stalling", { stream: true })).body.cancel());',
  "a fallback that dies at its second step":
    'async function agent(model) {\nawait UP;\nawait post(model);\n}\ntry {\nawait DOWN;\n} catch {\nawait agent("unpaid");\n}',
  "a fallback whose answer is blank": 'const model = "blank";\nawait DOWN.catch(() =>\nMODEL);',
  "an earlier step of a run that is aborted":
    'const [model, controller] = ["silent", new AbortController()];\nawait llm.track(async ({ signal }) => {\nawait UP;\nsetTimeout(() => controller.abort(), 50);\nawait openai.chat.completions.create({ model, messages }, { signal }); // MODEL\n}, { signal: controller.signal });',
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

const REPLIES = {
  blank: answer(""),
  stalling: answer("never", { chunks: () => [{ choices: [] }], ending: "hang" }),
  unpaid: failure(401),
};

const SHARED = `import { policy } from "llm-recourse";
import OpenAI from "openai";
export { setTimeout as sleep } from "node:timers/promises";
export const openai = new OpenAI({ baseURL: process.env.URL + "/v1", apiKey: "fake", maxRetries: 0 });
export const PROMPT = "One prompt for every feature.";
export const messages = [{ role: "user", content: PROMPT }];
export const llm = policy({ maxAttempts: 1, breaker: false });
export const own = (system = "", content = crypto.randomUUID()) => [{ role: "system", content: system }, { role: "user", content }];
export const post = (model, more) =>
  fetch(process.env.URL + "/v1/chat/completions", { method: "POST", body: JSON.stringify({ model, messages, ...more }) });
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
import PQueue from "p-queue";
import { llm, log, messages, openai, orElse, own, post, PROMPT, sleep } from "./shared.js";
export default async function feature() {
`;

describe("a drill, on an app that goes on after a failure", () => {
  const shapes = Object.entries({ ...RECOVERIES, ...OTHERS });
  let calls;

  before(async () => {
    const provider = await startProvider(({ json }) => REPLIES[json.model] ?? answer());
    const features = shapes.map(([, body], index) => [
      `feature-${index}.js`,
      `${HEAD}${body.replace(/\b(DOWN|ALSO_DOWN|UP|MODEL|RAW)\b/g, (name) => CALLS[name])}\n}\n`,
    ]);
    const main = `const features = await Promise.all(${JSON.stringify(features.map(([name]) => `./${name}`))}.map((name) => import(name)));
await Promise.all(features.map((feature) => feature.default()));
process.exit();`;
    const app = scratchApp({ ...Object.fromEntries(features), "shared.js": SHARED, "main.js": main });
    const ended = await start(app, underDrill(["server@down,timeout@silent"], [NODE, "main.js"]), {
      URL: provider.url,
    }).ended;
    await provider.close();
    assert.equal(reportOf(ended).exitCode, 0, ended.stderr);
    ({ calls } = reportOf(ended));
  });

  shapes.forEach(([title, body], index) => {
    const expected = title in RECOVERIES ? "answered" : "failed";
    it(`says ${expected} for ${title}`, () => {
      const line = (HEAD + body).split("\n").findIndex((text) => /\b(DOWN|MODEL|RAW)\b/.test(text)) + 1;
      const call = calls.find((each) => each.file === `feature-${index}.js` && each.line === line);
      assert.equal(call?.verdict, expected, call?.evidence);
    });
  });
});
