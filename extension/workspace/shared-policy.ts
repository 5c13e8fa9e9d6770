import fs from "node:fs";
import path from "node:path";
import { foldersAbove, manifestIn } from "../../eslint-plugin/fixes/manifests.js";
import { PACKAGE } from "../../eslint-plugin/settings.js";

export const SHARED_NAME = "llm";

export interface SharedPolicy {
  file: string;
  text: string;
}

/** Frameworks turn each file in these folders into a route. */
const ROUTE_FOLDERS = ["pages", "api", "routes", "functions"];

function sole<T>(values: T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

function formatOf({ file, text }: SharedPolicy): "ts" | "esm" | "cjs" {
  return /\.[cm]?tsx?$/.test(file) ? "ts" : /^(import|export)\s/m.test(text) ? "esm" : "cjs";
}

/** A policy file that all of `users` can import. Absent if they are in several packages or module formats. */
export function sharedPolicyFor(users: SharedPolicy[], workspaceFolder: string): SharedPolicy | undefined {
  const root = sole(
    users.map(({ file }) =>
      foldersAbove(file).find(
        (folder) => folder === workspaceFolder || fs.existsSync(path.join(folder, "package.json")),
      ),
    ),
  );
  const format = sole(users.map(formatOf));
  if (!root || !format) return undefined;

  const top = sole(users.map(({ file }) => path.relative(root, path.dirname(file)).split(path.sep)[0]));
  const extension = {
    ts: ".ts",
    esm: users.some(({ file }) => file.endsWith(".mjs")) ? ".mjs" : ".js",
    cjs: manifestIn(root)?.type === "module" ? ".cjs" : ".js",
  }[format];
  const file = path.join(root, top && !ROUTE_FOLDERS.includes(top) ? top : "", `llm-policy${extension}`);
  const comment =
    "// One policy for the whole app, so that all its calls learn of an outage or a rate limit together.";
  const text =
    format === "cjs"
      ? `const { policy } = require("${PACKAGE}");\n\n${comment}\nexports.${SHARED_NAME} = policy();\n`
      : `import { policy } from "${PACKAGE}";\n\n${comment}\nexport const ${SHARED_NAME} = policy();\n`;
  return fs.existsSync(file) ? undefined : { file, text };
}
