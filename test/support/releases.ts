// The runtime of an earlier release, built from this repository's history.
import { buildSync } from "esbuild";
import { execFileSync, spawnSync } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, scratch } from "./files.js";

export const RELEASES = { "0.1": "a65fd56", "0.2": "e2ae843" };
const loaded = {};

async function load(commit) {
  const folder = scratch();
  const archive = execFileSync("git", ["archive", commit, "runtime", "package.json"], { cwd: ROOT });
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  const outfile = path.join(folder, "bundle.mjs");
  const contents = ["index", "adapters/redis", "adapters/ai-sdk"]
    .map((name) => `export * from "./runtime/${name}.ts";`)
    .join("");
  buildSync({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    nodePaths: [path.join(ROOT, "node_modules")],
    platform: "node",
    format: "esm",
    outfile,
  });
  return import(pathToFileURL(outfile).href);
}

/** Gives an object that holds its exports once the suite runs. A clone without that commit skips the suite. */
export function useRelease(commit) {
  const release = {};
  before(async function () {
    if (spawnSync("git", ["cat-file", "-e", commit], { cwd: ROOT }).status !== 0) {
      console.log(`SKIPPED: this clone lacks the commit ${commit}. Fetch the whole history.`);
      this.skip();
    }
    Object.assign(release, await (loaded[commit] ??= load(commit)));
  });
  return release;
}
