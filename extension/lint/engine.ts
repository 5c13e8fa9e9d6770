import path from "node:path";
import * as parser from "@typescript-eslint/parser";
import { Linter } from "eslint/universal";
import plugin from "../../eslint-plugin/index.js";
import { reportsOf } from "../../eslint-plugin/rules/rule.js";
import { PACKAGE } from "../../eslint-plugin/settings.js";
import type { LintRequest, LintResult, Problem } from "./protocol.js";

export const MAX_FILE_CHARACTERS = 2_000_000;

/** Lints one text with the bundled ESLint. No config, plugin or module of the workspace is loaded. */
export function lint({ text, file, cwd, severities = {}, settings = {} }: LintRequest): LintResult {
  if (text.length > MAX_FILE_CHARACTERS)
    return { problems: [], skipped: "it is longer than 2,000,000 characters" };
  const isInside = !path.relative(cwd, file).startsWith("..") && !path.isAbsolute(path.relative(cwd, file));
  const linter = new Linter({ cwd: isInside ? cwd : path.dirname(file) });
  const chosen = Object.entries(severities).filter(([rule]) => rule in plugin.rules);
  const messages = linter.verify(
    text,
    [
      { ...plugin.configs.recommended, files: ["**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"] },
      {
        languageOptions: { parser, parserOptions: { tsconfigRootDir: cwd, jsDocParsingMode: "none" } },
        linterOptions: { reportUnusedDisableDirectives: "off" },
        settings: { [PACKAGE]: settings },
        rules: Object.fromEntries(chosen.map(([rule, severity]) => [`${PACKAGE}/${rule}`, severity])),
      },
    ],
    file,
  );
  const ast = linter.getSourceCode()?.ast;
  const syntaxError = messages.find(({ fatal }) => fatal);
  if (!ast)
    return {
      problems: [],
      skipped: syntaxError ? `line ${syntaxError.line}: ${syntaxError.message}` : "it is not a source file",
    };

  const reports = new Map(
    reportsOf(ast).map((report) => [
      `${PACKAGE}/${report.rule} ${report.loc.start.line}:${report.loc.start.column + 1}`,
      report,
    ]),
  );
  const problems = messages.flatMap(({ ruleId, line, column, message, severity }): Problem[] => {
    // Anything else is about other plugins' rules, named in the file's comments.
    const report = reports.get(`${ruleId} ${line}:${column}`);
    if (!report) return [];
    const { rule, loc, offers, refusal } = report;
    const [start, end] = [loc.start, loc.end].map((at) => ({ line: at.line - 1, character: at.column }));
    return [
      {
        rule,
        severity: severity === 2 ? "error" : "warn",
        message,
        start: start!,
        end: end!,
        offers,
        refusal,
      },
    ];
  });
  return { problems };
}
