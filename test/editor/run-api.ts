// Runs test/editor/api inside the extension host of a real editor.
import { runTests } from "@vscode/test-electron";
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/files.js";

const suite = path.join(ROOT, ".cache", "editor-suite.cjs");
await build({
  entryPoints: [path.join(import.meta.dirname, "api/index.ts")],
  outfile: suite,
  bundle: true,
  platform: "node",
  external: ["vscode", "mocha"],
  logLevel: "error",
});

const folder = scratch({
  "first/package.json": { name: "first", type: "module" },
  // The editor may miss changes in a folder that is made while it is running.
  "first/own-settings/package.json": {},
  "second/.vscode/settings.json": { "llmRecourse.rules": { "no-unprotected-call": "warn" } },
  "two.code-workspace": { folders: [{ path: "first" }, { path: "second" }] },
});
const RESULT_FILE = path.join(folder, "result.json");
await runTests({
  vscodeExecutablePath: process.env.VSCODE_EXECUTABLE ?? path.join(import.meta.dirname, "launcher.mjs"),
  launchArgs: [path.join(folder, "two.code-workspace")],
  extensionDevelopmentPath: path.join(ROOT, "extension"),
  extensionTestsPath: suite,
  extensionTestsEnv: { RESULT_FILE, PROJECT_ROOT: ROOT },
});

// The exit code is not enough: a killed extension host reports 0. Then this file is missing.
const results = JSON.parse(fs.readFileSync(RESULT_FILE, "utf8"));
for (const { title, error } of results) console.log(error ? `FAILED ${title}\n${error}` : `ok ${title}`);
const failed = results.filter(({ error }) => error).length;
console.log(`${results.length - failed} passed, ${failed} failed`);
process.exitCode = failed || !results.length ? 1 : 0;
