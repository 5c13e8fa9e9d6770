import fs from "node:fs";
import path, { type PlatformPath } from "node:path";
import { isSourceFile } from "../../eslint-plugin/standalone/index.js";

/** The folders that Docker images, Lambda and Cloud Functions usually keep a project in. */
const DEPLOY_FOLDERS = ["app", "task", "workspace"];

export interface FoundFile {
  file: string;
  /**
   * `path`: the log names this very file. `tail`: the logged path ends as this one does, so it is a copy from
   * elsewhere. `name`: only the last part agrees, which any `index.js` would.
   */
  by: "path" | "tail" | "name";
}

export interface Disk {
  path: PlatformPath;
  isFile(file: string): boolean;
  realPath(folder: string): string;
}

function isFile(file: string): boolean {
  try {
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function realPath(folder: string): string {
  try {
    return fs.realpathSync(folder);
  } catch {
    return folder;
  }
}

/** As the editor spells a path, which has a Windows drive in lower case. */
function editorPath(file: string, { path }: Disk): string {
  return path.normalize(file).replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
}

function findByTail(logged: string, roots: readonly string[], disk: Disk): FoundFile | undefined {
  const parts = logged.split(/[\\/]+/).filter((part) => part && part !== "." && part !== "..");
  for (let index = 0; index < parts.length; index++) {
    const fileIn = (root: string): string => disk.path.join(root, ...parts.slice(index));
    const above = parts[index - 1];
    const holders = roots.filter((root) => disk.isFile(fileIn(root)));
    if (!holders.length) continue;
    const namesakes = holders.filter((root) => disk.path.basename(root) === above);
    const [root, rival] = namesakes.length ? namesakes : holders;
    if (rival) return undefined;
    const isProjectRoot = !above || namesakes.length > 0 || DEPLOY_FOLDERS.includes(above);
    return {
      file: editorPath(fileIn(root!), disk),
      by: isProjectRoot || index < parts.length - 1 ? "tail" : "name",
    };
  }
  return undefined;
}

/** Node logs real paths, and a workspace folder may be open through a link. */
function asInWorkspace(
  logged: string,
  roots: readonly string[],
  { path, realPath }: Disk,
): string | undefined {
  if (!path.isAbsolute(logged)) return undefined;
  for (const root of roots) {
    for (const folder of [root, realPath(root)]) {
      const relative = path.relative(folder, logged);
      if (relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative))
        return path.join(root, relative);
    }
  }
  return undefined;
}

/** The source file here that a path in a log means. */
export function findFile(
  logged: string,
  roots: readonly string[],
  disk: Disk = { path, isFile, realPath },
): FoundFile | undefined {
  if (!isSourceFile(logged)) return undefined;
  const inWorkspace = asInWorkspace(logged, roots, disk);
  // If it was here and has been deleted, another file with the same tail is not it.
  if (inWorkspace)
    return disk.isFile(inWorkspace) ? { file: editorPath(inWorkspace, disk), by: "path" } : undefined;
  // On Windows, merely looking at `\\host\share` would connect to that host.
  const isOnDisk = disk.path.isAbsolute(logged) && !/^[\\/]{2}/.test(logged) && disk.isFile(logged);
  return isOnDisk ? { file: editorPath(logged, disk), by: "path" } : findByTail(logged, roots, disk);
}
