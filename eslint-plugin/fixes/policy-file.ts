import fs from "node:fs";
import path from "node:path";
import { isComponent, isInTypeScript } from "../analysis/files/file-types.js";
import { foldersAbove, isInModulePackage } from "../analysis/files/manifests.js";

// A package's shared policy is `llm`, exported by a file called `llm-policy`. Edits find it with no setting.

export const POLICY_FILE = "llm-policy";
export const POLICY_EXPORT = "llm";

export type ModuleFormat = "ts" | "esm" | "cjs";

const EXPORTS_POLICY = new RegExp(`(export const |exports\\.)${POLICY_EXPORT}\\b`);

/** Folders of an app's own code, where a policy file may be that other folders import too. */
export const SOURCE_FOLDERS: readonly string[] = ["src", "lib"];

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

/** The policy file that `user` can import: in a folder above it in its package, or in one of its source folders. */
export function findPolicyFile(user: string, format: ModuleFormat): string | undefined {
  if (!canShare(user)) return undefined;
  const root = packageFolderOf(user);
  const above = foldersAbove(user);
  const folders = root
    ? [...above.slice(0, above.indexOf(root) + 1), ...SOURCE_FOLDERS.map((name) => path.join(root, name))]
    : above.slice(0, 2);
  return folders
    .flatMap((folder) =>
      [".ts", ".js", ".mjs", ".cjs"].map((ending) => path.join(folder, POLICY_FILE + ending)),
    )
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    .find((file) => {
      const text = fs.readFileSync(file, "utf8");
      return EXPORTS_POLICY.test(text) && formatOf(file, text) === format;
    });
}
