import type { Analysis } from "../analysis/index.js";
import { isProbe, isTestFile, retriesModel } from "../fixes/bystanders.js";
import { isOffer, Unsafe } from "../fixes/edit.js";
import { reachOf } from "../fixes/fallback/reach.js";
import { isRefactorable } from "../fixes/refactors/index.js";
import plugin from "../index.js";
import { isDisabled } from "../rules/disable-comments.js";
import { placeOf, type Report, reportsOf } from "../rules/rule.js";
import { PACKAGE } from "../settings.js";
import { setUp } from "./linter.js";
import { severitiesOf } from "./project-settings.js";
import {
  CALL_RULE,
  type LintRequest,
  type LintResult,
  MAX_FILE_CHARACTERS,
  type Problem,
  type Spot,
} from "./requests.js";

function spotsOf({ project, llmCalls }: Analysis): Spot[] {
  const ours = project.file.calls.filter((call) => isRefactorable(project, call));
  return [...ours, ...llmCalls.map(({ node }) => node)].map(({ range }) => range);
}

function bystanderOf({ project, retries }: Analysis, { node }: Report): Problem["bystander"] {
  if (isTestFile(project)) return "test";
  const retry = retries.find((one) => one.node === node);
  const calls = retry?.llmCalls() ?? [];
  if (isProbe(project, node) || (calls.length && calls.every((call) => isProbe(project, call.node))))
    return "probe";
  return retry && !calls.length && !retriesModel(project, retry) ? "no model" : undefined;
}

function problemOf(analysis: Analysis, report: Report): Problem {
  const { rule, loc, offers, refusal } = report;
  const [start, end] = [loc.start, loc.end].map((at) => ({ line: at.line - 1, character: at.column }));
  const bystander = bystanderOf(analysis, report);
  return { rule, severity: "warn", message: "", start: start!, end: end!, offers, refusal, bystander };
}

/** A parser that runs out of stack gives no line. */
function reasonFor({ line, message }: { line?: number; message: string }): string {
  if (line) return `line ${line}: ${message}`;
  return /call stack|stack space/.test(message) ? "its code is nested too deeply to be parsed" : message;
}

export function lint(request: LintRequest): LintResult {
  const { text, file, fallback } = request;
  if (text.length > MAX_FILE_CHARACTERS)
    return { problems: [], spots: [], skipped: "it is longer than 2,000,000 characters" };
  const severities = severitiesOf(request);
  const chosen = Object.entries(severities).map(([rule, severity]) => [`${PACKAGE}/${rule}`, severity]);
  const setup = setUp(request, { ...plugin.configs.recommended.rules, ...Object.fromEntries(chosen) });
  const messages = setup.linter.verify(text, setup.config, file);
  const analysis = setup.analysis();
  if (!analysis) {
    const syntaxError = messages.find(({ fatal }) => fatal);
    return {
      problems: [],
      spots: [],
      skipped: syntaxError ? reasonFor(syntaxError) : "it is not a source file",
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
    return [{ ...problemOf(analysis, report), severity: severity === 2 ? "error" : "warn", message }];
  });
  const rulesOff = Object.keys(plugin.rules).filter((rule) => severities[rule] === "off");
  const result = { problems, spots: spotsOf(analysis), rulesOff };
  if (!fallback) return result;
  const isSilenced = (line: number): boolean =>
    isDisabled(analysis, CALL_RULE, line) ||
    (setup.linter as unknown as { getSuppressedMessages(): { line: number }[] })
      .getSuppressedMessages()
      .some((message) => message.line === line);
  const reach = reachOf(analysis, fallback).map(({ call: { node }, outcome }) => {
    const loc = placeOf(analysis, node);
    // A call that the author has accepted as it is stays so.
    const isAccepted = isOffer(outcome) && outcome.covers && isSilenced(loc.start.line);
    const refusal = isAccepted
      ? "a comment turns the rule off for it"
      : outcome instanceof Unsafe
        ? outcome.message
        : undefined;
    return problemOf(analysis, {
      rule: "fallback",
      node,
      loc,
      offers: isOffer(outcome) && !refusal ? [outcome] : [],
      refusal,
    });
  });
  return { ...result, reach };
}
