import path from "node:path";
import {
  importsRuntime,
  type InstallPlan,
  manifestIn,
  matcherFor,
  PACKAGE,
  packageFolderOf,
  planInstall,
} from "../../eslint-plugin/standalone/index.js";
import { relativePath, shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import type { Change } from "./plan.js";

// What the edits need in a package.json, which `fix` does not write to.

/** The package is on no registry, so its bare name must never be suggested. */
const ANY_SOURCE = `<the tarball or git URL of ${PACKAGE}>`;
/** What every shell takes as it is. */
const PLAIN_WORD = /^[\w@:./+#~-]+$/;

function installLines({ root, isDevOnly, manager }: InstallPlan): string[] {
  const manifest = shortPath(path.join(root, "package.json"));
  if (!isDevOnly)
    return [`${manifest} does not list ${PACKAGE}. In its folder, run:`, `  ${manager.add} ${ANY_SOURCE}`];
  const source = `${PACKAGE}@${manifestIn(root)!.devDependencies[PACKAGE]}`;
  return [
    `${manifest} has ${PACKAGE} only as a dev dependency, which a production install leaves out. In its folder, run:`,
    ...(manager.remove ? [`  ${manager.remove} ${PACKAGE}`] : []),
    `  ${manager.add} ${PLAIN_WORD.test(source) ? source : ANY_SOURCE}`,
  ];
}

function installFor({ file, cwd }: Change): InstallPlan | undefined {
  try {
    return planInstall(file, cwd);
  } catch (error) {
    throw new UsageError(`${(error as Error).message}. Nothing was written.`);
  }
}

export function stepsToInstall(changes: Change[]): string[] {
  const plans = changes
    .filter(({ after }) => importsRuntime(after))
    .flatMap((change) => installFor(change) ?? []);
  return [...new Map(plans.map((plan) => [plan.root, plan])).values()].flatMap(installLines);
}

/** Whether `npm pack` takes a file of the package in `root`, going by its manifest. */
function isPublished(root: string, file: string): boolean {
  const { files, main, bin } = manifestIn(root) ?? {};
  if (!Array.isArray(files)) return true;
  const isIn = (entries: unknown[]): boolean => {
    const globs = entries.map((entry) => String(entry).replace(/^!?\/?/, ""));
    return matcherFor(
      root,
      globs.flatMap((glob) => [glob, `${glob}/**`]),
    )(file);
  };
  const isDenial = (entry: unknown): boolean => String(entry).startsWith("!");
  const always = [main, ...Object.values(typeof bin === "object" ? { ...bin } : { bin })].filter(Boolean);
  return isIn(always) || (isIn(files.filter((entry) => !isDenial(entry))) && !isIn(files.filter(isDenial)));
}

export function stepsToPublish(changes: Change[]): string[] {
  return changes.flatMap(({ file, before }) => {
    const root = packageFolderOf(file);
    if (before !== undefined || !root || isPublished(root, file)) return [];
    return changes.some((change) => isPublished(root, change.file))
      ? `Add ${relativePath(root, file)} to "files" in ${shortPath(path.join(root, "package.json"))}.`
      : [];
  });
}
