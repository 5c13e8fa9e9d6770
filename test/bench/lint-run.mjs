// One ESLint run over a folder, as in CI. Prints the share that loading the plugin and its rules add to the rest.
import { ESLint } from "eslint";
import { performance } from "node:perf_hooks";
import ts from "typescript-eslint";

const cwd = process.argv[2];
const beforeLoad = performance.now();
const { default: recourse } = await import("../../dist/esm/eslint-plugin.js");
const loadMs = performance.now() - beforeLoad;

const overrideConfig = [
  { ignores: ["**/{dist,build,.next,.cache}/"] },
  {
    files: ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"],
    languageOptions: { parser: ts.parser, parserOptions: { tsconfigRootDir: cwd } },
  },
  recourse.configs.strict,
];
const results = await new ESLint({ cwd, overrideConfigFile: true, overrideConfig, stats: true }).lintFiles([
  ".",
]);
const ruleTimes = results.flatMap(({ stats }) => Object.values(stats.times.passes[0].rules ?? {}));
const oursMs = ruleTimes.reduce((sum, { total }) => sum + total, loadMs);
console.log(JSON.stringify({ files: results.length, added: oursMs / (performance.now() - oursMs) }));
