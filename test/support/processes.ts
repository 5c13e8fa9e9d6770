import { build } from "esbuild";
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

/** As `runNode`, for TypeScript. It is compiled first, since a loader makes the SDKs three times as slow to load. */
export async function runTypeScript(folder, script, env = {}) {
  const outfile = script.replace(/\.ts$/, ".built.mjs");
  await build({
    absWorkingDir: folder,
    entryPoints: [script],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: `node${process.versions.node}`,
  });
  return runNode(folder, outfile, env);
}
