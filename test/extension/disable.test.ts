import { Linter } from "eslint";
import assert from "node:assert/strict";
import path from "node:path";
import { applyEdits, disableEdit, lint, protect } from "../../eslint-plugin/standalone/index.js";
import { scratch } from "../support/files.js";

const HEAD = 'import OpenAI from "openai";\nconst openai = new OpenAI();\n';
const CALL = 'openai.embeddings.create({ model: "m" })';
const OTHER = `export const other = () => ${CALL};\n`;
const ABOVE = "// eslint-disable-next-line llm-recourse/no-unprotected-call";
const INLINE = "/* eslint-disable-line llm-recourse/no-unprotected-call */";

/** Disables the first finding, and checks that only that one goes. */
function disable(text, name = "a.jsx", files = {}) {
  const cwd = scratch(files);
  const request = { file: path.join(cwd, name), cwd, text };
  const { problems } = lint(request);
  const after = applyEdits(text, [disableEdit({ ...request, ...problems[0] })]);
  const { problems: left, skipped } = lint({ ...request, text: after });
  assert.deepEqual([left.length, skipped], [problems.length - 1, undefined], after);
  return after;
}

describe("Disable for this line", () => {
  it("puts a comment above the line, in the file's layout", () => {
    const text = (comment) =>
      `${HEAD}function f() {\n${comment}\treturn ${CALL};\n}\n${OTHER}`.replaceAll("\n", "\r\n");
    assert.equal(disable(text("")), text(`\t${ABOVE}\n`));
  });

  const INLINE_PLACES = {
    "a template string": (call) => `const prompt = \`Compare\n  \${await ${call}}\`;\n`,
    JSX: (call) => `const view = (\n  <p>\n    {${call}}\n  </p>\n);\n`,
    "JSX that is not indented": (call) => `const view = <p>\n{${call}}</p>;\n`,
    "the end of a comment": (call) => `/* A\n */ ${call};\n`,
    "the reach of another directive": (call) => `// eslint-disable-next-line no-undef\n${call};\n`,
    "the reach of a coverage comment": (call) => `/* c8 ignore next */\n${call};\n`,
  };
  for (const [place, code] of Object.entries(INLINE_PLACES))
    it(`adds no line to ${place}`, () => {
      assert.equal(disable(HEAD + code(CALL) + OTHER), HEAD + code(`${INLINE} ${CALL}`) + OTHER);
    });

  it("stays inside a component's script", () => {
    const component = (call) => `<p>Hi</p>\n<script>${HEAD.replaceAll("\n", " ")}${call};</script>\n`;
    assert.equal(disable(component(CALL), "a.svelte"), component(`${INLINE} ${CALL}`));
  });

  it("does not break an ESLint that lacks the plugin", () => {
    const text = `${HEAD}${CALL};\n${OTHER}`;
    const complaints = (code) => new Linter().verify(code, {}).map(({ message }) => message);
    assert.deepEqual(complaints(disable(text, "a.js", { "eslint.config.js": "export default [];" })), []);
    assert.deepEqual(complaints(disable(text, "a.js", { "package.json": { eslintConfig: {} } })), []);
    const withPlugin = disable(text, "a.js", { "eslint.config.js": 'import "llm-recourse/eslint-plugin";' });
    assert.match(complaints(withPlugin)[0], /Definition for rule .* not found/);
  });
});

describe("protecting some of a file's calls", () => {
  const changesTo = async (file) =>
    (await protect({ files: [file], isTrusted: false, declaresPolicies: true })).changes;
  const SHARED = {
    "a model": `import { ChatOpenAI } from "@langchain/openai";\nconst model = new ChatOpenAI();\nexport const a = () => model.invoke("a");\nexport const b = () => model.invoke("b");\n`,
    "a client": `${HEAD}export const a = () => openai.chat.completions.stream({ model: "m" });\n${OTHER}`,
    "an expression": `${HEAD}export const a = async () => openai.embeddings.create({ model: "m", input: await ${CALL} });\n`,
  };
  for (const [shared, text] of Object.entries(SHARED))
    it(`makes no edit that would also change another, with which it shares ${shared}`, async () => {
      const request = { file: "/project/a.js", cwd: "/project", text };
      const [, second] = lint(request).problems;
      assert.notDeepEqual(await changesTo(request), []);
      assert.deepEqual(await changesTo({ ...request, except: [second.start] }), []);
    });

  it("wraps a call whose first edit, on the client, would change another", async () => {
    const text = SHARED["a client"];
    const request = { file: "/project/a.js", cwd: "/project", text };
    const [{ applied }] = await changesTo({ ...request, except: [lint(request).problems[0].start] });
    assert.deepEqual(applied, ["Wrap the call in a retry policy"]);
  });

  it("leaves just the others, whichever they are", async () => {
    const names = ["a", "b", "c", "d"];
    const text = HEAD + names.map((name) => `export const ${name} = async () => await ${CALL};\n`).join("");
    const request = { file: "/project/a.js", cwd: "/project", text };
    const { problems } = lint(request);
    for (let ticks = 0; ticks < 16; ticks++) {
      const isSpared = (_, index) => ticks & (1 << index);
      const [change] = await changesTo({
        ...request,
        except: problems.filter(isSpared).map(({ start }) => start),
      });
      const after = change?.text ?? text;
      const isOnClient = after.includes("protectedFetch(");
      const bare = isOnClient ? [] : [...after.matchAll(/const (\w) = async \(\) => await openai/g)];
      assert.deepEqual(
        bare.map(([, name]) => name),
        names.filter(isSpared),
      );
    }
  });
});
