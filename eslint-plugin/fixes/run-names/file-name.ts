import path from "node:path";

/** Folders that a whole app is in. */
const HOLDS_ALL = /^(src|app|pages|routes)$/;
/** Files that frameworks name for their role, so that only the folder tells them apart. */
const NAMED_BY_FOLDER = /^(index|main|handler|route|page|\+.*)$/;
/** Such as Next.js's `(shop)`, which is no part of the address. */
const ROUTE_GROUP = /^\(.*\)$/;

/** `api/chat` for `app/api/chat/route.ts` in `root`. It is the same on every machine. */
export function nameOfFile(root: string, file: string, paths: path.PlatformPath = path): string {
  const { dir, name } = paths.parse(paths.relative(root, file));
  // ESLint calls a text with no file `<input>`.
  const stem = name.replace(/^<(.+)>$/, "$1");
  const all = dir.split(paths.sep);
  const isInProject = !paths.isAbsolute(dir) && all[0] !== ".." && root !== paths.parse(root).root;
  const folders = isInProject ? all.filter((folder) => folder && !ROUTE_GROUP.test(folder)) : [];
  while (HOLDS_ALL.test(folders[0] ?? "")) folders.shift();
  return (folders.length && NAMED_BY_FOLDER.test(stem) ? folders : [...folders, stem]).join("/");
}
