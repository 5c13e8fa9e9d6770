// `npm test` runs every check. `npm run test:editor` runs only the suites that need a real editor.
import { findChromium, findEditor } from "./editor-host.js";
import { ensurePackages, run } from "./tools.js";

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

try {
  ensurePackages("test");
  step("Package", () => node("--import=tsx", "scripts/package.ts"));
  process.env.CHROMIUM_PATH = findChromium() ?? "";
  if (process.argv[2] !== "editor") {
    step("Format", () => node("node_modules/prettier/bin/prettier.cjs", "--check", "."));
    step("Rule table", () => node("--import=tsx", "scripts/rule-table.ts", "--check"));
    step("Lint", () => node("node_modules/eslint/bin/eslint.js", "--max-warnings=0", "."));
    step("Types", () => node("node_modules/typescript/bin/tsc"));
    step("Mocha", () =>
      mocha("--parallel", "--jobs=2", "test/{runtime,eslint-plugin,report,cli,extension,docs}/**/*.test.ts"),
    );
    // Apart from the others, because `npm start` builds anew what they import.
    step("Mocha: the package", () => mocha("test/package/*.test.ts"));
  }
  const editor = await findEditor().catch(cannotRun);
  if (editor) {
    Object.assign(process.env, editor);
    step("Editor: API", () => node("--import=tsx", "test/editor/run-api.ts"));
    step("Editor: browser-driven", () =>
      mocha("--timeout=180000", "--reporter=spec", "test/editor/ui/*.test.ts"),
    );
  }
} catch (error) {
  console.error(`\n${(error as Error).message}`);
  process.exitCode = 1;
}
