import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { lintBatch, relatedFiles, sourceFiles } from "../../eslint-plugin/standalone/index.js";
import { scratch, writeFiles } from "../support/files.js";

const client = (options = "") =>
  `import OpenAI from "openai";\nexport const openai = new OpenAI({ baseURL: "http://127.0.0.1:9"${options} });\n`;
const CALL = 'openai.chat.completions.create({ model: "m", messages })';
const caller = (from) => `import { openai } from "${from}";\nexport const ask = (messages) => ${CALL};\n`;
const APART = `${client().replace("export ", "")}await ${CALL};\n`;

async function lintAll(folder) {
  const results = new Map();
  for (const file of sourceFiles({ folder }))
    results.set(file, (await lintBatch([{ file, cwd: folder }], (request) => request))[0]);
  return results;
}

/** The other files whose findings a change alters, and those that are linted again for it. */
async function effectOf(files, change) {
  const folder = scratch({ "package.json": { type: "module" }, "apart.js": APART, ...files });
  const before = await lintAll(folder);
  const changed = Object.keys(change).map((name) => path.join(folder, name));
  for (const [name, text] of Object.entries(change))
    if (text) writeFiles(folder, { [name]: text });
    else fs.rmSync(path.join(folder, name));
  const after = await lintAll(folder);
  // Only the changed files have been linted again by then.
  const linksOf = (file) => (changed.includes(file) ? after : before).get(file).links;
  const related = relatedFiles(
    changed,
    new Map([...before].map(([file, { links }]) => [file, links])),
    new Map([...after.keys()].map((file) => [file, linksOf(file)])),
  );
  const others = [...after.keys()].filter((file) => !changed.includes(file));
  const names = (test) => others.filter(test).map((file) => path.basename(file));
  return {
    altered: names((file) => before.get(file).problems.length !== after.get(file).problems.length),
    linted: names((file) => related.has(file)),
  };
}

describe("the files that are linted again after a change", () => {
  const RETRIED = client(", maxRetries: 4");

  it("are none, for a file that stands alone", async () => {
    const files = { "client.js": client(), "ask.js": caller("./client.js") };
    assert.deepEqual(await effectOf(files, { "apart.js": `${APART}more();\n` }), { altered: [], linted: [] });
  });

  it("are those that import it, also by way of another", async () => {
    const files = {
      "bare.js": client(),
      "retried.js": RETRIED,
      "chosen.js": 'export { openai } from "./retried.js";\n',
      "lib/index.js": 'export * from "../chosen.js";\n',
      "ask.js": caller("./lib"),
    };
    assert.deepEqual(await effectOf(files, { "chosen.js": 'export { openai } from "./bare.js";\n' }), {
      altered: ["ask.js"],
      linted: ["ask.js", "bare.js", "index.js", "retried.js"],
    });
  });

  it("are those whose calls it makes, or has made", async () => {
    const files = {
      "client.js": client(", maxRetries: 0"),
      "ask.js": caller("./client.js"),
      "job.js": 'import pRetry from "p-retry";\nimport { ask } from "./ask.js";\npRetry(() => ask([]));\n',
    };
    const bare = 'import { ask } from "./ask.js";\nask([]);\n';
    const effect = { altered: ["ask.js"], linted: ["ask.js", "client.js"] };
    assert.deepEqual(await effectOf(files, { "more.js": bare }), effect);
    assert.deepEqual(await effectOf({ ...files, "more.js": bare }, { "more.js": undefined }), effect);
  });

  it("are those whose import a new file answers", async () => {
    const files = { "retried.js": RETRIED, "bare.js": client(), "ask.js": caller("./lib") };
    const { linted } = await effectOf(files, { "lib/index.js": 'export * from "../bare.js";\n' });
    assert.deepEqual(linted, ["ask.js", "bare.js"]);
  });

  it("are all, once a client's retries change, since it may be handed to any", async () => {
    const ask = `import type OpenAI from "openai";\nexport const ask = ({ openai }: { openai: OpenAI }, messages) => ${CALL};\n`;
    assert.deepEqual(await effectOf({ "client.js": RETRIED, "ask.ts": ask }, { "client.js": client() }), {
      altered: ["ask.ts"],
      linted: ["apart.js", "ask.ts"],
    });
  });
});
