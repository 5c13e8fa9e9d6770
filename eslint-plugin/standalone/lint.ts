import type { Analysis } from "../analysis/index.js";
import { isRun } from "../analysis/retries/policies.js";
import plugin from "../index.js";
import { reportsOf } from "../rules/rule.js";
import { PACKAGE } from "../settings.js";
import { setUp } from "./linter.js";
import {
  type LintRequest,
  type LintResult,
  MAX_FILE_CHARACTERS,
  type Problem,
  type Spot,
} from "./requests.js";

function spotsOf({ project, llmCalls }: Analysis): Spot[] {
  const runs = project.file.calls.filter((call) => isRun(project, call));
  return [...runs, ...llmCalls.map(({ node }) => node)].map(({ range }) => range);
}

export function lint(request: LintRequest): LintResult {
  const { text, file, severities = {} } = request;
  if (text.length > MAX_FILE_CHARACTERS)
    return { problems: [], spots: [], skipped: "it is longer than 2,000,000 characters" };
  const chosen = Object.entries(severities)
    .filter(([rule]) => rule in plugin.rules)
    .map(([rule, severity]) => [`${PACKAGE}/${rule}`, severity]);
  const setup = setUp(request, { ...plugin.configs.recommended.rules, ...Object.fromEntries(chosen) });
  const messages = setup.linter.verify(text, setup.config, file);
  const analysis = setup.analysis();
  if (!analysis) {
    const syntaxError = messages.find(({ fatal }) => fatal);
    return {
      problems: [],
      spots: [],
      skipped: syntaxError ? `line ${syntaxError.line}: ${syntaxError.message}` : "it is not a source file",
    };
  }

  const reports = new Map(
    reportsOf(analysis.sourceCode.ast).map((report) => [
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
  const rulesOff = Object.keys(plugin.rules).filter((rule) => severities[rule] === "off");
  return { problems, spots: spotsOf(analysis), rulesOff };
}
