// Builds the npm package into dist/. With --extension, also builds the extension into extension/dist/.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const shared = { bundle: true, target: "es2022", logLevel: "warning" };
const commonJs = { format: "cjs", define: { "import.meta.dirname": "__dirname" } };

const adapters = Object.fromEntries(
  ["ai-sdk", "otel", "redis", "testing"].map((name) => [name, `runtime/adapters/${name}.ts`]),
);

/** ESLint's own rules are never run by the bundled linter, and would be a tenth of its bundle. */
const withoutCoreRules = {
  name: "without-core-rules",
  setup: ({ onLoad }) =>
    onLoad({ filter: /[\\/]eslint[\\/]lib[\\/]rules[\\/]index\.js$/ }, () => ({
      contents: "module.exports = new Map();",
    })),
};

/** The bundled linter only parses with TypeScript, whose type checker is one function of 44,000 lines. */
const withoutTypeChecker = {
  name: "without-type-checker",
  setup: ({ onLoad }) =>
    onLoad({ filter: /[\\/]typescript[\\/]lib[\\/]typescript\.js$/ }, ({ path: file }) => ({
      contents: fs
        .readFileSync(file, "utf8")
        .replace(
          /^(function createTypeChecker\(host\) \{)[^]*?^\}/m,
          '$1 throw new Error("Not bundled."); }',
        ),
    })),
};
const withLinter = { minify: true, plugins: [withoutCoreRules, withoutTypeChecker] };

function write(file, ...lines) {
  fs.writeFileSync(file, `${lines.join("\n")}\n`);
}

/** The packages whose code is in a bundle. */
function packagesIn({ metafile }) {
  const names = Object.keys(metafile.inputs).map(
    (file) => /^node_modules\/((@[^/]+\/)?[^/]+)/.exec(file)?.[1],
  );
  return new Set(names.filter(Boolean));
}

function copyLicence(name) {
  const licence = fs.readdirSync(`node_modules/${name}`).find((file) => /^licen[cs]e/i.test(file));
  if (licence) fs.copyFileSync(`node_modules/${name}/${licence}`, `dist/LICENSE-${name.replace("/", "-")}`);
}

/** `tsc` declares every file that it reads, and most of those are of no public type. */
function removeUnusedTypes(folder) {
  const entries = ["runtime/index.ts", "eslint-plugin/plugin.ts", ...Object.values(adapters)];
  const used = new Set(entries.map((file) => path.join(folder, file.replace(/\.ts$/, ".d.ts"))));
  for (const file of used)
    for (const [, name] of fs.readFileSync(file, "utf8").matchAll(/"(\.[^"]+)\.js"/g))
      used.add(path.join(file, "..", `${name}.d.ts`));
  for (const name of fs.readdirSync(folder, { recursive: true }))
    if (name.endsWith(".d.ts") && !used.has(path.join(folder, name))) fs.rmSync(path.join(folder, name));
}

async function buildTypes() {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "-p", "tsconfig.types.json"], { stdio: "inherit" });
  removeUnusedTypes("dist/esm/types");
  // The same declarations read as CommonJS below dist/cjs, whose package.json says so.
  await fs.promises.cp("dist/esm/types", "dist/cjs/types", { recursive: true });
  const plugin = [
    'import type { Plugin } from "./types/eslint-plugin/plugin.js";',
    "declare const plugin: Plugin;",
  ];
  write("dist/esm/eslint-plugin.d.ts", ...plugin, "export default plugin;");
  write("dist/cjs/eslint-plugin.d.ts", ...plugin, "export = plugin;");
}

/** ESLint and TypeScript are bundled, so that neither has to be installed. `report` loads none of their chunk. */
function buildCommand() {
  const asInCommonJs = [
    'const require = (await import("node:module")).createRequire(import.meta.url);',
    'const __filename = require("node:url").fileURLToPath(import.meta.url);',
    'const __dirname = require("node:path").dirname(__filename);',
  ];
  return build({
    ...shared,
    ...withLinter,
    platform: "node",
    format: "esm",
    splitting: true,
    metafile: true,
    define: commonJs.define,
    banner: { js: asInCommonJs.join("\n") },
    entryPoints: ["cli/main.ts"],
    outdir: "dist/cli",
  });
}

/** What `drill` and `watch` load into each process. CommonJS, since `--require` also reaches worker threads. */
function buildPreload() {
  return build({
    ...shared,
    ...commonJs,
    platform: "node",
    metafile: true,
    entryPoints: ["drill/preload.ts"],
    outfile: "dist/drill/preload.cjs",
  });
}

async function buildPackage() {
  fs.rmSync("dist", { recursive: true, force: true });
  for (const [folder, format] of Object.entries({ esm: { format: "esm" }, cjs: commonJs })) {
    const options = { ...shared, ...format, outdir: `dist/${folder}` };
    await build({ ...options, platform: "node", entryPoints: { node: "runtime/index.ts" } });
    await build({ ...options, platform: "neutral", entryPoints: { web: "runtime/index.ts", ...adapters } });
  }
  const plugin = await build({
    ...shared,
    ...commonJs,
    platform: "node",
    metafile: true,
    entryPoints: ["eslint-plugin/index.ts"],
    outfile: "dist/cjs/eslint-plugin.js",
    footer: { js: "module.exports = module.exports.default;" },
  });
  // One plugin object for both: ESLint refuses two different plugins under one name.
  // An `import` of it would make Node scan the whole bundle for its exports first.
  write(
    "dist/esm/eslint-plugin.js",
    'import { createRequire } from "node:module";',
    'export default createRequire(import.meta.url)("../cjs/eslint-plugin.js");',
  );
  write("dist/cjs/package.json", '{ "type": "commonjs", "sideEffects": false }');
  const cli = await buildCommand();
  const preload = await buildPreload();
  for (const name of [
    "eventsource-parser",
    ...[plugin, cli, preload].flatMap((bundle) => [...packagesIn(bundle)]),
  ])
    copyLicence(name);
  await buildTypes();
}

async function buildExtension() {
  fs.rmSync("extension/dist", { recursive: true, force: true });
  const node = {
    ...shared,
    ...commonJs,
    platform: "node",
    outdir: "extension/dist",
    outExtension: { ".js": ".cjs" },
  };
  await build({ ...node, external: ["vscode"], entryPoints: { "host/extension": "extension/extension.ts" } });
  // ESLint and TypeScript are in this bundle alone, which only the worker thread loads.
  await build({ ...node, ...withLinter, entryPoints: { "lint/worker/worker": "extension/lint/worker.ts" } });
  await build({
    ...shared,
    // Only files that the page does not use import these.
    external: ["node:*"],
    outdir: "extension/dist/page",
    entryPoints: ["extension/panel/page/main.ts", "extension/panel/page/styles.css"],
  });
  // The sample runs and the walkthrough's app run on this copy.
  await build({ ...node, entryPoints: { "runtime/index": "runtime/index.ts" } });
  write("extension/dist/runtime/package.json", '{ "main": "index.cjs" }');
  await fs.promises.cp("dist/drill", "extension/dist/drill", { recursive: true });
  await fs.promises.cp("docs", "extension/dist/docs", {
    recursive: true,
    filter: (name) => !name.endsWith("images"),
  });
}

await buildPackage();
if (process.argv.includes("--extension")) await buildExtension();
