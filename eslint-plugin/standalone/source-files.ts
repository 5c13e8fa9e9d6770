import fs from "node:fs";
import path from "node:path";
import { globby } from "globby";
import ignore from "ignore";
import { foldersAbove } from "../analysis/files/manifests.js";

const SOURCES = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro}";
const IGNORE_FILES = [".gitignore", ".ignore", ".eslintignore"];
const NEVER_SOURCE = [
  "**/node_modules/**",
  "**/.{git,cache,yarn,venv,next,nuxt,output,svelte-kit,astro,turbo,vercel,netlify,wrangler}/**",
  "**/.pnp.*",
  "**/*.d.{ts,mts,cts}",
  "**/*.min.js",
];

/** The folders above `folder` that are in its project: up to its repository's root, or else up to `cwd`. */
export function projectFoldersAbove(folder: string, cwd: string = folder): string[] {
  const folders = [folder, ...foldersAbove(folder)];
  const root = folders.find((up) => fs.existsSync(path.join(up, ".git"))) ?? cwd;
  return folders.slice(1, folders.indexOf(root) + 1);
}

/** What the ignore files in `above` exclude. If that is all of `folder`, which was asked for, they do not count. */
function exclusionBy(above: string, folder: string): (file: string) => boolean {
  const rules = ignore({ ignorecase: false });
  for (const file of IGNORE_FILES.map((name) => path.join(above, name)))
    if (fs.statSync(file, { throwIfNoEntry: false })?.isFile())
      rules.add(new TextDecoder().decode(fs.readFileSync(file)));
  const applies = !rules.ignores(`${path.relative(above, folder)}/`);
  return (file) => applies && rules.ignores(path.relative(above, file));
}

/** A folder's source files, leaving out what its project's .gitignore, .ignore and .eslintignore files exclude. */
export async function sourceFiles({
  folder,
  cwd,
  exclude = [],
}: {
  folder: string;
  cwd?: string;
  exclude?: string[];
}): Promise<string[]> {
  const names = await globby(SOURCES, {
    cwd: folder,
    dot: true,
    followSymbolicLinks: false,
    suppressErrors: true,
    ignore: [...NEVER_SOURCE, ...exclude],
    ignoreFiles: IGNORE_FILES.map((name) => `**/${name}`),
  });
  const exclusions = projectFoldersAbove(folder, cwd).map((above) => exclusionBy(above, folder));
  return names
    .map((name) => path.join(folder, name))
    .filter((file) => !exclusions.some((excludes) => excludes(file)))
    .sort();
}
