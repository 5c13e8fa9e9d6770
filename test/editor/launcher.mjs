#!/usr/bin/env node
// Stands in for the VS Code executable when @vscode/test-electron runs the API suite on code-server.
import { setTimeout } from "node:timers";
import { tsImport } from "tsx/esm/api";

const TIMEOUT_MS = 240_000;

const { startCodeServer } = await tsImport("./host.ts", import.meta.url);
const [folder, ...flags] = process.argv.slice(2);
const paths = flags.map((flag) => /^--(extension(?:Development|Tests)Path)=(.*)/.exec(flag)).filter(Boolean);

for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
setTimeout(() => process.exit(124), TIMEOUT_MS);

await startCodeServer({
  folder,
  builtIn: ["ms-vscode.js-debug"],
  payload: (address) => paths.map(([, name, file]) => [name, `vscode-remote://${address}${encodeURI(file)}`]),
  async prepare(page) {
    await page.exposeFunction(
      "codeAutomationLog",
      (level, args) => level === "error" && console.log(...args),
    );
    await page.exposeFunction("codeAutomationExit", (code) => process.exit(code === 0 ? 0 : 1));
  },
});
