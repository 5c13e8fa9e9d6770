import fs from "node:fs";
import path from "node:path";
import { type Loose, parseJson } from "../../../runtime/shape.js";
import type { Project } from "../project.js";
import { fromDisk } from "./snapshot.js";

/** The folders that hold a file, nearest first. */
export function foldersAbove(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...foldersAbove(parent)];
}

/** A folder's `package.json`. A broken one says nothing. */
export function manifestIn(folder: string): Loose | undefined {
  const file = path.join(folder, "package.json");
  return fromDisk(`manifest ${file}`, () =>
    fs.existsSync(file)
      ? (parseJson(new TextDecoder().decode(fs.readFileSync(file))) as Loose | undefined)
      : undefined,
  );
}

/** The manifests in or below the folders above a file. */
function manifestsAbove(file: string, below = ""): Loose[] {
  return foldersAbove(file).flatMap((folder) => manifestIn(path.join(folder, below)) ?? []);
}

export function isInModulePackage(file: string): boolean {
  return foldersAbove(file).map(manifestIn).find(Boolean)?.type === "module";
}

export function dependenciesOf(file: string): string[] {
  return manifestsAbove(file).flatMap((manifest) =>
    Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }),
  );
}

/** The release of a package that `file` gets: installed, or else declared. */
export function findVersion(file: string, name: string): string | undefined {
  const declared = manifestsAbove(file)
    .map(({ dependencies, devDependencies }) => dependencies?.[name] ?? devDependencies?.[name])
    .find(Boolean);
  const installed = manifestsAbove(file, `node_modules/${name}`)[0]?.version;
  return /(?<![\w#/])\d+(\.\d+)*/.exec(installed ?? declared ?? "")?.[0];
}

/** Whether the project's release of a package, installed or else declared, is `least` or later, if known. */
export function hasRelease(project: Project, name: string, least: string): boolean | undefined {
  const version = project.once(findVersion, name, undefined, undefined, () =>
    findVersion(project.absolutePath, name),
  );
  return version === undefined ? undefined : version.localeCompare(least, "en", { numeric: true }) >= 0;
}
