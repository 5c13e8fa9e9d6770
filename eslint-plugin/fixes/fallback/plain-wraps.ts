import path from "node:path";
import { chainedCall, contains, descendants, type Node } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { fileOf, isExported } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { type Run, runsIn } from "../../analysis/misuse/runs.js";
import { policyOf } from "../../analysis/retries/policies.js";
import { originOf } from "../../analysis/values/origin.js";
import { PACKAGE } from "../../settings.js";
import { offerOf } from "../draft.js";
import type { Edit } from "../edit.js";
import { removeRun } from "../policies/remove-run.js";
import { POLICY_FILE } from "../policy-file.js";

// A plain wrap is a run as an edit wrote it. It does nothing that a policy below the SDK would not.

function isPlain(
  { project, sourceCode }: Analysis,
  { method, callback, options, policy }: Run,
  call: LlmCall,
): boolean {
  const { maxAttempts, baseMs, maxMs } = call.sdk.patience ?? {};
  const usual = new RegExp(
    `^(name|target|signal)\\b|^(timeout:\\{attemptMs:Infinity\\}|maxAttempts:(${maxAttempts}|\\{unlessPermanent:${maxAttempts},token_limit:1\\})|backoff:\\{baseMs:${baseMs}(,maxMs:${maxMs})?\\})$`,
  );
  const isUsual = (part: Node): boolean => usual.test(sourceCode.getText(part).replace(/\s|,(?=\s*\})/g, ""));
  // The client's edit takes the policy that is in scope there, which may be another.
  const isSame =
    policy !== undefined &&
    (!policy.arguments.length ||
      path.parse(fileOf(policy).path).name === POLICY_FILE ||
      project.settings.policy !== undefined ||
      call.origins.every((origin) => fileOf(origin) === fileOf(policy) && policy.range[0] < origin.range[0]));
  return (
    method === "run" &&
    callback.type === "ArrowFunctionExpression" &&
    options?.type === "ObjectExpression" &&
    options.properties.every(isUsual) &&
    isSame
  );
}

/** Whether a call of `llm.run` is one. */
export function isPlainWrap(analysis: Analysis, run: Node): boolean {
  return [...unwrapEdits(analysis).keys()].some((index) => contains(run, analysis.llmCalls[index]!.node));
}

/** The edits that take each plain wrap away, by its call's place among the file's. */
export function unwrapEdits(analysis: Analysis): Map<number, readonly Edit[]> {
  const runs = new Map(runsIn(analysis.project).map((run) => [(run.callback as { body?: Node }).body, run]));
  return new Map(
    analysis.llmCalls.flatMap((call, index) => {
      const moved = runs.has(call.node) ? call.node : chainedCall(call.node);
      const run = moved && runs.get(moved);
      if (!run || !isPlain(analysis, run, call)) return [];
      const offers = offerOf(analysis, run.node, "", (draft) => removeRun(draft, run, call, moved));
      return offers.map(({ edits }) => [index, edits] as const);
    }),
  );
}

/** The edit that removes one policy, or one import of the runtime, that the file no longer uses. */
export function removeUnused({ project, sourceCode }: Analysis): Edit | undefined {
  const isDisposable = (id: Node): boolean => {
    const [made] = policyOf(project, id)?.calls ?? [];
    return made !== undefined && (fileOf(made) !== project.file || !made.arguments.length);
  };
  const unused = sourceCode
    .scopeManager!.scopes.filter(({ block }) => block.type === "Program")
    .flatMap(({ variables }) => variables)
    .filter(
      (variable) =>
        variable.defs.length && !variable.references.some((use) => use.isRead()) && !isExported(variable),
    )
    .map(({ identifiers }) => identifiers[0]!)
    .find((id) => originOf(id).module === PACKAGE || isDisposable(id));
  if (!unused) return undefined;
  const item = unused.parent;
  const isAlone = (list: Node): boolean =>
    descendants(list).filter(({ parent, type }) => parent === list && type === item.type).length === 1;
  if (!isAlone(item.parent!)) {
    const next = sourceCode.getTokenAfter(item)!;
    const range =
      next.value === ","
        ? [item.range[0], sourceCode.getTokenAfter(next)!.range[0]]
        : [sourceCode.getTokenBefore(item)!.range[0], item.range[1]];
    return { range: range as [number, number], text: "" };
  }
  const { range } = project.file.statements.find((node) => node.range[1] >= item.range[1])!;
  const [blank] = /^[ \t]*(\r?\n)?/.exec(sourceCode.text.slice(range[1]))!;
  const endsGroup =
    /\n\s*\n$/.test(sourceCode.text.slice(0, range[0])) &&
    /^\r?\n/.exec(sourceCode.text.slice(range[1] + blank.length));
  return { range: [range[0], range[1] + blank.length + (endsGroup ? endsGroup[0].length : 0)], text: "" };
}
