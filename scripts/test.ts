// `npm test` runs every check. `npm run test:editor` runs only the suites that need a real editor.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { findChromium, findEditor } from "./editor-host.js";
import { ROOT, run } from "./tools.js";

const node = (...args: string[]): void => run(process.execPath, args);
const mocha = (...args: string[]): void => node("node_modules/mocha/bin/mocha.js", ...args);

function step(title: string, perform: () => void): void {
  console.log(`\n== ${title}`);
  perform();
}

/** A suite that cannot run is skipped with a reason on a developer's machine, and fails in CI. */
function cannotRun(error: unknown): undefined {
  if (process.env.CI === "true") throw error;
  console.log(`SKIPPED: ${(error as Error).message}`);
  return undefined;
}

/** The downloads wait on the network, so the build and the static checks go on beside them. */
async function installForTests(): Promise<boolean> {
  const child = spawn(process.execPath, ["--import=tsx", "scripts/install-for-tests.ts"], {
    cwd: ROOT,
    stdio: "inherit",
  });
  const [exitCode] = await once(child, "exit");
  return exitCode === 0;
}

const isEditorOnly = process.argv[2] === "editor";
const START_TEST = "test/package/start.test.ts";
const inParallel = ["--parallel", "--jobs=2"];

try {
  const installed = installForTests();
  step("Package", () => node("--import=tsx", "scripts/package.ts"));
  if (!isEditorOnly) {
    step("Format", () => node("node_modules/prettier/bin/prettier.cjs", "--check", "."));
    step("Rule table", () => node("--import=tsx", "scripts/rule-table.ts", "--check"));
    step("Lint", () => node("node_modules/eslint/bin/eslint.js", "--max-warnings=0", "."));
    step("Types", () => node("node_modules/typescript/bin/tsc"));
  }
  if (!(await installed)) throw new Error("What the tests need could not be installed.");
  process.env.CHROMIUM_PATH = findChromium() ?? "";
  if (!isEditorOnly) {
    step("Mocha", () =>
      mocha(...inParallel, "test/{runtime,eslint-plugin,report,cli,extension,docs}/**/*.test.ts"),
    );
    step("Mocha: the package", () =>
      mocha(...inParallel, `--ignore=${START_TEST}`, "test/package/*.test.ts"),
    );
    // Alone, because `npm start` builds anew what the others import.
    step("Mocha: npm start", () => mocha(START_TEST));
  }
  const editor = await findEditor().catch(cannotRun);
  if (editor) {
    Object.assign(process.env, editor);
    step("Editor: API", () => node("--import=tsx", "test/editor/run-api.ts"));
    step("Editor: browser-driven", () =>
      mocha(...inParallel, "--timeout=180000", "--reporter=spec", "test/editor/ui/*.test.ts"),
    );
  }
} catch (error) {
  console.error(`\n${(error as Error).message}`);
  process.exitCode = 1;
}
