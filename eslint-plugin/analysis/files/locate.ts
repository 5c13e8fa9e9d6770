import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import resolver from "enhanced-resolve";
import type { TsConfigResult } from "get-tsconfig";
import { type Aliases, aliasesIn, type ConfigCache, configFor } from "./aliases.js";
import { isSourceFile } from "./file-types.js";
import { foldersAbove } from "./manifests.js";
import { isInside } from "./paths.js";
import { isPlanned } from "./snapshot.js";

const A_FILE = { isFile: () => true, isDirectory: () => false };

const RESOLUTION = {
  extensions: [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"],
  extensionAlias: {
    ".js": [".ts", ".tsx", ".js"],
    ".jsx": [".tsx", ".jsx"],
    ".mjs": [".mts", ".mjs"],
    ".cjs": [".cts", ".cjs"],
  },
  conditionNames: ["source", "import", "require", "node"],
  // The library's own file system caches for seconds, which would hide a file that has just been saved.
  fileSystem: {
    ...fs,
    statSync: (file: string, options?: object) => (isPlanned(file) ? A_FILE : fs.statSync(file, options)),
  } as unknown as resolver.FileSystem,
};
const resolvePath = resolver.create.sync({
  ...RESOLUTION,
  descriptionFiles: [],
  exportsFields: [],
  importsFields: [],
  symlinks: false,
});
const resolvePackage = resolver.create.sync(RESOLUTION);

/** Reading configs and searching node_modules is slow and the answers rarely change, so they last a while. */
const MEMORY_MS = 30_000;
let memory = {
  forgetAt: 0,
  packages: new Map<string, string | undefined>(),
  aliases: new Map<string, Aliases>(),
  configs: new Map() as ConfigCache,
};

function attemptResolve(resolve: typeof resolvePath, folder: string, request: string): string | undefined {
  try {
    const file = resolve(folder, request);
    if (!file || !isSourceFile(file) || file.split(path.sep).includes("node_modules")) return undefined;
    // Built code is large, and no more the project's source than a package is.
    return path.relative(folder, file).split(path.sep).includes("dist") ? undefined : file;
  } catch {
    return undefined;
  }
}

/** A package is found by its real path, and the project may be open through a link. */
function asSeenFrom(folder: string, file: string): string {
  for (const above of [folder, ...foldersAbove(folder)].filter((up) => fs.existsSync(up))) {
    const real = fs.realpathSync(above);
    if (isInside(real, file)) return path.join(above, path.relative(real, file));
  }
  return file;
}

/** A workspace package, or an entry of `imports` in package.json. */
function linkedPackage(folder: string, specifier: string): string | undefined {
  const key = `${folder} ${specifier}`;
  if (!memory.packages.has(key)) {
    const file = attemptResolve(resolvePackage, folder, specifier);
    memory.packages.set(key, file && asSeenFrom(folder, file));
  }
  return memory.packages.get(key);
}

export function compilerOptionsFor(file: string): NonNullable<TsConfigResult["config"]["compilerOptions"]> {
  return configFor(path.dirname(file), memory.configs)?.config.compilerOptions ?? {};
}

/** The project's own source file that a specifier names in `importer`. Packages are never found. */
export function locate(specifier: string, importer: string): string | undefined {
  if (isBuiltin(specifier) || !path.isAbsolute(importer)) return undefined;
  const folder = path.dirname(importer);
  if (specifier.startsWith(".")) return attemptResolve(resolvePath, folder, specifier);
  if (Date.now() > memory.forgetAt)
    memory = {
      forgetAt: Date.now() + MEMORY_MS,
      packages: new Map(),
      aliases: new Map(),
      configs: new Map(),
    };
  if (!memory.aliases.has(folder)) memory.aliases.set(folder, aliasesIn(folder, memory.configs));
  const aliases = memory.aliases.get(folder)!(specifier);
  return (
    aliases.map((alias) => attemptResolve(resolvePath, folder, alias)).find(Boolean) ??
    linkedPackage(folder, specifier)
  );
}
