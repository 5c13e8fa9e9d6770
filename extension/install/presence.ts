import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { type InstallPlan, manifestIn, PACKAGE } from "../../eslint-plugin/standalone/index.js";

export interface Presence {
  /** The runtime is in the package's `dependencies`. */
  isListed: boolean;
  /** Node finds it from the package's folder. */
  isInstalled: boolean;
}

/** Yarn's Plug'n'Play has no node_modules, but a file that tells Node where each package is. */
function plugAndPlayFlags({ root, manager }: InstallPlan): string[] {
  if (manager.name !== "yarn") return [];
  const loader = [".pnp.cjs", ".pnp.js"]
    .map((name) => path.join(manager.workspaceRoot ?? root, name))
    .find((file) => fs.existsSync(file));
  return loader ? ["--require", loader] : [];
}

/** Asks a new process, because this one remembers what it has resolved and must not load a project's files. */
function resolves(plan: InstallPlan): Promise<boolean> {
  const args = [...plugAndPlayFlags(plan), "--eval", `require.resolve("${PACKAGE}")`];
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1", NODE_OPTIONS: "", NODE_PATH: "" };
  return new Promise((resolve) => {
    execFile(process.execPath, args, { cwd: plan.root, env }, (error) => resolve(!error));
  });
}

/** Whether a package has the runtime now. This may run the project's code, so it is for trusted workspaces. */
export async function findRuntime(plan: InstallPlan): Promise<Presence> {
  return {
    isListed: manifestIn(plan.root)?.dependencies?.[PACKAGE] !== undefined,
    isInstalled: await resolves(plan),
  };
}
