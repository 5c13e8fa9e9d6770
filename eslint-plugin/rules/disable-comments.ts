import { memoize } from "../analysis/ast.js";
import type { Analysis } from "../analysis/index.js";
import { PACKAGE } from "../settings.js";

// An ESLint that lacks this plugin fails on an `eslint-disable` comment that names one of its rules. So a project
// that uses only the editor or the command has `llm-recourse-disable-line` and `llm-recourse-disable-next-line`.

const DIRECTIVE = new RegExp(`^${PACKAGE}-disable-(next-)?line\\s+(.*)`, "s");

const disabledIn = memoize(({ sourceCode }: Analysis): Set<string> => {
  const disabled = new Set<string>();
  for (const { value, loc } of sourceCode.getAllComments()) {
    const [, isNext, rest] = DIRECTIVE.exec(value.trim()) ?? [];
    const rules = rest?.split("--")[0]!.split(",") ?? [];
    for (const rule of rules) disabled.add(`${rule.trim()} ${loc.end.line + (isNext ? 1 : 0)}`);
  }
  return disabled;
});

export function isDisabled(analysis: Analysis, rule: string, line: number): boolean {
  return disabledIn(analysis).has(`${rule} ${line}`);
}
