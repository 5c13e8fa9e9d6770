import fs from "node:fs";
import path from "node:path";
import { type Loose, parseJson } from "../../runtime/shape.js";
import { memoize } from "../analysis/ast.js";
import type { Analysis } from "../analysis/index.js";

/** The folders that hold a file, nearest first. */
export function foldersAbove(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...foldersAbove(parent)];
}

/** The `package.json` files in or below the folders above the linted file. A broken one says nothing. */
function manifestsAbove({ project, cwd }: Analysis, below = ""): Loose[] {
  return foldersAbove(path.resolve(cwd, project.file.path))
    .map((folder) => path.join(folder, below, "package.json"))
    .filter((file) => fs.existsSync(file))
    .flatMap((file) => parseJson(new TextDecoder().decode(fs.readFileSync(file))) ?? []);
}

export function isInModulePackage(analysis: Analysis): boolean {
  return manifestsAbove(analysis)[0]?.type === "module";
}

const versionsOf = memoize<Analysis, Map<string, string | undefined>>(() => new Map());

function findVersion(analysis: Analysis, name: string): string | undefined {
  const declared = manifestsAbove(analysis)
    .map(({ dependencies, devDependencies }) => dependencies?.[name] ?? devDependencies?.[name])
    .find(Boolean);
  const installed = manifestsAbove(analysis, `node_modules/${name}`)[0]?.version;
  return /\d+(\.\d+)*/.exec(installed ?? declared ?? "")?.[0];
}

/** Whether the project's release of a package, installed or else declared, is `least` or later, if known. */
export function hasRelease(analysis: Analysis, name: string, least: string): boolean | undefined {
  const versions = versionsOf(analysis);
  if (!versions.has(name)) versions.set(name, findVersion(analysis, name));
  const version = versions.get(name);
  return version === undefined ? undefined : version.localeCompare(least, "en", { numeric: true }) >= 0;
}
