import { globby } from "globby";

const SOURCES = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro}";
const NEVER_SOURCE = ["**/node_modules/**", "**/*.d.{ts,mts,cts}", "**/*.min.js"];

/** A project's source files, leaving out what its .gitignore, .ignore and .eslintignore files exclude. */
export async function sourceFiles({
  folder,
  exclude = [],
}: {
  folder: string;
  exclude?: string[];
}): Promise<string[]> {
  const files = await globby(SOURCES, {
    cwd: folder,
    absolute: true,
    followSymbolicLinks: false,
    suppressErrors: true,
    ignore: [...NEVER_SOURCE, ...exclude],
    ignoreFiles: "**/.{gitignore,ignore,eslintignore}",
  });
  return files.sort();
}
