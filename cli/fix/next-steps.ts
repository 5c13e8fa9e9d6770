import path from "node:path";
import {
  type Change,
  importsRuntime,
  type InstallPlan,
  manifestIn,
  matcherFor,
  PACKAGE,
  packageFolderOf,
  planInstall,
} from "../../eslint-plugin/standalone/index.js";
import { isObject } from "../../runtime/shape.js";
import { relativePath, shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";

// What the edits need in a package.json, which `fix` does not write to.

/** The package is on no registry, so its bare name must never be suggested. */
const ANY_SOURCE = `<the tarball or git URL of ${PACKAGE}>`;
/** What every shell takes as it is. */
const PLAIN_WORD = /^[\w@:./+#~-]+$/;

function installLines({ root, isDevOnly, manager }: InstallPlan): string[] {
  const manifest = shortPath(path.join(root, "package.json"));
  // In a workspace, `yarn add` of Yarn 1 refuses the root, and cannot find the tarball of another member.
  if (manager.name === "yarn" && manager.workspaceRoot) {
    const step = isDevOnly
      ? `Move it there from "devDependencies"`
      : `Add "${PACKAGE}": "${ANY_SOURCE}" there`;
    return [
      `${manifest} does not list ${PACKAGE} in "dependencies". ${step}, and at the workspace's root run:`,
      `  ${manager.install}`,
    ];
  }
  if (!isDevOnly)
    return [`${manifest} does not list ${PACKAGE}. In its folder, run:`, `  ${manager.add} ${ANY_SOURCE}`];
  const source = `${PACKAGE}@${manifestIn(root)!.devDependencies[PACKAGE]}`;
  return [
    `${manifest} has ${PACKAGE} only as a dev dependency, which a production install leaves out. In its folder, run:`,
    ...(manager.remove ? [`  ${manager.remove} ${PACKAGE}`] : []),
    `  ${manager.add} ${PLAIN_WORD.test(source) ? source : ANY_SOURCE}`,
  ];
}

function installFor({ file, cwd }: Change): InstallPlan {
  try {
    return planInstall(file, cwd);
  } catch (error) {
    throw new UsageError(`${(error as Error).message}. Nothing was written.`);
  }
}

export function stepsToInstall(changes: Change[]): string[] {
  const plans = changes
    .filter(({ text }) => importsRuntime(text))
    .map(installFor)
    .filter(({ isListed }) => !isListed);
  return [...new Map(plans.map((plan) => [plan.root, plan])).values()].flatMap(installLines);
}

/** Whether any of a manifest's entries is `file` or a folder that holds it. A leading `/` stands for `root`. */
function isListed(root: string, file: string, entries: string[]): boolean {
  const globs = entries.map((entry) => entry.replace(/^\//, "")).flatMap((glob) => [glob, `${glob}/**`]);
  return matcherFor(root, globs)(file);
}

/** Whether `npm pack` takes a file of the package in `root`, going by its manifest. */
function isPublished(root: string, file: string): boolean {
  const { files, main, bin } = manifestIn(root) ?? {};
  if (!Array.isArray(files)) return true;
  const commands = isObject(bin) ? Object.values(bin) : [bin];
  if (isListed(root, file, [main, ...commands].filter(Boolean).map(String))) return true;
  const entries = files.map(String);
  const included = entries.filter((entry) => !entry.startsWith("!"));
  const excluded = entries.filter((entry) => entry.startsWith("!")).map((entry) => entry.slice(1));
  return isListed(root, file, included) && !isListed(root, file, excluded);
}

export function stepsToPublish(changes: Change[]): string[] {
  const newPolicies = changes.filter(({ before }) => before === undefined);
  return newPolicies.flatMap(({ file }) => {
    const root = packageFolderOf(file);
    if (!root || isPublished(root, file)) return [];
    return changes.some((change) => isPublished(root, change.file))
      ? `Add ${relativePath(root, file)} to "files" in ${shortPath(path.join(root, "package.json"))}.`
      : [];
  });
}
