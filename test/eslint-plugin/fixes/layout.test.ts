import fc from "fast-check";
import assert from "node:assert/strict";
import { scratchApp } from "../../support/files.js";
import { autofix, autowrap, rulesBroken } from "../../support/lint.js";
import { typeErrors } from "../../support/type-check.js";

const HEADS = [
  "",
  "#!/usr/bin/env node\n",
  '"use server";\n',
  "/* note 1 */\n\n",
  '#!/usr/bin/env node\n"use strict";\nimport type { Policy } from "llm-recourse";\nexport type P = Policy;\n',
];
const CLASHES = [
  "",
  "export const llm = 1;\n",
  "export const policy = 1, signal = 2;\n",
  "export function llmPolicy() {}\nexport let llm = 0;\n",
];
const REQUESTS = [
  '{ model: "m", input: text }',
  '{\n    model: "m", // note 2\n    input: text,\n  }',
  '{ model: "m", input: `a\n b ${text}` /* note 3 */ }',
  '({ model: "m", input: await Promise.resolve(text) })',
  '{ ...{ model: "m" }, input: [text].map((part) => part.trim()) } satisfies object as OpenAI.EmbeddingCreateParams',
];
const OPTIONS = [
  "",
  ",",
  ", {}",
  ", { timeout: 5 /* note 4 */ }",
  ", { signal: stop }",
  ", {\n    signal: stop, // note 5\n  }",
  ", undefined",
];
const CALLEES = [
  "openai.embeddings.create",
  "openai.embeddings\n    // note 6\n    .create",
  "(openai as OpenAI).embeddings.create",
  "openai!.embeddings.create",
];
const PLACES = [
  (call) => `return ${call};`,
  (call) => `const { data } = await ${call};\n  return data;`,
  (call) => `return (await ${call}.withResponse()).data;`,
  (call) => `if (text) {\n    await ${call}.catch(console.error);\n  }`,
  (call) => `// note 7\n  return { answer: (await ${call}).data satisfies unknown[] };`,
  (call) => `for (const item of (await ${call}).data) console.log(item);`,
];

const programs = fc
  .record({
    parts: fc.tuple(
      ...[HEADS, CLASHES, CALLEES, REQUESTS, OPTIONS, PLACES].map((choices) => fc.constantFrom(...choices)),
    ),
    ...Object.fromEntries(["crlf", "bom", "tabs", "single", "bare"].map((name) => [name, fc.boolean()])),
  })
  .map(({ parts: [head, clash, callee, request, options, place], ...style }) => {
    let code = `${head}import OpenAI from "openai";\n\nconst openai = new OpenAI();\n${clash}\nexport async function f(text: string, stop: AbortSignal) {\n  ${place(`${callee}(${request}${options})`)}\n}\n`;
    if (style.tabs) code = code.replace(/^( {2})+/gm, (lead) => "\t".repeat(lead.length / 2));
    if (style.single) code = code.replaceAll('"', "'");
    if (style.bare) code = code.replace(/;$/gm, "");
    if (style.crlf) code = code.replaceAll("\n", "\r\n");
    return { code: (style.bom && !head.startsWith("#") ? "\uFEFF" : "") + code, ...style };
  });

const EDITS = {
  "a wrap": [autowrap, /\.run\(/g],
  "a client's edit": [autofix, /protectedFetch\(/g],
};

for (const [edit, [apply, mark]] of Object.entries(EDITS))
  describe(`${edit} in any layout`, function () {
    this.timeout(120_000);
    const cases = fc.sample(programs, { seed: 5, numRuns: 150 });
    let fixed;
    before(() => void (fixed = cases.map(({ code }) => apply(code))));

    it("protects the call, and a second run changes nothing", () => {
      for (const code of fixed)
        assert.deepEqual([rulesBroken(code), code.match(mark)?.length, autofix(code)], [[], 1, code], code);
    });

    it("keeps the first line, the comments, the strings and the file's style", () => {
      cases.forEach(({ code, crlf, tabs, single, bare }, index) => {
        const kept = (text) => text.match(/^\uFEFF|^#!.*|^.use \w+.|note \d|`a\r?\n b/gm)?.sort();
        const strays = [
          crlf ? /[^\r]\n/ : /\r/,
          tabs ? /^\t* {2}/m : /\t/,
          single ? /"/ : /'/,
          ...(bare ? [/;/] : []),
        ];
        assert.deepEqual(
          [kept(fixed[index]), strays.filter((pattern) => pattern.test(fixed[index]))],
          [kept(code), []],
          fixed[index],
        );
      });
    });

    it("type-checks under strict", () => {
      const files = Object.fromEntries(fixed.map((code, index) => [`case-${index}.ts`, code]));
      assert.deepEqual(typeErrors(scratchApp(files), Object.keys(files)), []);
    });
  });
