import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { LOOPBACK_ONLY } from "./loopback-only.mjs";

/** Runs a script in a Node process of its own. It rejects if that fails or outlives the limit. */
export function runNode(folder, script, env = {}, flags = []) {
  return promisify(execFile)(process.execPath, [LOOPBACK_ONLY, ...flags, path.join(folder, script)], {
    cwd: folder,
    env: { ...process.env, ...env },
    timeout: 25_000,
  });
}
