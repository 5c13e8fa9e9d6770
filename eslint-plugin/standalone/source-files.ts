import fs from "node:fs";
import path from "node:path";
import ignore, { type Ignore } from "ignore";
import picomatch from "picomatch";
import { isSourceFile } from "../analysis/files/file-types.js";
import { foldersAbove } from "../analysis/files/manifests.js";
import { entriesOf } from "../analysis/files/search.js";

const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore", ".eslintignore"];
const NEVER_SOURCE = [
  "**/node_modules",
  "**/.{git,cache,yarn,venv,next,nuxt,output,svelte-kit,astro,turbo,vercel,netlify,wrangler}",
  "**/.pnp.*",
  "**/*.d.{ts,mts,cts}",
  "**/*.min.js",
];

/** What one folder's ignore files say. */
interface Layer {
  folder: string;
  rules: Ignore;
}

/** The folders above `folder` that are in its project: up to its repository's root, or else up to `cwd`. */
export function projectFoldersAbove(folder: string, cwd: string = folder): string[] {
  const folders = [folder, ...foldersAbove(folder)];
  const root = folders.find((up) => fs.existsSync(path.join(up, ".git"))) ?? cwd;
  return folders.slice(1, folders.indexOf(root) + 1);
}

function layerIn(folder: string): Layer[] {
  const texts = IGNORE_FILES.map((name) => path.join(folder, name))
    .filter((file) => fs.existsSync(file) && fs.statSync(file).isFile())
    .map((file) => new TextDecoder().decode(fs.readFileSync(file)));
  return texts.length ? [{ folder, rules: ignore({ ignorecase: false }).add(texts.join("\n")) }] : [];
}

/** As in git, the nearest layer that has a rule for it decides. */
function isIgnored(layers: Layer[], place: string, isFolder: boolean): boolean {
  const verdicts = layers.map(({ folder, rules }) =>
    rules.test(path.relative(folder, place) + (isFolder ? "/" : "")),
  );
  return verdicts.find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** A layer that ignores the whole of a folder that is read anyway has no more say in it. */
function layersFor(folder: string, above: Layer[]): Layer[] {
  return [...layerIn(folder), ...above.filter((layer) => !isIgnored([layer], folder, true))];
}

/** A folder's source files, leaving out what its project's ignore files and the `exclude` globs list. */
export function sourceFiles({
  folder,
  cwd,
  exclude = [],
}: {
  folder: string;
  cwd?: string;
  exclude?: string[];
}): string[] {
  const isExcluded = picomatch([...NEVER_SOURCE, ...exclude], { dot: true });
  const filesIn = (current: string, above: Layer[]): string[] => {
    const layers = layersFor(current, above);
    return entriesOf(current).flatMap((entry) => {
      const place = path.join(current, entry.name);
      const isFolder = entry.isDirectory();
      if (!isFolder && !(entry.isFile() && isSourceFile(entry.name))) return [];
      if (isExcluded(path.relative(folder, place)) || isIgnored(layers, place, isFolder)) return [];
      return isFolder ? filesIn(place, layers) : place;
    });
  };
  return filesIn(folder, projectFoldersAbove(folder, cwd).flatMap(layerIn)).sort();
}
