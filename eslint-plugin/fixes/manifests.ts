import fs from "node:fs";
import path from "node:path";
import { type Loose, parseJson } from "../../runtime/shape.js";
import type { Analysis } from "../analysis/index.js";

/** The folders that hold a file, nearest first. */
export function foldersAbove(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...foldersAbove(parent)];
}

/** A folder's `package.json`. A broken one says nothing. */
export function manifestIn(folder: string): Loose | undefined {
  const file = path.join(folder, "package.json");
  return fs.existsSync(file)
    ? (parseJson(new TextDecoder().decode(fs.readFileSync(file))) as Loose | undefined)
    : undefined;
}

/** The manifests in or below the folders above the linted file. */
function manifestsAbove({ project, cwd }: Analysis, below = ""): Loose[] {
  return foldersAbove(path.resolve(cwd, project.file.path)).flatMap(
    (folder) => manifestIn(path.join(folder, below)) ?? [],
  );
}

export function isInModulePackage(analysis: Analysis): boolean {
  return manifestsAbove(analysis)[0]?.type === "module";
}

function findVersion(analysis: Analysis, name: string): string | undefined {
  const declared = manifestsAbove(analysis)
    .map(({ dependencies, devDependencies }) => dependencies?.[name] ?? devDependencies?.[name])
    .find(Boolean);
  const installed = manifestsAbove(analysis, `node_modules/${name}`)[0]?.version;
  return /\d+(\.\d+)*/.exec(installed ?? declared ?? "")?.[0];
}

/** Whether the project's release of a package, installed or else declared, is `least` or later, if known. */
export function hasRelease(analysis: Analysis, name: string, least: string): boolean | undefined {
  const version = analysis.project.once(findVersion, name, undefined, undefined, () =>
    findVersion(analysis, name),
  );
  return version === undefined ? undefined : version.localeCompare(least, "en", { numeric: true }) >= 0;
}
