// What a policy adds to a browser's bundle, beside cockatiel. It has no goal.
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { scratchApp } from "../support/files.js";

for (const contents of ['export { policy } from "llm-recourse";', 'export * from "cockatiel";']) {
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: scratchApp() },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  console.log(
    `${contents} ${gzipSync(outputFiles[0].contents, { level: 9 }).length} bytes, minified and gzipped`,
  );
}
