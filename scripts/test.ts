// Runs every check, or some of the tests. The Commands table in docs/contributing.md has the arguments.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { findChromium, findEditor } from "./editor-host.js";
import {
  allSuites,
  fastSuite,
  longestFirst,
  needsBuild,
  REDIS_TEST,
  type Suite,
  suitesMatching,
} from "./test-files.js";
import { ensurePackages, node, ROOT } from "./tools.js";

const MOCHA = "node_modules/mocha/bin/mocha.js";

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

/** Starts Node beside the steps that follow, and says in the end whether it succeeded. */
async function inBackground(...args: string[]): Promise<boolean> {
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: "inherit" });
  const [exitCode] = await once(child, "exit");
  return exitCode === 0;
}

function mocha({ title, files, isParallel, flags = [] }: Suite, given: string[] = []): void {
  const jobs = isParallel && files.length > 1 ? ["--parallel", "--jobs=2"] : [];
  step(title, () => {
    try {
      node(MOCHA, ...files, ...jobs, ...flags, ...given);
    } catch (error) {
      // Its own message would list every file.
      throw new Error(`${title} failed.`, { cause: error });
    }
  });
}

const pack = (): void => step("Package", () => node("--import=tsx", "scripts/package.ts"));
const needsEditor = ({ needs }: Suite): boolean => needs === "editor";

async function hasEditor(): Promise<boolean> {
  const editor = await findEditor().catch(cannotRun);
  Object.assign(process.env, editor);
  return editor !== undefined;
}

async function runAll({ isEditorOnly }: { isEditorOnly: boolean }): Promise<void> {
  // The downloads wait on the network, so the build goes on beside them.
  const installed = inBackground("--import=tsx", "scripts/install-for-tests.ts");
  pack();
  const checked = isEditorOnly || inBackground("--import=tsx", "scripts/static-checks.ts");
  if (!(await installed)) throw new Error("What the tests need could not be installed.");
  process.env.CHROMIUM_PATH = findChromium() ?? "";
  const suites = allSuites().map(longestFirst);
  if (!isEditorOnly) {
    const redisPassed = inBackground(MOCHA, REDIS_TEST);
    for (const suite of suites.filter(({ needs }) => !needs))
      mocha({ ...suite, files: suite.files.filter((file) => file !== REDIS_TEST) });
    if (!(await redisPassed)) throw new Error(`${REDIS_TEST} failed. Its output is above.`);
    // Before the package's suites, which build inside the folders that are being checked.
    if (!(await checked)) throw new Error("A static check failed. Its output is above.");
    // Not sooner, as the Redis tests may need micromamba too. If it fails, `hasEditor` tries again and says why.
    const editorInstalled = inBackground("--import=tsx", "scripts/install-editor.ts");
    for (const suite of suites.filter(({ needs }) => needs === "package")) mocha(suite);
    await editorInstalled;
  }
  if (!(await hasEditor())) return;
  step("Editor: API", () => node("--import=tsx", "test/editor/run-api.ts"));
  for (const suite of suites.filter(needsEditor)) mocha(suite);
}

/** No static checks, and no more of a build than these files need. */
async function runOnly(suites: Suite[], flags: string[]): Promise<void> {
  ensurePackages("test");
  if (suites.some(({ needs }) => needs)) {
    pack();
    process.env.CHROMIUM_PATH = findChromium() ?? "";
  } else if (suites.some(({ files }) => files.some(needsBuild))) step("Build", () => node("esbuild.mjs"));
  for (const suite of suites) if (!needsEditor(suite) || (await hasEditor())) mocha(suite, flags);
}

function main(args: string[]): Promise<void> {
  const [first, ...rest] = args;
  if (first === "--fast") return runOnly([fastSuite()], rest);
  if (first === undefined || first === "--editor") return runAll({ isEditorOnly: first === "--editor" });
  // What follows a flag may be its value, so the filters end at the first one.
  const firstFlag = args.findIndex((arg) => arg.startsWith("-"));
  if (firstFlag === 0)
    throw new Error("Give a filter before Mocha's flags, as in: npm test -- runtime/ --grep x");
  const filters = firstFlag < 0 ? args : args.slice(0, firstFlag);
  return runOnly(suitesMatching(filters), args.slice(filters.length));
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  console.error(`\n${(error as Error).message}`);
  process.exitCode = 1;
}
