import fs from "node:fs";
import path from "node:path";
import { isComponent, isInTypeScript } from "../analysis/files/file-types.js";
import { foldersAbove, isInModulePackage } from "../analysis/files/manifests.js";
import { entriesOf, isInside } from "../analysis/files/paths.js";
import { textOf } from "../analysis/files/snapshot.js";

// A package's shared policy is `llm`, exported by a file called `llm-policy`. Edits find it with no setting.

export const POLICY_FILE = "llm-policy";
export const POLICY_ENDINGS: readonly string[] = [".ts", ".js", ".mjs", ".cjs"];
export const POLICY_EXPORT = "llm";

/** What a new policy file says until it has a fallback. */
export const FALLBACK_HINT: readonly string[] = [
  "// To outlive an outage it needs another vendor's model, as in policy({ fallbackModels: [model] }).",
  "// This adds one: npx llm-recourse fix --fallback <provider>:<model>",
];

export type ModuleFormat = "ts" | "esm" | "cjs";

const EXPORTS_POLICY = new RegExp(`(export const |exports\\.)${POLICY_EXPORT}\\b`);

/** Folders of an app's own code, where a policy file may be that other folders import too. */
export const SOURCE_FOLDERS: readonly string[] = ["src", "lib"];

/** These import from the app, and not the other way round. */
export const SIDE_FOLDERS: readonly string[] = ["scripts", "bin", "examples", "test", "tests"];

export function formatOf(file: string, text: string): ModuleFormat {
  if (isInTypeScript(file, text)) return "ts";
  if (isComponent(file)) return "esm";
  if (file.endsWith(".mjs") || /^\uFEFF?(import|export)\s/m.test(text)) return "esm";
  const isCommonJs = file.endsWith(".cjs") || /\b(require\(|exports\b)/.test(text);
  return !isCommonJs && isInModulePackage(file) ? "esm" : "cjs";
}

/** A `.cts` file is CommonJS whatever its package is, and so may be unable to import the package's policy. */
export function canShare(file: string): boolean {
  return !file.endsWith(".cts");
}

/** The nearest folder above `file` that is built by itself, so that its files may not import from outside it. */
export function packageFolderOf(file: string): string | undefined {
  return foldersAbove(file).find((folder) =>
    ["package.json", "tsconfig.json"].some((name) => fs.existsSync(path.join(folder, name))),
  );
}

/** The folder above `file` whose code runs on Deno. Beside a package.json, Deno's config may be only a formatter's. */
export function denoFolderOf(file: string): string | undefined {
  const has = (folder: string, name: string): boolean => fs.existsSync(path.join(folder, name));
  return foldersAbove(file).find(
    (folder) =>
      /(supabase.functions|netlify.edge-functions)$/.test(folder) ||
      ((has(folder, "deno.json") || has(folder, "deno.jsonc")) && !has(folder, "package.json")),
  );
}

/** The folder whose files share a policy with `file`. `cwd` is its workspace folder. */
export function policyRootOf(file: string, cwd: string): string {
  const folder = [packageFolderOf(file), denoFolderOf(file)].sort((a, b) => b!.length - a!.length)[0];
  return folder ?? (isInside(cwd, file) ? cwd : path.dirname(file));
}

/** The policy file that `user` can import: in a folder above it in its package, or in one of the app's folders. */
export function findPolicyFile(user: string, format: ModuleFormat, cwd: string): string | undefined {
  if (!canShare(user)) return undefined;
  const root = policyRootOf(user, cwd);
  const above = foldersAbove(user);
  const isAtSide = SIDE_FOLDERS.includes(path.relative(root, user).split(path.sep)[0]!);
  const others = isAtSide ? (entriesOf(root) ?? []).map(({ name }) => name) : [];
  return [
    ...above.slice(0, above.indexOf(root) + 1),
    ...[...SOURCE_FOLDERS, ...others].map((name) => path.join(root, name)),
  ]
    .flatMap((folder) => POLICY_ENDINGS.map((ending) => path.join(folder, POLICY_FILE + ending)))
    .find((file) => {
      const text = textOf(file) ?? "";
      return EXPORTS_POLICY.test(text) && formatOf(file, text) === format && policyRootOf(file, cwd) === root;
    });
}
