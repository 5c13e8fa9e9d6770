import path from "node:path";
import { compilerOptionsFor, locate } from "../analysis/files/locate.js";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { relativePath } from "../analysis/files/paths.js";
import { sourceFilesAround } from "../analysis/files/search.js";
import { fromDisk, textOf } from "../analysis/files/snapshot.js";
import type { Analysis } from "../analysis/index.js";
import { packageFolderOf } from "./policy-file.js";

// How a file names another in an import: in the way that its own imports do.

const LOCAL_IMPORT =
  /^import (?!type )[^"']*["']((?:\.|[@~]\/)(?![^"']*\.(json|s?css|svg|png|vue|svelte|astro)["'])[^"']*)/m;
const ENDING = /\.[cm]?([jt]s)x?$/;
const MAX_NEIGHBOURS = 20;

/** Whether a comment or one of the package's scripts has Node itself run the file, which needs real endings. */
function isRunByNode(file: string, text: string): boolean {
  const scripts = Object.values<string>(foldersAbove(file).map(manifestIn).find(Boolean)?.scripts ?? {});
  const commands = [text, ...scripts].join("\n").match(/\bnode( -\S+)* \S+\.m?ts\b/g) ?? [];
  return commands.some(
    (command) => command.endsWith(path.basename(file)) && !/tsx|ts-node|swc/.test(command),
  );
}

/** Absent if no import of a TypeScript file would both load and compile. */
function endingForTypeScript(file: string, text: string, cwd: string): string | undefined {
  const endingIn = (source: string | undefined): string | undefined => {
    const specifier = LOCAL_IMPORT.exec(source ?? "")?.[1];
    return specifier && (ENDING.exec(specifier)?.[1]?.replace(/^/, ".") ?? "");
  };
  const own = endingIn(text);
  if (own !== undefined) return own;
  const distance = (other: string): number => path.relative(path.dirname(file), other).split(path.sep).length;
  const neighbours = fromDisk(`neighbours ${JSON.stringify([path.dirname(file), cwd])}`, () =>
    sourceFilesAround(file, cwd)
      .filter((other) => /\.m?tsx?$/.test(other))
      .toSorted((a, b) => distance(a) - distance(b))
      .slice(0, MAX_NEIGHBOURS)
      .filter((other) => packageFolderOf(other) === packageFolderOf(file)),
  );
  const usual = neighbours
    // A script in another folder may be run by Node, and so have endings that the app's compiler refuses.
    .map((other) =>
      endingIn(textOf(other)) === ".ts" && distance(other) > 1 ? undefined : endingIn(textOf(other)),
    )
    .find((one) => one !== undefined);
  const { module, allowImportingTsExtensions } = compilerOptionsFor(file);
  if (isRunByNode(file, text))
    return usual === ".ts" || allowImportingTsExtensions || !module ? ".ts" : undefined;
  const needsEnding = /^node(1|2|next)/i.test(module ?? "");
  return usual || (needsEnding && usual === undefined ? (allowImportingTsExtensions ? ".ts" : ".js") : "");
}

/** `target` by way of an alias such as `@/` that the file uses, if that leads to it. */
function aliased({ project }: Analysis, target: string, ending: string): string | undefined {
  const parts = target.replace(ENDING, ending).split(path.sep);
  return project.file.statements
    .flatMap(
      (node) => (node.type === "ImportDeclaration" && /^[@~#$]\/|^\$lib\//.exec(node.source.value)) || [],
    )
    .slice(0, 1)
    .flatMap((prefix) => [1, 2, 3].map((count) => prefix + parts.slice(-count).join("/")))
    .find((specifier) => locate(specifier, project.absolutePath) === target);
}

/** `from` as the linted file has to spell it. Absent if it cannot import that file, or is that file. */
export function specifierFor(analysis: Analysis, from: string): string | undefined {
  if (!from.startsWith(".") && !path.isAbsolute(from)) return from;
  const { cwd, absolutePath: file } = analysis.project;
  const target = path.resolve(cwd, from);
  const ending = /\.tsx?$/.test(from)
    ? endingForTypeScript(file, analysis.sourceCode.text, cwd)
    : (ENDING.exec(from)?.[0] ?? "");
  if (ending === undefined || target.replace(ENDING, "") === file.replace(ENDING, "")) return undefined;
  const relative = relativePath(path.dirname(file), target).replace(ENDING, ending);
  return relative.startsWith("../") ? (aliased(analysis, target, ending) ?? relative) : `./${relative}`;
}

/** Whether the file that `specifier` names imports the linted one, itself or by way of others. */
export function importsBack({ project: { absolutePath } }: Analysis, specifier: string): boolean {
  const loaded = new Set([locate(specifier, absolutePath)]);
  for (const file of loaded)
    for (const [, name] of (file && textOf(file)?.matchAll(/(?:from |import |require\()["']([^"']+)/g)) || [])
      loaded.add(locate(name!, file!));
  return loaded.has(absolutePath);
}
