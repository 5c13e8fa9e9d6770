import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const ROOT: string = path.resolve(import.meta.dirname, "..");
const CACHE = path.join(ROOT, ".cache");

/** Runs a program to its end with its output showing, and throws if it fails. */
export function run(command: string, args: string[], options: SpawnSyncOptions = {}): void {
  // On Windows, npm is a batch file.
  const shell = process.platform === "win32" && command === "npm";
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: "inherit", shell, ...options });
  if (status !== 0)
    throw new Error(`${command} ${args.join(" ")} failed: ${error?.message ?? `exit code ${status}`}`);
}

export const node = (...args: string[]): void => run(process.execPath, args);

export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return names
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
}

/** Installs the packages of a subfolder, unless those of its present lock file are there. */
export function ensurePackages(folder: string): void {
  const lock = fs.readFileSync(path.join(ROOT, folder, "package-lock.json"), "utf8");
  const stamp = path.join(ROOT, folder, "node_modules", ".installed-lock");
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === lock) return;
  console.log(`Installing the packages that ${folder}/ needs.`);
  run("npm", ["ci", "--ignore-scripts", "--loglevel=error"], { cwd: path.join(ROOT, folder) });
  fs.writeFileSync(stamp, lock);
}

/** The prefix of a conda-forge package, installed below .cache/ if need be. Absent without micromamba. */
export function fromCondaForge(spec: string): string | undefined {
  const prefix = path.join(CACHE, spec.replace("=", "-"));
  const stamp = path.join(prefix, ".installed");
  if (fs.existsSync(stamp)) return prefix;
  if (!onPath("micromamba")) return undefined;
  console.log(`Installing ${spec} from conda-forge into ${path.relative(ROOT, prefix)}.`);
  fs.rmSync(prefix, { recursive: true, force: true });
  run("micromamba", [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    spec,
  ]);
  fs.writeFileSync(stamp, "");
  return prefix;
}

/** A program from PATH or, for root on Debian, from its package. */
export function fromPathOrDebian(debianPackage: string, ...names: string[]): string | undefined {
  if (!onPath(...names) && process.getuid?.() === 0 && onPath("apt-get")) {
    console.log(`Installing ${debianPackage} from Debian.`);
    run("apt-get", ["update", "-qq"]);
    run("apt-get", ["install", "-y", "-qq", "--no-install-recommends", debianPackage], {
      env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    });
  }
  return onPath(...names);
}
