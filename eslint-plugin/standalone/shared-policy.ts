import fs from "node:fs";
import path from "node:path";
import { addTo } from "../analysis/ast.js";
import { manifestIn } from "../analysis/files/manifests.js";
import { textOf } from "../analysis/files/snapshot.js";
import type { Offer } from "../fixes/edit.js";
import {
  canShare,
  findPolicyFile,
  formatOf,
  type ModuleFormat,
  FALLBACK_HINT,
  POLICY_ENDINGS,
  POLICY_EXPORT,
  POLICY_FILE,
  policyRootOf,
  SIDE_FOLDERS,
  SOURCE_FOLDERS,
} from "../fixes/policy-file.js";
import { PACKAGE } from "../settings.js";
import type { Change, LintRequest } from "./requests.js";

export interface SourceText {
  file: string;
  text: string;
}

/** A policy file to create, and the files that are to import it. */
export interface SharedPolicy extends SourceText {
  users: string[];
}

/** Frameworks turn each file in these folders into a route. */
const ROUTE_FOLDERS = ["app", "pages", "api", "routes", "functions"];
const COMMENT = [
  "// One policy for the package, so that all its calls learn of an outage or a rate limit together.",
  ...FALLBACK_HINT,
].join("\n");

/** The files in which an offer for `request` would declare a policy, for want of a shared one. */
export function declaringFiles(
  { file, text, cwd }: LintRequest,
  offer: Offer,
): (SourceText & { cwd: string })[] {
  return [{ ...offer, file, text }, ...(offer.elsewhere ?? [])]
    .filter(({ declaresPolicy }) => declaresPolicy)
    .map(({ file, text }) => ({ file, text, cwd }));
}

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/** A source folder if any user is in one, else the one folder that holds the app's, else the package's own. */
function folderFor(root: string, users: SourceText[]): string {
  const tops = new Set(users.map(({ file }) => path.relative(root, path.dirname(file)).split(path.sep)[0]!));
  const ofApp = [...tops].filter((top) => !SIDE_FOLDERS.includes(top));
  const [only, other] = ofApp.length ? ofApp : tops;
  const isRoutes = ROUTE_FOLDERS.includes(only!);
  const besideRoutes = isRoutes && fs.existsSync(path.join(root, "lib")) ? "lib" : "";
  const fallback = other === undefined && !isRoutes ? only! : besideRoutes;
  return path.join(root, SOURCE_FOLDERS.find((name) => tops.has(name)) ?? fallback);
}

function endingFor(root: string, format: ModuleFormat, users: SourceText[]): string {
  const isModulePackage = manifestIn(root)?.type === "module";
  if (format === "cjs") return isModulePackage ? ".cjs" : ".js";
  if (format === "ts") return ".ts";
  return users.some(({ file }) => file.endsWith(".mjs")) ? ".mjs" : ".js";
}

/** Files of another module format than most could not import it, and keep a policy of their own. */
function policyForPackage(root: string, files: SourceText[]): SharedPolicy[] {
  const formats = [...groupBy(files, ({ file, text }) => formatOf(file, text))];
  const [format, users] = formats.reduce((most, group) => (group[1].length > most[1].length ? group : most));
  const file = path.join(folderFor(root, users), POLICY_FILE + endingFor(root, format, users));
  const text =
    format === "cjs"
      ? `const { policy } = require("${PACKAGE}");\n\n${COMMENT}\nexports.${POLICY_EXPORT} = policy();\n`
      : `import { policy } from "${PACKAGE}";\n\n${COMMENT}\nexport const ${POLICY_EXPORT} = policy();\n`;
  const newline = users.every((user) => user.text.includes("\r\n")) ? "\r\n" : "\n";
  const [, quote = '"', semicolon = ";"] =
    /(?:from |require\()(["'])[^"']+\1\)?(;?)/.exec(users[0]!.text) ?? [];
  const styled = text.replaceAll('"', quote).replaceAll(";\n", `${semicolon}\n`).replaceAll("\n", newline);
  // An import of one of two files that differ only in their ending may lead to the other.
  const isTaken = POLICY_ENDINGS.some((ending) => textOf(file.replace(/\.\w+$/, ending)) !== undefined);
  return isTaken ? [] : [{ file, text: styled, users: users.map((user) => user.file) }];
}

/** One policy file for each package that has any of `files`. `cwd` is a file's workspace folder. */
export function sharedPoliciesFor(files: (SourceText & { cwd: string })[]): SharedPolicy[] {
  const distinct = [...new Map(files.map((one) => [one.file, one])).values()];
  return [
    ...groupBy(
      distinct.filter(({ file }) => canShare(file)),
      ({ file, cwd }) => policyRootOf(file, cwd),
    ),
  ].flatMap(([root, inPackage]) => policyForPackage(root, inPackage));
}

/** Whether a change has brought in a policy, and neither the file nor its package's policy names a fallback. */
export function lacksFallback({ file, cwd, text, before = "" }: Change): boolean {
  const uses = (code: string): number =>
    code.split(/\b(?:protectedFetch|policyMiddleware|llm\.run)\(/).length;
  const shared = textOf(findPolicyFile(file, formatOf(file, text), cwd) ?? file);
  return uses(text) > uses(before) && !/^[^/\n]*\bfallbackModels\b/m.test(`${text}\n${shared}`);
}
