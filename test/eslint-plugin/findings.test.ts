import { Linter as LinterV9 } from "eslint-v9";
import assert from "node:assert/strict";
import plugin from "../../eslint-plugin/index.js";
import { lint, OPENAI, rulesBroken, SLEEP } from "../support/lint.js";
import { LOOK_ALIKES, PROTECTED, TYPED_UNPROTECTED, UNPROTECTED } from "./call-shapes.js";
import { FRAMEWORK_CALLS, FRAMEWORK_SILENCES } from "./framework-shapes.js";
import { PLATFORM_RETRIES } from "./platform-shapes.js";
import { NOT_RETRIES, RETRIES } from "./retry-shapes.js";

const expecting = (shapes, ...rules) =>
  Object.entries(shapes).map(([title, code]) => [title, code, ...rules]);
const GROUPS = {
  "an unprotected call": expecting(UNPROTECTED, "no-unprotected-call"),
  "a protected call": expecting(PROTECTED),
  "a look-alike call": expecting(LOOK_ALIKES),
  "a retry": RETRIES,
  "a platform's retry": PLATFORM_RETRIES,
  "a loop that is no retry": expecting(NOT_RETRIES),
};

const toCommonJs = (code) =>
  `module.exports = async () => {\n${code
    .replace(/import \* as (\w+) from ("[^"]+")/g, "const $1 = require($2)")
    .replace(
      /import (.+) from ("[^"]+")/g,
      (_, names, source) => `const ${names.replaceAll(" as ", ": ")} = require(${source})`,
    )
    .replace(/^export (async function|function|class|const) (\w+)/gm, "$1 $2")}\n};`;

/** The same code as people also save it, and the other parsers and releases that read it. */
const VARIANTS = {
  "CRLF and a BOM": (code) => [`\uFEFF${code.replaceAll("\n", "\r\n")}`],
  "tabs, no semicolons and blank lines": (code) => [
    code.replace(/^ +/gm, "\t").replace(/;$(?!\n[([])/gm, "\n"),
  ],
  "JSX on espree": (code) => [`${code}\nconst view = <p>{1}</p>;`, { file: "file.jsx", parser: null }],
  "CommonJS on espree": (code) => [
    toCommonJs(code),
    { file: "file.cjs", parser: null, sourceType: "commonjs" },
  ],
  "ESLint 9": (code) => [code, { linter: LinterV9 }],
};

for (const [group, cases] of Object.entries(GROUPS)) {
  describe(group, () => {
    for (const [title, code, ...rules] of cases) {
      it(title, () => {
        assert.deepEqual(rulesBroken(code), rules.toSorted());
        for (const [variant, write] of Object.entries(VARIANTS))
          assert.deepEqual([variant, ...rulesBroken(...write(code))], [variant, ...rules.toSorted()]);
      });
    }
  });
}

describe("a client known by its type", () => {
  for (const [title, code] of Object.entries(TYPED_UNPROTECTED))
    it(title, () => assert.deepEqual(rulesBroken(code), ["no-unprotected-call"]));
});

describe("a framework", () => {
  for (const [title, [code, claim]] of Object.entries(FRAMEWORK_CALLS))
    it(`is reported: ${title}`, () => {
      const messages = lint(code);
      assert.deepEqual(
        messages.map(({ rule }) => rule),
        ["no-unprotected-call"],
      );
      assert.match(messages[0].message, claim);
    });
  for (const [title, code] of Object.entries(FRAMEWORK_SILENCES))
    it(`is not reported: ${title}`, () => assert.deepEqual(rulesBroken(code), []));
});

describe("messages", () => {
  const messageOf = (code) => lint(code)[0].message;

  it("are placed on the callee, and are true for the SDK", () => {
    const [{ line, column, endColumn, message }] = lint(UNPROTECTED["openai chat"]);
    assert.deepEqual([line, column, endColumn], [3, 1, 31]);
    assert.match(message, /The openai SDK retries twice by itself/);
    assert.match(messageOf(UNPROTECTED.genai), /does not retry unless asked to/);
    assert.match(
      messageOf(UNPROTECTED["a LangChain model"]),
      /retries a 5xx up to six times.*may not retry a 429/,
    );
    assert.match(
      messageOf(UNPROTECTED["retries turned off"]),
      /retries turned off and nothing in their place/,
    );
  });

  it("warn that a call's tools may run again once the SDK's retries are off", () => {
    const code =
      'import { generateText } from "ai";\nimport pRetry from "p-retry";\npRetry(() => generateText({ model, tools }));';
    assert.match(lint(code).find(({ rule }) => rule === "no-stacked-retries").message, /tools may run again/);
  });

  const HEADS = {
    "for (let n = 0; n < 3; n++)": 3,
    "for (let n = 0; n <= MAX; n++)": 5,
    "let n = 0;\nwhile (n++ < MAX)": 4,
    "for (let n = MAX; n > 2; n -= 1)": 2,
  };
  for (const [head, attempts] of Object.entries(HEADS)) {
    it(`give the multiplied count for ${head}`, () => {
      const code = `${OPENAI}${SLEEP}const MAX = 4;\n${head} {\n  try {\n    await openai.embeddings.create(request, { maxRetries: 4 });\n    break;\n  } catch {}\n}`;
      assert.match(
        lint(code).find(({ rule }) => rule === "no-stacked-retries").message,
        new RegExp(`makes ${attempts} attempts.*makes 5 of its own.*sends ${attempts * 5} requests`),
      );
    });
  }
});

describe("settings and configs", () => {
  it("wrappers protect, and calls are reported", () => {
    const code = `${OPENAI}import { ask as query } from "team";\nqueue.add(() => openai.embeddings.create(request));\nquery(text);`;
    assert.deepEqual(
      lint(code).map(({ line }) => line),
      [4],
    );
    assert.deepEqual(
      lint(code, { settings: { wrappers: ["queue.add"], calls: ["ask"] } }).map(({ line }) => line),
      [5],
    );
  });

  it("a wrong setting is named", () => {
    assert.throws(
      () => lint("", { settings: { wrapper: [] } }),
      /settings\["llm-recourse"\]\.wrapper is not an option\. Use one of wrappers/,
    );
  });

  it("recommended has three errors and five warnings, and strict eight errors", () => {
    assert.deepEqual(Object.values(plugin.configs.recommended.rules), [
      "error",
      "error",
      "error",
      "warn",
      "warn",
      "warn",
      "warn",
      "warn",
    ]);
    assert.deepEqual(Object.values(plugin.configs.strict.rules), Array(8).fill("error"));
  });
});

describe("limits", () => {
  const aliases = (count) =>
    `${OPENAI.replace("const openai", "const a0")}${Array.from({ length: count }, (_, n) => `const a${n + 1} = a${n};`).join("\n")}\na${count}.chat.completions.create({});`;

  it("an alias chain is followed for 15 steps, and a very long one ends in silence", () => {
    assert.deepEqual([rulesBroken(aliases(15)), rulesBroken(aliases(5000))], [["no-unprotected-call"], []]);
  });

  it("deep nesting, long chains and cycles do not overflow the stack", () => {
    const nested = `for (;;) { try { return await work(); } catch (error) { ${"if (error.a) { ".repeat(250)}throw error;${"}".repeat(250)} } }`;
    const callers = Array.from({ length: 3000 }, (_, n) => `function f${n + 1}() { return f${n}(); }`).join(
      "\n",
    );
    assert.deepEqual(
      rulesBroken(`export async function f(work) { ${nested} }`, { parser: null, file: "a.js" }),
      [],
    );
    assert.deepEqual(
      rulesBroken(`${OPENAI}function f0() { return openai.embeddings.create({}); }\n${callers}`, {
        parser: null,
        file: "a.js",
      }),
      ["no-unprotected-call"],
    );
    assert.deepEqual(
      rulesBroken(
        "let a = b, b = a;\nconst f = () => f();\na.invoke();\nf().invoke();\nclass A extends A { m() { this.x.invoke(); } }",
      ),
      [],
    );
  });
});
