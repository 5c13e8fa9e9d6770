import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import * as prettier from "prettier";
import { protect, sourceFiles } from "../../eslint-plugin/standalone/index.js";
import { assertCompiles } from "../support/components.js";
import { ROOT, scratch } from "../support/files.js";
import { autofix } from "../support/lint.js";
import { protectFolder } from "../support/protect-folder.js";

const STYLE = { singleQuote: true, semi: false, printWidth: 60, tabWidth: 4 };
const CALLER = `import OpenAI from 'openai'

const openai = new OpenAI()

export async function embed(job: { text: string }) {
    return openai.embeddings.create({
        model: 'm',
        input: job.text,
    })
}
`;
/** A client with a `fetch` of its own takes no other, so its call is wrapped. */
const TO_WRAP = CALLER.replace("OpenAI()", "OpenAI({ fetch })");
const UNTIDY = "export const table = [ 1,0,\n                       0,1 ];\n";

function project(files, devDependencies = { prettier: "3" }) {
  const folder = scratch({ "package.json": { devDependencies }, ".prettierrc": STYLE, ...files });
  fs.mkdirSync(path.join(folder, "node_modules"));
  fs.symlinkSync(
    path.join(ROOT, "node_modules", "prettier"),
    path.join(folder, "node_modules", "prettier"),
    "junction",
  );
  return { folder, read: (name) => fs.readFileSync(path.join(folder, name), "utf8") };
}

const isFormatted = (text) => prettier.check(text, { ...STYLE, parser: "typescript" });

describe("protecting a whole project", function () {
  this.timeout(60_000);

  it("gives each package one policy, which later edits find with no setting", async () => {
    const { folder, read } = project({
      "a/package.json": {},
      "a/src/one.ts": CALLER,
      "a/src/jobs/two.ts": CALLER,
      "b/package.json": {},
      "b/three.ts": CALLER,
    });
    assert.deepEqual(await protectFolder(folder), { found: 3, left: [], formatErrors: [] });
    const sourceOf = (text) => [/import \{ llm \} from '(.*)'/.exec(text)?.[1], text.includes("policy()")];
    const later = autofix(CALLER, { cwd: folder, file: "a/scripts/four.ts" });
    assert.deepEqual(
      [...["a/src/one.ts", "a/src/jobs/two.ts", "b/three.ts"].map(read), later].map(sourceOf),
      [
        ["./llm-policy", false],
        ["../llm-policy", false],
        ["./llm-policy", false],
        ["../src/llm-policy", false],
      ],
    );
    for (const file of ["a/src/llm-policy.ts", "b/llm-policy.ts"])
      assert.match(read(file), /export const llm = policy\(\)/);
  });

  it("gives components the package's policy, and formats those that Prettier can read", async () => {
    const script = TO_WRAP.replace("export ", "");
    const components = {
      vue: `<script setup lang="ts">\n${script}</script>\n`,
      svelte: `<script lang="ts">\nimport Field from './Field.svelte'\n${script}</script>\n`,
      astro: `---\n${script}---\n`,
    };
    const { folder, read } = project({
      "src/a.ts": CALLER,
      "src/ui/a.vue": components.vue,
      "src/ui/a.svelte": components.svelte,
      "src/ui/a.astro": components.astro,
    });
    const { found, left } = await protectFolder(folder);
    assert.deepEqual([found, left], [4, []]);
    for (const kind of Object.keys(components)) {
      assert.match(read(`src/ui/a.${kind}`), /import \{ llm \} from '\.\.\/llm-policy'\n[^]*llm\.run/);
      await assertCompiles(kind, read(`src/ui/a.${kind}`));
    }
    assert.equal(await prettier.check(read("src/ui/a.vue"), { ...STYLE, parser: "vue" }), true);
  });

  it("leaves a call alone if one of its callers retries it, and says where that is", async () => {
    const job =
      'import pRetry from "p-retry";\nimport { embed } from "./a";\nexport const f = (job) => pRetry(() => embed(job));\nembed(first);\n';
    const once = CALLER.replace("OpenAI()", "OpenAI({ maxRetries: 0 })");
    const { folder, read } = project({ "a.ts": once, "job.ts": job });
    const { left } = await protectFolder(folder);
    assert.deepEqual([read("a.ts"), fs.existsSync(path.join(folder, "llm-policy.ts"))], [once, false]);
    assert.match(left[0].offers[0].check, /the retry at job\.ts:3/);
  });

  it("formats its edits and the new file with the project's own Prettier", async () => {
    const { folder, read } = project({ "a.ts": TO_WRAP });
    await protectFolder(folder);
    assert.match(read("a.ts"), /llm\.run/);
    assert.deepEqual(
      [await isFormatted(read("a.ts")), await isFormatted(read("llm-policy.ts"))],
      [true, true],
    );
  });

  it("formats only the changed lines of an untidy file, and keeps its line breaks", async () => {
    const { folder, read } = project({ "a.ts": `${TO_WRAP}\n${UNTIDY}`.replaceAll("\n", "\r\n") });
    await protectFolder(folder);
    const [edited, rest] = read("a.ts").split("\r\nexport const table");
    assert.equal(`export const table${rest}`, UNTIDY.replaceAll("\n", "\r\n"));
    assert.deepEqual(
      [/llm\.run/.test(edited), /[^\r]\n/.test(edited), await isFormatted(edited.replaceAll("\r", ""))],
      [true, false, true],
    );
  });

  it("leaves an untidy line alone that is next to a changed one", async () => {
    const { folder, read } = project({
      "a.ts": TO_WRAP.replace("    return", "    const   ugly = {a:1};\n    return"),
    });
    await protectFolder(folder);
    assert.match(
      read("a.ts"),
      /const {3}ugly = \{a:1\};\n {4}const request = \{\n[^]*\} satisfies Parameters<\n/,
    );
  });

  const UNFORMATTED = {
    "in a workspace that is not trusted": [{}, undefined, { isTrusted: false }],
    "for a file that Prettier is told to ignore": [{ ".prettierignore": "a.ts" }],
    "where Prettier is only another package's dependency": [{}, {}],
  };
  for (const [title, [files, devDependencies, options]] of Object.entries(UNFORMATTED)) {
    it(`does not format ${title}`, async () => {
      const { folder, read } = project({ "a.ts": TO_WRAP, ...files }, devDependencies);
      await protectFolder(folder, options);
      assert.deepEqual([/llm\.run/.test(read("a.ts")), await isFormatted(read("a.ts"))], [true, false]);
    });
  }

  const CLIENT = "import OpenAI from 'openai'\n\nexport const openai = new OpenAI()\n";
  const callerOf = (from) => CALLER.replace(/import.*\n\n.*/, `import { openai } from '${from}'`);

  it("edits a client's file as the editor has it", async () => {
    const { folder, read } = project({ "a.ts": callerOf("./client"), "client.ts": CLIENT });
    const client = path.join(folder, "client.ts");
    const { changes } = await protect({
      files: [{ file: path.join(folder, "a.ts"), text: read("a.ts"), cwd: folder }],
      unsaved: { [client]: `// Typed.\n${CLIENT}` },
      isTrusted: false,
    });
    const { before, text } = changes.find(({ file }) => file === client);
    assert.deepEqual([before, /Typed[^]*protectedFetch\(/.test(text)], [`// Typed.\n${CLIENT}`, true]);
  });

  it("knows each file by one name in a monorepo that is open through a link", async () => {
    const { folder } = project({
      "package.json": { workspaces: ["a", "b"] },
      "a/package.json": { name: "a" },
      "a/client.ts": CLIENT,
      "a/own.ts": callerOf("./client"),
      "b/package.json": { name: "b" },
      "b/other.ts": callerOf("a/client"),
    });
    fs.symlinkSync(path.join(folder, "a"), path.join(folder, "node_modules", "a"), "junction");
    const cwd = path.join(scratch(), "link");
    fs.symlinkSync(folder, cwd, "junction");
    const files = sourceFiles({ folder: cwd }).map((file) => ({
      file,
      cwd,
      text: fs.readFileSync(file, "utf8"),
    }));
    const { changes, left } = await protect({ files, isTrusted: false });
    assert.deepEqual([changes.filter(({ file }) => !file.startsWith(cwd)), left], [[], []]);
  });

  it("starts Prettier once for all files", async () => {
    const config = 'require("fs").appendFileSync("starts.txt", "x"); module.exports = {};';
    const { folder, read } = project({ "a.ts": TO_WRAP, "b.ts": TO_WRAP, "prettier.config.cjs": config });
    fs.rmSync(path.join(folder, ".prettierrc"));
    await protectFolder(folder);
    assert.equal(read("starts.txt"), "x");
  });

  it("keeps the edits, and gives the cause, when Prettier fails", async () => {
    const { folder, read } = project({ "a.ts": TO_WRAP, ".prettierrc": { plugins: ["missing-plugin"] } });
    const { formatErrors } = await protectFolder(folder);
    assert.match(read("a.ts"), /llm\.run/);
    assert.match(formatErrors[0], /missing-plugin/);
  });
});
