import fs from "node:fs";
import path from "node:path";
import { isSourceFile } from "./file-types.js";
import { foldersAbove, manifestIn } from "./manifests.js";
import { entriesOf } from "./paths.js";
import { fromDisk } from "./snapshot.js";

const MAX_LISTED_FILES = 20_000;
const NOT_APP_CODE = /\.(d|test|spec|min)\.\w+$/;
const NOT_THE_APP = /^(\..*|node_modules|dist|build|out|coverage|tests?|__tests__|e2e)$/;

function isWorkspace(folder: string): boolean {
  return fs.existsSync(path.join(folder, "pnpm-workspace.yaml")) || Boolean(manifestIn(folder)?.workspaces);
}

/** The folder of the workspace that a file is in, else of its package, else `cwd` if that holds it. */
function rootOf(file: string, cwd: string): string | undefined {
  const folders = foldersAbove(file);
  return (
    folders.find(isWorkspace) ??
    folders.find(manifestIn) ??
    folders.find((folder) => folder === path.resolve(cwd))
  );
}

/** `admitted` are folders that are listed although their names say that they are not the app's. */
function listFiles(root: string, admitted: string[]): string[] {
  const folders = [root];
  const files: string[] = [];
  for (const folder of folders) {
    for (const entry of entriesOf(folder) ?? []) {
      const found = path.join(folder, entry.name);
      if (entry.isDirectory() && (!NOT_THE_APP.test(entry.name) || admitted.includes(found)))
        folders.push(found);
      else if (entry.isFile() && isSourceFile(entry.name) && !NOT_APP_CODE.test(entry.name))
        files.push(found);
    }
    if (files.length + folders.length > MAX_LISTED_FILES) break;
  }
  return files;
}

/** The source files of the project that `file` belongs to, leaving out tests and what is built or installed. */
export function sourceFilesAround(file: string, cwd: string): string[] {
  const root = rootOf(file, cwd);
  const admitted = foldersAbove(file).filter((folder) => NOT_THE_APP.test(path.basename(folder)));
  return root ? fromDisk(JSON.stringify(["files", root, admitted]), () => listFiles(root, admitted)) : [];
}
