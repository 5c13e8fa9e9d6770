import fs from "node:fs";
import path from "node:path";
import { foldersAbove, manifestIn } from "../analysis/files/manifests.js";
import { entriesOf } from "../analysis/files/paths.js";
import { type Edit, insert } from "../fixes/edit.js";
import { type SourceCode, styleOf } from "../fixes/style.js";
import { PACKAGE } from "../settings.js";
import { analyseText } from "./linter.js";
import type { LintRequest, Position } from "./requests.js";

const ESLINT_CONFIG = /^(eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?)$/;
/** A comment that holds for the very next line, and so may not be parted from it. */
const HOLDS_FOR_NEXT_LINE = /next-line|\bignore\b|@ts-/;

function eslintConfigIn(folder: string): string | undefined {
  const entry = entriesOf(folder)?.find((other) => other.isFile() && ESLINT_CONFIG.test(other.name));
  return entry
    ? fs.readFileSync(path.join(folder, entry.name), "utf8")
    : JSON.stringify(manifestIn(folder)?.eslintConfig);
}

function hasEslintWithoutPlugin(file: string): boolean {
  const config = foldersAbove(file)
    .map(eslintConfigIn)
    .find((text) => text !== undefined);
  return config !== undefined && !config.includes(`${PACKAGE}/eslint-plugin`);
}

/** Inside a template string, JSX or a component's markup, a new line would be text and no comment. */
function takesCommentAbove(sourceCode: SourceCode, lineStart: number): boolean {
  const all = sourceCode.tokensAndComments;
  const next = all.findIndex(({ range }) => range[0] >= lineStart);
  const previous = all[next - 1];
  if (all[next]!.value === "<script>") return false;
  if (!previous) return true;
  const isComment = previous.type === "Line" || previous.type === "Block";
  return previous.range[1] < lineStart && !(isComment && HOLDS_FOR_NEXT_LINE.test(previous.value));
}

/** The comment that turns a rule off for the finding that starts at `start`. */
export function disableEdit({
  rule,
  start,
  ...request
}: LintRequest & { rule: string; start: Position }): Edit | undefined {
  const sourceCode = analyseText(request)?.sourceCode;
  if (!sourceCode) return undefined;
  const directive = (reach: string): string =>
    hasEslintWithoutPlugin(request.file)
      ? `${PACKAGE}-disable-${reach} ${rule}`
      : `eslint-disable-${reach} ${PACKAGE}/${rule}`;
  const lineStart = sourceCode.getIndexFromLoc({ line: start.line + 1, column: 0 });
  if (!takesCommentAbove(sourceCode, lineStart))
    return insert(lineStart + start.character, `/* ${directive("line")} */ `);
  const [indent] = /^\s*/.exec(sourceCode.lines[start.line]!)!;
  return insert(lineStart, `${indent}// ${directive("next-line")}${styleOf(sourceCode).newline}`);
}
