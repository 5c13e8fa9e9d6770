import path from "node:path";

// The plugin has the first two of these too, but to import them would make `report` load the parser.

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** With forward slashes, which every reader of our output takes. */
export function relativePath(folder: string, file: string): string {
  return path.relative(folder, file).split(path.sep).join("/");
}

/** From the current folder, if the file is in it. */
export function shortPath(file: string): string {
  return path.isAbsolute(file) && isInside(process.cwd(), file) ? relativePath(process.cwd(), file) : file;
}

/** Where paths start for a code host: at the repository in GitHub Actions, and else at the current folder. */
export function checkoutFolder(): string {
  return process.env.GITHUB_WORKSPACE || process.cwd();
}
