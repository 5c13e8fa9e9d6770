// The changes to a package.json that are not left to the package manager.
import fs from "node:fs";
import path from "node:path";
import { foldersAbove, manifestIn, PACKAGE } from "../../eslint-plugin/standalone/index.js";

/** Without a manifest in `root`, a package manager would install into the nearest one above. */
export function ensureManifest(root: string): void {
  const file = path.join(root, "package.json");
  if (fs.existsSync(file)) return;
  // The new manifest hides the one above from Node, which must go on loading .js files in the same format.
  const type: unknown = foldersAbove(root).map(manifestIn).find(Boolean)?.type;
  fs.writeFileSync(file, `${JSON.stringify({ private: true, type }, undefined, 2)}\n`);
}

/** As JSON, with the indentation and line ends of `original`. */
function formatLike(original: string, value: object): string {
  const indent = /^[ \t]+(?=")/m.exec(original)?.[0] ?? "  ";
  const text = `${JSON.stringify(value, undefined, indent)}\n`;
  return original.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}

/** Puts the runtime in `dependencies`, sorted as the managers keep them, and takes it out of `devDependencies`. */
export function listAsDependency(root: string, specifier: string): void {
  const file = path.join(root, "package.json");
  const original = new TextDecoder().decode(fs.readFileSync(file));
  const manifest = JSON.parse(original);
  const entries = Object.entries({ ...manifest.dependencies, [PACKAGE]: specifier });
  manifest.dependencies = Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  delete manifest.devDependencies?.[PACKAGE];
  fs.writeFileSync(file, formatLike(original, manifest));
}
