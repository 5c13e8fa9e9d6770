// Which package gets the runtime, given the folders that are open in the editor.
import path from "node:path";
import {
  type InstallPlan,
  packageFolderOf,
  planInstall,
  projectFoldersAbove,
} from "../../eslint-plugin/standalone/index.js";

export interface Target extends InstallPlan {
  /** What messages call the package. The editor merges equal messages, so no two packages share a label. */
  label: string;
  /** The package's folder has to be opened before anything is installed in it. */
  isOutside: boolean;
}

/** The outermost of the open folders that is `place` or holds it. */
export function openFolderOf(
  place: string,
  openFolders: string[],
  paths: path.PlatformPath = path,
): string | undefined {
  const holding = openFolders.filter((folder) => {
    const relative = paths.relative(folder, place);
    return relative.split(paths.sep)[0] !== ".." && !paths.isAbsolute(relative);
  });
  return holding.sort((a, b) => a.length - b.length)[0];
}

/** The path from the open folder's name down, such as `shop/packages/api`. Failing that, the whole path. */
export function labelFor(root: string, openFolders: string[], paths: path.PlatformPath = path): string {
  const folder = openFolderOf(root, openFolders, paths);
  if (!folder) return root;
  const namesakes = openFolders.filter((other) => paths.basename(other) === paths.basename(folder));
  if (namesakes.length > 1) return root;
  return paths.relative(paths.dirname(folder), root).replaceAll(paths.sep, "/") || root;
}

export function targetOf(file: string, openFolders: string[]): Target {
  const folder = openFolderOf(file, openFolders);
  // A package.json above the open folder is the file's own only if one repository holds both.
  const limit = folder && (projectFoldersAbove(folder).at(-1) ?? folder);
  const plan = planInstall(file, folder ?? path.dirname(file), limit);
  const isAboveFolder = folder !== undefined && openFolderOf(plan.root, openFolders) === undefined;
  return {
    ...plan,
    label: labelFor(plan.root, openFolders),
    // In a window with no folder, the editor refuses a task that starts anywhere but in the home folder.
    isOutside: isAboveFolder || openFolders.length === 0,
  };
}

/** One of `files` for each package that has any, by the package's label. */
export function packagesOf(files: string[], openFolders: string[]): Map<string, string> {
  const labelOf = (file: string): string => {
    try {
      return targetOf(file, openFolders).label;
    } catch {
      // Its manifest is broken, which an install says if it comes to that.
      return labelFor(packageFolderOf(file) ?? path.dirname(file), openFolders);
    }
  };
  const oneForEachFolder = new Map(files.map((file) => [path.dirname(file), file]));
  return new Map([...oneForEachFolder.values()].map((file) => [labelOf(file), file]));
}
