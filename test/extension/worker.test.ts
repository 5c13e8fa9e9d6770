import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import path from "node:path";
import { WorkerClient } from "../../extension/lint/worker-client.js";
import { ROOT, scratch } from "../support/files.js";

const WORKER = `const { parentPort } = require("node:worker_threads");
parentPort.on("message", ({ argument }) => {
  if (argument === "crash") throw new Error("boom");
  if (argument === "exit") process.exit(1);
  while (argument === "hang");
  parentPort.postMessage({ result: argument });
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
