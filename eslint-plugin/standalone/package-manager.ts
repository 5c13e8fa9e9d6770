import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { projectFoldersAbove } from "./source-files.js";

interface Commands {
  name: "npm" | "pnpm" | "yarn" | "bun";
  /** Puts a package in `dependencies`. */
  add: string;
  /** Present where `add` would leave a dev dependency where it is. */
  remove?: string;
  /** Installs what package.json lists, and brings the lock file up to date. */
  install: string;
}

export interface PackageManager extends Commands {
  /** The folder whose package.json has this package in its `workspaces`, or the package's own if it has those. */
  workspaceRoot: string | undefined;
}

interface KnownManager {
  commands: Commands;
  /** Files that only a project of this manager has. */
  proofs: string[];
  /** Files that suggest it, in a project that has no lock file yet. */
  hints: string[];
}

const NPM: Commands = { name: "npm", add: "npm install --save-prod", install: "npm install" };

/** npm is last, because a stray `npm install` leaves its lock file beside that of another manager. */
const MANAGERS: KnownManager[] = [
  {
    commands: {
      name: "pnpm",
      add: "pnpm add --save-prod --ignore-workspace-root-check",
      install: "pnpm install",
    },
    proofs: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
    hints: [".pnpmfile.cjs", "node_modules/.pnpm"],
  },
  {
    // Where CI is set, Yarn 2 and later keep the lock file as it is unless told. Yarn 1 ignores the flag.
    commands: {
      name: "yarn",
      add: "yarn add",
      remove: "yarn remove",
      install: "yarn install --no-immutable",
    },
    proofs: ["yarn.lock"],
    hints: [".yarnrc.yml", ".yarnrc"],
  },
  {
    commands: { name: "bun", add: "bun add", remove: "bun remove", install: "bun install" },
    proofs: ["bun.lock", "bun.lockb"],
    hints: ["bunfig.toml"],
  },
  { commands: NPM, proofs: ["package-lock.json", "npm-shrinkwrap.json"], hints: [] },
];

function hasAny(folder: string, names: string[]): boolean {
  return names.some((name) => fs.existsSync(path.join(folder, name)));
}

/** The globs of a manifest's `workspaces`, which is a list or, for Yarn 1 and Bun, may hold one. */
function memberGlobsIn(folder: string): string[] {
  const workspaces = manifestIn(folder)?.workspaces;
  const globs: unknown = workspaces?.packages ?? workspaces;
  return Array.isArray(globs) ? globs.map(String) : [];
}

/** Whether the `workspaces` globs of the manifest in `root` take in `folder`. */
export function isMember(
  root: string,
  globs: string[],
  folder: string,
  paths: path.PlatformPath = path,
): boolean {
  const relative = paths.relative(root, folder).replaceAll(paths.sep, "/");
  const matches = (glob: string): boolean => picomatch.isMatch(relative, path.posix.join(glob, "."));
  const exclusions = globs.filter((glob) => glob.startsWith("!"));
  const inclusions = globs.filter((glob) => !glob.startsWith("!"));
  return inclusions.some(matches) && !exclusions.some((glob) => matches(glob.slice(1)));
}

function workspaceRootOf(folder: string): string | undefined {
  const above = foldersAbove(folder).find((root) => isMember(root, memberGlobsIn(root), folder));
  // Workspaces can be nested.
  if (above) return workspaceRootOf(above);
  return memberGlobsIn(folder).length ? folder : undefined;
}

/** pnpm takes the nearest such file, whatever it lists. */
function pnpmRootOf(folder: string): string | undefined {
  return [folder, ...foldersAbove(folder)].find((root) => hasAny(root, ["pnpm-workspace.yaml"]));
}

function declaredIn(folder: string): KnownManager | undefined {
  const { packageManager, devEngines } = manifestIn(folder) ?? {};
  // `devEngines` may list several, in the order of preference.
  const engine = [devEngines?.packageManager].flat()[0];
  const name = typeof packageManager === "string" ? packageManager.split("@")[0] : engine?.name;
  return MANAGERS.find(({ commands }) => commands.name === name);
}

function provenIn(folder: string): KnownManager | undefined {
  return declaredIn(folder) ?? MANAGERS.find(({ proofs }) => hasAny(folder, proofs));
}

function hintedIn(folder: string): KnownManager | undefined {
  return MANAGERS.find(({ hints }) => hasAny(folder, hints));
}

/**
 * The manager of the package in `root`, by the nearest sign of one. Signs count as far up as the root of its
 * repository, or else `cwd`, and at the root of its monorepo: a home folder often has a stray lock file or .yarnrc.
 */
export function packageManagerOf(root: string, cwd: string): PackageManager {
  const workspaceRoot = workspaceRootOf(root);
  const monorepoRoots = [workspaceRoot, pnpmRootOf(root)].filter((folder) => folder !== undefined);
  const folders = [root, ...projectFoldersAbove(root, cwd), ...monorepoRoots];
  const known = folders.map(provenIn).find(Boolean) ?? folders.map(hintedIn).find(Boolean);
  return { ...(known?.commands ?? NPM), workspaceRoot };
}
