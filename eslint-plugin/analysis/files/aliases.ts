import fs from "node:fs";
import path from "node:path";
import { createPathsMatcher, getTsconfig, parseTsconfig, type TsConfigResult } from "get-tsconfig";
import { foldersAbove, manifestIn } from "./manifests.js";

/** Gives the paths that a specifier such as `@/client` may stand for. */
export type Aliases = (specifier: string) => string[];

/** What `get-tsconfig` has read from the disk. */
export type ConfigCache = NonNullable<Parameters<typeof parseTsconfig>[1]>;

export function configFor(folder: string, cache: ConfigCache): TsConfigResult | null {
  try {
    return getTsconfig(folder, "tsconfig.json", cache) ?? getTsconfig(folder, "jsconfig.json", cache);
  } catch {
    // Such as a config that extends a package that is not installed.
    return null;
  }
}

/** Vue's and Vite's templates leave `tsconfig.json` empty, and put the app's `paths` in one that it refers to. */
function referencedBy({ path: file, config }: TsConfigResult, cache: ConfigCache): TsConfigResult[] {
  if (config.files?.length !== 0) return [];
  return (config.references ?? [])
    .map((reference) => path.resolve(path.dirname(file), reference.path))
    .filter((found) => found.endsWith(".json") && fs.existsSync(found))
    .map((found) => ({ path: found, config: parseTsconfig(found, cache) }));
}

function configuredAliases(folder: string, cache: ConfigCache): Aliases[] {
  const config = configFor(folder, cache);
  try {
    const configs = config ? [config, ...referencedBy(config, cache)] : [];
    return configs.flatMap((each) => createPathsMatcher(each) ?? []);
  } catch {
    // Its `paths` are not valid.
    return [];
  }
}

/** SvelteKit declares `$lib` in a generated config, which a fresh checkout lacks. */
function svelteKitAliases(folder: string): Aliases {
  return (specifier) => {
    if (!/^\$lib(\/|$)/.test(specifier)) return [];
    const root = [folder, ...foldersAbove(folder)].find(manifestIn);
    return root ? [path.join(root, "src", specifier.slice(1))] : [];
  };
}

export function aliasesIn(folder: string, cache: ConfigCache): Aliases {
  const all = [...configuredAliases(folder, cache), svelteKitAliases(folder)];
  return (specifier) => all.flatMap((aliases) => aliases(specifier));
}
