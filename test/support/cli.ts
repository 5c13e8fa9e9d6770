import { spawnSync } from "node:child_process";
import path from "node:path";
import { ROOT } from "./files.js";

export const BIN = path.join(ROOT, "dist/cli/main.cjs");

/** Runs the built command in `cwd`. `options` are those of `spawnSync`, such as `input`. */
export function cli(cwd, args, { env = {}, ...options } = {}) {
  return spawnSync(process.execPath, [BIN, ...args], {
    cwd,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    env: { ...process.env, FORCE_COLOR: "", GITHUB_WORKSPACE: "", ...env },
    ...options,
  });
}
