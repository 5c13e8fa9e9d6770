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
}

function isFile(file: string): boolean {
  try {
    return fs.statSync(file).isFile();
  } catch {
    return false;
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

/** The source file here that a path in a log means. */
export function findFile(
  logged: string,
  roots: readonly string[],
  disk: Disk = { path, isFile },
): FoundFile | undefined {
  if (!isSourceFile(logged)) return undefined;
  // On Windows, merely looking at `\\host\share` would connect to that host.
  const isShare = /^[\\/]{2}/.test(logged);
  const isInWorkspace = roots.some((root) => {
    const relative = disk.path.relative(root, logged);
    return disk.path.isAbsolute(logged) && !relative.startsWith("..") && !disk.path.isAbsolute(relative);
  });
  if ((isInWorkspace || (disk.path.isAbsolute(logged) && !isShare)) && disk.isFile(logged))
    return { file: editorPath(logged, disk), by: "path" };
  // It was here and has been deleted. Another file with the same tail is not it.
  return isInWorkspace ? undefined : findByTail(logged, roots, disk);
}
