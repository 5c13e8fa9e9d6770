// `llm-recourse check` beside ESLint with the plugin, as whole commands, on a project of 2,000 files.
// CHECK_BENCH_PROJECT=<folder> measures another project.
import { globbySync } from "globby";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { BARE, cli, LOOP } from "../support/cli.js";
import { ROOT, scratch } from "../support/files.js";
import { check, interleave } from "./report.js";

const FILES = 2000;

/** Copies of this repository's source. One file in fifty is instead a bare call or a faulty retry. */
function project() {
  const sources = globbySync("{runtime,eslint-plugin,report,cli,extension}/**/*.ts", {
    cwd: ROOT,
    gitignore: true,
  }).sort();
  const files = Array.from({ length: FILES }, (_, index) => {
    const [copy, name] = [Math.floor(index / sources.length), sources[index % sources.length]];
    if (index % 50) return [`copy-${copy}/${name}`, fs.readFileSync(path.join(ROOT, name))];
    return [`copy-${copy}/faulty-${index}.ts`, index % 100 ? BARE : LOOP];
  });
  return scratch({ "package.json": { type: "module" }, ...Object.fromEntries(files) });
}

const cwd = path.resolve(process.env.CHECK_BENCH_PROJECT ?? project());
const config = `import ts from ${JSON.stringify(import.meta.resolve("typescript-eslint"))};
import recourse from ${JSON.stringify(import.meta.resolve("../../dist/esm/eslint-plugin.js"))};
const languageOptions = { parser: ts.parser, parserOptions: { tsconfigRootDir: process.cwd() } };
export default [{ files: ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"], languageOptions }, recourse.configs.recommended];`;
const eslint = [
  path.join(ROOT, "node_modules/eslint/bin/eslint.js"),
  `--config=${path.join(scratch({ "eslint.config.mjs": config }), "eslint.config.mjs")}`,
  "--format=json",
];

const results = {};
const times = await interleave(
  {
    ours: () => (results.ours = cli(cwd, ["check", "--format=json"])),
    eslint: () => (results.eslint = spawnSync(process.execPath, eslint, { cwd, maxBuffer: Infinity })),
  },
  3,
);

const { files, findings } = JSON.parse(results.ours.stdout);
const ours = findings.map(
  ({ file, line, column, message }) => `${path.resolve(cwd, file)}:${line}:${column} ${message}`,
);
const theirs = JSON.parse(results.eslint.stdout).flatMap(({ filePath, messages }) =>
  messages
    .filter(({ ruleId }) => ruleId?.startsWith("llm-recourse/"))
    .map(({ line, column, message }) => `${filePath}:${line}:${column} ${message}`),
);
const ratio = times.ours / times.eslint;
console.log(
  `${files} files, ${ours.length} findings: ${(times.ours / 1000).toFixed(1)} s, which is ${ratio.toFixed(2)} of ESLint's time`,
);
check("the same findings as ESLint", ours.length > 0 && String(ours.sort()) === String(theirs.sort()));
check("at most half of ESLint's time", ratio <= 0.5);
