// Writes the table of rules in docs/lint.md from the plugin. With --check, fails if it is out of date.
import fs from "node:fs";
import path from "node:path";
import { format, resolveConfig } from "prettier";
import { listRules } from "../eslint-plugin/standalone/index.js";
import { ROOT } from "./tools.js";

const file = path.join(ROOT, "docs", "lint.md");
const rows = listRules().map(
  ({ name, description, severity }) => `| [${name}](rules/${name}.md) | ${description} | ${severity} |`,
);
const table = ["| Rule | Purpose | Recommended |", "| - | - | - |", ...rows].join("\n");
const page = fs.readFileSync(file, "utf8");
const updated = await format(
  page.replace(/(?<=<!-- rules -->)[^]*(?=<!-- \/rules -->)/, `\n\n${table}\n\n`),
  { ...(await resolveConfig(file)), parser: "markdown" },
);

if (!process.argv.includes("--check")) fs.writeFileSync(file, updated);
else if (updated !== page) {
  console.error("The table of rules in docs/lint.md is out of date. Run `npm run format`.");
  process.exitCode = 1;
}
