import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import path from "node:path";
import { lintInBatches } from "../../extension/lint/batches.js";
import { WorkerClient } from "../../extension/lint/worker-client.js";
import { ROOT, scratch } from "../support/files.js";

const WORKER = `const { parentPort } = require("node:worker_threads");
parentPort.on("message", ({ argument }) => {
  if (argument === "crash") throw new Error("boom");
  if (argument === "exit") process.exit(1);
  if (argument === "work") parentPort.postMessage({ file: "a.js" });
  while (argument === "hang" || argument === "work");
  parentPort.postMessage({ result: argument });
});`;

/** It has time for seven files of a batch. */
const BATCH_WORKER = `const { parentPort } = require("node:worker_threads");
parentPort.on("message", ({ argument }) => {
  const files = argument.slice(0, 7).map(({ file }) => file);
  if (files.includes("10.js")) throw new Error("boom");
  parentPort.postMessage({ result: files.map((file) => ({ text: file })) });
});`;

describe("the lint worker", () => {
  for (const trouble of ["crash", "exit", "hang"]) {
    it(`restarts after a ${trouble}, for the request that was waiting`, async () => {
      const worker = new WorkerClient(
        path.join(scratch({ "worker.cjs": WORKER }), "worker.cjs"),
        trouble === "hang" ? 3000 : undefined,
      );
      const [first, second] = [trouble, "next"].map((argument) => worker.ask("lint", () => argument));
      await assert.rejects(first, /The lint worker stopped/);
      assert.equal(await second.finally(() => worker.dispose()), "next");
    });
  }

  it("tells how far it has come, and stops working once that is cancelled", async () => {
    const worker = new WorkerClient(path.join(scratch({ "worker.cjs": WORKER }), "worker.cjs"));
    const [cancel, files] = [new AbortController(), []];
    const watch = { signal: cancel.signal, onFile: (file) => files.push(file) && cancel.abort() };
    const answers = await Promise.all([
      worker.ask("protect", () => "work", 1, watch),
      worker.ask("protect", () => "work", 1, watch),
      worker.ask("lint", () => "next"),
    ]).finally(() => worker.dispose());
    assert.deepEqual([files, answers], [["a.js"], [undefined, undefined, "next"]]);
  });

  it("costs a scan only the file that has crashed it", async () => {
    const worker = new WorkerClient(path.join(scratch({ "worker.cjs": BATCH_WORKER }), "worker.cjs"));
    const names = Array.from({ length: 450 }, (_, index) => `${index}.js`);
    const results = [];
    for await (const batch of lintInBatches(worker, names, (file) => ({ request: { file } })))
      results.push(...batch);
    worker.dispose();
    assert.deepEqual(
      results.map(({ request, text }) => [request.file, text]),
      names.map((name) => [name, name === "10.js" ? undefined : name]),
    );
    assert.match(results[10].skipped, /The lint worker stopped/);
  });

  it("alone holds ESLint, TypeScript and the reader of components", () => {
    const packagesOf = (entry) => {
      const { metafile } = buildSync({
        absWorkingDir: ROOT,
        entryPoints: [entry],
        bundle: true,
        platform: "node",
        external: ["vscode", "eslint", "typescript", "@typescript-eslint/*", "htmlparser2"],
        metafile: true,
        write: false,
        logLevel: "error",
      });
      return Object.values(metafile.outputs)
        .flatMap(({ imports }) => imports.map(({ path }) => path))
        .filter((name) => /eslint|typescript|htmlparser/.test(name));
    };
    assert.deepEqual(
      [packagesOf("extension/extension.ts"), packagesOf("extension/lint/worker.ts").length > 0],
      [[], true],
    );
    assert.deepEqual(packagesOf("eslint-plugin/index.ts"), ["htmlparser2"]);
  });
});
