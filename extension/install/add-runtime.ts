import fs from "node:fs";
import path from "node:path";
import { type InstallPlan, PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { ensureManifest, listAsDependency } from "./manifest.js";
import { findRuntime, type Presence } from "./presence.js";
import { vendorTarball } from "./vendor.js";

export interface Command {
  line: string;
  cwd: string;
}

/** Runs a command in a shell, and gives its exit code. That is absent if it was stopped, or never started. */
export type Shell = (command: Command) => Promise<number | undefined>;

/** What was run, and how it left the package. */
export interface InstallResult extends Presence {
  command: Command;
  exitCode: number | undefined;
}

/** The command that installs what the package lists. */
export function installCommand({ root, manager }: InstallPlan): Command {
  // Yarn 1 looks for the tarballs of all members from the current folder, by their paths from the root.
  const cwd = manager.name === "yarn" ? (manager.workspaceRoot ?? root) : root;
  return { line: manager.install, cwd };
}

/** Makes the changes that the manager would not make itself, and gives the command that does the rest. */
function prepare(plan: InstallPlan, specifier: string): Command {
  const { root, manager } = plan;
  if (manager.name === "npm" || manager.name === "pnpm")
    return { line: `${manager.add} ${PACKAGE}@${specifier}`, cwd: root };

  // The `add` of Yarn and Bun leaves a dev dependency where it is, and that of Yarn 1 fails in a workspace.
  listAsDependency(root, specifier);
  const command = installCommand(plan);
  // Without a lock file, Yarn 2 and later take any package.json above for the project's root.
  if (manager.name === "yarn") fs.appendFileSync(path.join(command.cwd, "yarn.lock"), "");
  return command;
}

/** Installs the runtime from a copy of `tarball`, and then looks at what came of it. */
export async function addRuntime(plan: InstallPlan, tarball: string, shell: Shell): Promise<InstallResult> {
  const specifier = vendorTarball(plan.root, tarball);
  ensureManifest(plan.root);
  const command = prepare(plan, specifier);
  const exitCode = await shell(command);
  return { command, exitCode, ...(await findRuntime(plan)) };
}
