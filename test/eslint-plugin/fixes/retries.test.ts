import assert from "node:assert/strict";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { scratchApp } from "../../support/files.js";
import { applySuggestion, autofix, fix, lint, OPENAI, rulesBroken, SLEEP } from "../../support/lint.js";
import { httpError, scripted } from "../../support/policies.js";
import { PERMANENT, RETRIES, UNBOUNDED } from "../retry-shapes.js";

const ASK = 'openai.embeddings.create({ model: "m" })';
const loop = (head, attempt, handler, after = "") =>
  `${OPENAI}${SLEEP}export async function f(res) {\n  ${head} {\n    try {\n      ${attempt}\n    } catch (error) {\n      ${handler}\n    }\n  }${after}\n}\n`;
const THREE = "for (let n = 1; n <= 3; n++)";
const LAST = "if (n === 3) throw error;\n      await sleep(5);";
const load = (code) => import(pathToFileURL(path.join(scratchApp({ "a.js": code }), "a.js")).href);

/** The findings that get no edit. Every other one must have one. */
const NO_EDIT = {
  "a .catch chain": [PERMANENT, UNBOUNDED],
  "async-retry's defaults": [PERMANENT],
  "async-retry for ever": [PERMANENT],
  "axios-retry on anything": [PERMANENT],
  "a task that is put back on its queue": [PERMANENT],
};

describe("every edit to a known shape of retry", () => {
  for (const [title, code] of RETRIES.filter((shape) => shape.length > 2)) {
    it(`removes its finding and adds none: ${title}`, () => {
      const messages = lint(code);
      assert.deepEqual(
        messages.filter(({ suggestions }) => !suggestions).map(({ rule }) => rule),
        NO_EDIT[title] ?? [],
      );
      for (const { rule, suggestions = [] } of messages) {
        for (const suggestion of suggestions) {
          const fixed = applySuggestion(code, suggestion);
          const others = messages.map((message) => message.rule).filter((name) => name !== rule);
          assert.deepEqual(
            rulesBroken(fixed).filter((name) => !others.includes(name)),
            [],
            fixed,
          );
        }
      }
      const mended = autofix(code);
      assert.equal(autofix(mended), mended);
    });
  }
});

describe("what a loop retried before is still retried", () => {
  const attempt =
    'const { text } = await res.embeddings.create({ model: "m", input: 1 });\n      if (!text) throw new Error("empty reply");\n      return text;';
  for (const title of [/^Stop retrying/, /^Replace the loop/]) {
    it(`after ${title}`, async () => {
      const code = loop(THREE, attempt, LAST).replace(OPENAI, "export {};\n");
      const { f } = await load(fix(code, title, { file: "a.js" }));
      const [empty, denied] = [scripted({}, { text: "hello" }), scripted(httpError(401))];
      assert.equal(await f({ embeddings: { create: empty } }), "hello");
      await assert.rejects(f({ embeddings: { create: denied } }), { status: 401 });
      assert.deepEqual([empty.contexts.length, denied.contexts.length], [2, 1]);
    });
  }
});

describe("the guard", () => {
  const guardIn = (code) => /if \(isPermanent.*/.exec(fix(code, /^Stop retrying/))[0];

  it("leaves a loop by its end only if a failure could do so before", () => {
    const attempt = `res.value = await ${ASK};\n      break;`;
    const guards = [THREE, "while (true)"].map((head) =>
      guardIn(loop(head, attempt, "await sleep(5);", "\n  return res.value;")),
    );
    assert.deepEqual(guards, ["if (isPermanent(error)) break;", "if (isPermanent(error)) throw error;"]);
  });

  it("throws from an endless loop round fetch, which would otherwise return nothing", () => {
    const code = `${SLEEP}export async function f(url) {\n  for (;;) {\n    const r = await fetch(url);\n    if (r.ok) return r;\n    await sleep(5);\n  }\n}`;
    assert.equal(guardIn(code), "if (isPermanent(r)) throw new Error(`HTTP ${r.status}`);");
  });
});

describe("the SDK's retries under withRetry", () => {
  it("go off on the model", () => {
    const code =
      'import { ChatOpenAI } from "@langchain/openai";\nconst model = new ChatOpenAI().withRetry();\nawait model.invoke(text);';
    assert.match(
      fix(code, /SDK's own/, { cwd: scratchApp() }),
      /new ChatOpenAI\(\{ maxRetries: 0 \}\)\.withRetry/,
    );
  });
});

describe("replacing a loop", () => {
  it("keeps its comments and its result, and drops what only the loop used", () => {
    const code = loop(
      "let result;\n  let delay = 5;\n  for (let n = 1; ; n++)",
      `result = await ${ASK};\n      break;`,
      "// Busy at noon.\n      if (n === 3) throw error;\n      await sleep(delay);\n      delay *= 2;",
      "\n  return result;",
    );
    assert.equal(
      fix(code, /^Replace/).split("(res) {\n")[1],
      `  let result;
  // Busy at noon.
  result = await llm.run(
    ({ signal }) =>
      openai.embeddings.create({ model: "m" }, { signal, maxRetries: 0 }),
    { name: "file", target: [openai, "m"], maxAttempts: { unlessPermanent: 3 } }
  );
  return result;
}
`,
    );
  });

  it("puts each option on a line of its own where one line would be too long", () => {
    const code = loop(THREE, `return await ${ASK};`, LAST).replace(
      /function f\b/,
      "function embedEveryParagraphOfTheTicket",
    );
    assert.equal(
      fix(code, /^Replace/).split("maxRetries: 0 }),\n")[1],
      `    {
      name: "embedEveryParagraphOfTheTicket",
      target: [openai, "m"],
      maxAttempts: { unlessPermanent: 3 }
    }
  );
}
`,
    );
  });

  const KEPT = {
    logs: loop(THREE, `return await ${ASK};`, `console.warn(error);\n      ${LAST}`),
    "gives up without throwing": loop(THREE, `return await ${ASK};`, "await sleep(5);", "\n  return null;"),
    "throws an error of its own": loop(
      THREE,
      `return await ${ASK};`,
      "await sleep(5);",
      '\n  throw new Error("No luck");',
    ),
    "repeats other work too, but only after a 429": loop(
      THREE,
      `await res.save(await ${ASK});\n      return 1;`,
      `if (error.status !== 429) throw error;\n      ${LAST}`,
    ),
    "uses its counter": loop(THREE, `return await ${ASK.replace("}", ", user: n }")};`, LAST),
    "calls a function of its own with a harmless name": `${loop(THREE, `return await ${ASK};`, `if (!isRetryable(error)) throw error;\n      ${LAST}`)}const isRetryable = () => keys.shift();`,
    "has a wait that does more": loop(THREE, `return await ${ASK};`, LAST).replace(
      "setTimeout(",
      "keys.shift() && setTimeout(",
    ),
    "changes something else": loop(THREE, `return await ${ASK};`, `res.failures++;\n      ${LAST}`),
  };
  for (const [title, code] of Object.entries(KEPT)) {
    it(`is not offered if it ${title}`, () => {
      const titles = lint(code).flatMap(({ suggestions = [] }) => suggestions.map(({ desc }) => desc));
      assert.deepEqual([titles.length > 0, titles.filter((text) => text.startsWith("Replace"))], [true, []]);
    });
  }
});
