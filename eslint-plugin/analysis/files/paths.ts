import fs from "node:fs";
import path from "node:path";

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** With forward slashes on every platform, as imports, globs and git have them. */
export function relativePath(folder: string, file: string): string {
  return path.relative(folder, file).split(path.sep).join("/");
}

/** Absent if the folder is gone, or may not be read. */
export function entriesOf(folder: string): fs.Dirent[] | undefined {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

/** What an import calls a file: its name with no ending or, for an index, that of its folder. */
export function importNameOf(place: string): string {
  const { dir, name } = path.parse(place);
  return name === "index" ? path.basename(dir) : name;
}
