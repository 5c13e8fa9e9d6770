import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { ROOT, writeFiles } from "../../support/files.js";

/** Installs these packages in the app as a few large files, which load several times as fast as thousands. */
export async function bundleSdks(app, names) {
  const [tests, outdir] = [path.join(ROOT, "test"), path.join(app, "node_modules")];
  await build({
    absWorkingDir: tests,
    entryPoints: Object.fromEntries(names.map((name) => [`${name}/index`, name])),
    outdir,
    outExtension: { ".js": ".mjs" },
    chunkNames: "shared/[hash]",
    bundle: true,
    splitting: true,
    minifyWhitespace: true,
    lineLimit: 200,
    platform: "node",
    format: "esm",
    banner: {
      js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
    },
    logLevel: "error",
  });
  for (const name of names) {
    const { version } = JSON.parse(
      fs.readFileSync(path.join(tests, "node_modules", name, "package.json"), "utf8"),
    );
    writeFiles(outdir, { [`${name}/package.json`]: { name, version, exports: "./index.mjs" } });
  }
}
