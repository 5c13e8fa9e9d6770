import fs from "node:fs";
import path from "node:path";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { isInside } from "../analysis/files/paths.js";
import { PACKAGE } from "../settings.js";
import { type PackageManager, packageManagerOf } from "./package-manager.js";

/** What it takes to give a file the runtime. */
export interface InstallPlan {
  /** The folder of the package that the file belongs to. It may have no package.json yet. */
  root: string;
  /** The package depends on the runtime already, or is the runtime. */
  isListed: boolean;
  /** It is among the dev dependencies, which a production install leaves out. */
  isDevOnly: boolean;
  manager: PackageManager;
}

interface Manifest {
  name?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

/** Throws if the manifest is broken, since nothing can be added to it then. */
function readManifest(folder: string): Manifest {
  const file = path.join(folder, "package.json");
  if (!fs.existsSync(file)) return {};
  try {
    return JSON.parse(new TextDecoder().decode(fs.readFileSync(file)));
  } catch (error) {
    throw new Error(`${file} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}

function isPackage(folder: string): boolean {
  if (!fs.existsSync(path.join(folder, "package.json"))) return false;
  // A manifest with only `"type"` in it marks a folder's module format, and is no package.
  return Object.keys(manifestIn(folder) ?? {}).join() !== "type";
}

function listsRuntime(manifest: Manifest | undefined): boolean {
  return manifest?.name === PACKAGE || manifest?.dependencies?.[PACKAGE] !== undefined;
}

/**
 * A file that is in no package gets one in `cwd`. So does one whose nearest package is above `limit`, unless
 * that package already gives it the runtime.
 */
export function planInstall(file: string, cwd: string, limit?: string): InstallPlan {
  const nearest = foldersAbove(file).find(isPackage) ?? cwd;
  const isWithinLimit = limit === undefined || isInside(limit, nearest);
  const root = isWithinLimit || listsRuntime(manifestIn(nearest)) ? nearest : cwd;
  const manifest = readManifest(root);
  const isListed = listsRuntime(manifest);
  return {
    root,
    isListed,
    isDevOnly: !isListed && manifest.devDependencies?.[PACKAGE] !== undefined,
    manager: packageManagerOf(root, cwd),
  };
}

export function importsRuntime(text: string): boolean {
  return /["']llm-recourse(\/[\w-]+)?["']/.test(text);
}
