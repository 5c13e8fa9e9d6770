import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";

/** Runs a script in a Node process of its own. It rejects if that fails or outlives the limit. */
export function runNode(folder, script, env = {}, flags = []) {
  return promisify(execFile)(process.execPath, [...flags, path.join(folder, script)], {
    cwd: folder,
    env: { ...process.env, ...env },
    timeout: 25_000,
  });
}
