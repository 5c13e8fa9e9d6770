// Runs every check, or some of the tests. The Commands table in docs/contributing.md has the arguments.
import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import { findChromium, findEditor } from "./editor-host.js";
import { fastSuite, fullRun, needsBuild, RELEASE_TESTS, type Suite, suitesMatching } from "./test-files.js";
import { ensurePackages, node, ROOT } from "./tools.js";

const MOCHA = "node_modules/mocha/bin/mocha.js";
const { PRIORITY_BELOW_NORMAL, PRIORITY_LOW } = os.constants.priority;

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

/** Starts Node, and says in the end whether it succeeded. */
async function succeeds(args: string[], priority?: number): Promise<boolean> {
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: "inherit" });
  // Only root may raise a priority, as this would under `nice`.
  if (priority && priority > os.getPriority()) os.setPriority(child.pid!, priority);
  const [exitCode] = await once(child, "exit");
  return exitCode === 0;
}

const script = (file: string, priority?: number): Promise<boolean> =>
  succeeds(["--import=tsx", file], priority);

/** What has failed so far. Suites run side by side, so the last lines have to say whose output to look for. */
const failures: string[] = [];

async function check(title: string, perform: () => Promise<boolean>): Promise<void> {
  console.log(`\n== ${title}`);
  const startedAt = performance.now();
  const hasPassed = await perform();
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(`\n== ${title}: ${hasPassed ? "passed" : "FAILED"} in ${seconds} s`);
  if (!hasPassed) failures.push(title);
}

function mocha(
  { title, files, jobs, flags = [] }: Suite,
  given: string[] = [],
  priority?: number,
): Promise<void> {
  const parallel = jobs > 1 && files.length > 1 ? ["--parallel", `--jobs=${jobs}`] : [];
  return check(title, () => succeeds([MOCHA, ...files, ...parallel, ...flags, ...given], priority));
}

const pack = (): void => step("Package", () => node("--import=tsx", "scripts/package.ts"));
const needsEditor = ({ needs }: Suite): boolean => needs === "editor";

async function hasEditor(): Promise<boolean> {
  const editor = await findEditor().catch(cannotRun);
  Object.assign(process.env, editor);
  return editor !== undefined;
}

async function runWithoutEditor(): Promise<void> {
  const { redis, runtime, drill, rest } = fullRun();
  // If the editor cannot be fetched, `hasEditor` tries again and says why.
  const beside = Promise.all([mocha(redis), script("scripts/install-editor.ts", PRIORITY_LOW)]);
  // The runtime's tests race real timers. So they start after the drill's crowd of processes, and the rest give way.
  await mocha(drill);
  await Promise.all([beside, mocha(runtime), mocha(rest, [], PRIORITY_BELOW_NORMAL)]);
}

async function runAll({ isEditorOnly }: { isEditorOnly: boolean }): Promise<void> {
  // The downloads wait on the network, so the build goes on beside them.
  const installed = script("scripts/install-for-tests.ts");
  pack();
  if (!(await installed)) throw new Error("What the tests need could not be installed.");
  process.env.CHROMIUM_PATH = findChromium() ?? "";
  if (!isEditorOnly) await runWithoutEditor();
  // They take the time that the editor spends waiting. The other suites leave none.
  const checked =
    isEditorOnly || check("Static checks", () => script("scripts/static-checks.ts", PRIORITY_LOW));
  if (failures.length) console.log("\nSKIPPED: the editor's suites, since another has failed.");
  else if (await hasEditor()) {
    await check("Editor: API", () => script("test/editor/run-api.ts"));
    await mocha(fullRun().editor);
  }
  await checked;
}

/** No static checks, and no more of a build than these files need. */
async function runOnly(suites: Suite[], flags: string[]): Promise<void> {
  ensurePackages("test");
  if (suites.some(({ needs }) => needs)) {
    pack();
    process.env.CHROMIUM_PATH = findChromium() ?? "";
  } else if (suites.some(({ files }) => files.some(needsBuild))) step("Build", () => node("esbuild.mjs"));
  for (const suite of suites) if (!needsEditor(suite) || (await hasEditor())) await mocha(suite, flags);
}

function main(args: string[]): Promise<void> {
  const [first, ...rest] = args;
  if (first === "--fast") return runOnly([fastSuite()], rest);
  if (first === "--release") return runOnly(suitesMatching(RELEASE_TESTS), rest);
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
  if (failures.length) throw new Error(`Failed, with the output above: ${failures.join("; ")}`);
} catch (error) {
  console.error(`\n${(error as Error).message}`);
  process.exitCode = 1;
}
