import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { isSourceFile } from "../analysis/files/file-types.js";
import { foldersAbove } from "../analysis/files/manifests.js";
import { entriesOf, relativePath } from "../analysis/files/paths.js";
import { ignoresAllOf, inside, isIgnored, type Layer, layersIn } from "./ignore-files.js";

const NEVER_SOURCE = [
  "**/node_modules",
  "**/.{git,cache,yarn,venv,next,nuxt,output,svelte-kit,astro,turbo,vercel,netlify,wrangler}",
  "**/.pnp.*",
  "**/*.d.{ts,mts,cts}",
  "**/*.min.js",
];

const isInNeverSource = picomatch(
  NEVER_SOURCE.map((glob) => `${glob}/**`),
  { dot: true },
);

/** For a path from a project's folder. */
export function isNeverSource(place: string): boolean {
  return isInNeverSource(place.replaceAll(path.sep, "/"));
}

/** The folders above `folder` that are in its project: up to its repository's root, or else up to `cwd`. */
export function projectFoldersAbove(folder: string, cwd: string = folder): string[] {
  const folders = [folder, ...foldersAbove(folder)];
  const root = folders.find((up) => fs.existsSync(path.join(up, ".git"))) ?? cwd;
  return folders.slice(1, folders.indexOf(root) + 1);
}

/** Whether a place matches any of some globs that start at `folder`. */
export function matcherFor(folder: string, globs: string[]): (place: string) => boolean {
  const relative = (place: string): string => relativePath(folder, path.resolve(folder, place));
  const matches = picomatch(globs.map(relative).filter(Boolean), { dot: true, nonegate: true });
  return (place) => matches(relative(place));
}

/**
 * A folder's source files, leaving out what its project's ignore files and the `exclude` globs list.
 * A folder that may not be read is listed itself, so that the attempt to read it says why.
 */
export function sourceFiles({
  folder,
  cwd,
  exclude = [],
}: {
  folder: string;
  cwd?: string;
  exclude?: string[];
}): string[] {
  const isExcluded = matcherFor(folder, [...NEVER_SOURCE, ...exclude]);
  const filesIn = (current: string, above: Layer[]): string[] => {
    const entries = entriesOf(current);
    if (!entries) return [current];
    const layers = [...layersIn(current), ...above.map((layer) => inside(current, layer))];
    return entries.flatMap((entry) => {
      const place = path.join(current, entry.name);
      const isFolder = entry.isDirectory();
      if (!isFolder && !(entry.isFile() && isSourceFile(entry.name))) return [];
      if (isExcluded(place) || isIgnored(layers, place, isFolder)) return [];
      return isFolder ? filesIn(place, layers) : place;
    });
  };
  // The folder was asked for, so a layer that would leave nothing of it does not count.
  const above = projectFoldersAbove(folder, cwd)
    .flatMap(layersIn)
    .filter((layer) => !ignoresAllOf(folder, layer));
  return filesIn(folder, above).sort();
}
