import fs from "node:fs";
import path from "node:path";
import { foldersAbove } from "../analysis/files/manifests.js";
import { PACKAGE } from "../settings.js";

/** By lock file. Each `add` puts the package in `dependencies`. */
const MANAGERS = [
  { lock: "pnpm-lock.yaml", add: "pnpm add --save-prod --ignore-workspace-root-check", remove: undefined },
  { lock: "yarn.lock", add: "yarn add", remove: "yarn remove" },
  { lock: "bun.lock", add: "bun add", remove: "bun remove" },
  { lock: "bun.lockb", add: "bun add", remove: "bun remove" },
];
const NPM = { add: "npm install --save-prod", remove: undefined };

/** What it takes to give a file the runtime. */
export interface InstallPlan {
  /** The folder of the package that the file belongs to. */
  root: string;
  /** It is among the dev dependencies, which a production install leaves out. */
  isDevOnly: boolean;
  manager: { add: string; remove: string | undefined };
}

function readManifest(folder: string): { name?: string; dependencies?: object; devDependencies?: object } {
  const file = path.join(folder, "package.json");
  try {
    return JSON.parse(new TextDecoder().decode(fs.readFileSync(file)));
  } catch (error) {
    throw new Error(`${file} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}

/** Absent when the file's package already depends on the runtime. */
export function planInstall(file: string, workspaceFolder: string): InstallPlan | undefined {
  const folders = foldersAbove(file);
  const has = (folder: string, name: string): boolean => fs.existsSync(path.join(folder, name));
  // A manifest with only `"type"` in it marks a folder's module format, and is no package.
  const isPackage = (folder: string): boolean =>
    has(folder, "package.json") && Object.keys(readManifest(folder)).join() !== "type";
  const root = folders.find(isPackage) ?? workspaceFolder;
  const {
    name,
    dependencies = {},
    devDependencies = {},
  } = has(root, "package.json") ? readManifest(root) : {};
  if (name === PACKAGE || PACKAGE in dependencies) return undefined;
  const locked = folders
    .slice(folders.indexOf(root))
    .find((folder) => has(folder, "package-lock.json") || MANAGERS.some(({ lock }) => has(folder, lock)));
  return {
    root,
    isDevOnly: PACKAGE in devDependencies,
    manager: MANAGERS.find(({ lock }) => locked && has(locked, lock)) ?? NPM,
  };
}

export function importsRuntime(text: string): boolean {
  return /["']llm-recourse(\/[\w-]+)?["']/.test(text);
}
