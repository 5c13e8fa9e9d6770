import { type FunctionNode, type Node, propertyOf } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { hasRunnableTools } from "../calls/runnable-tools.js";
import type { Project } from "../project.js";
import type { Retry } from "../retries/retry.js";
import { memberOf } from "../values/members.js";
import { isGuess, optionOf, soleConstant } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { functionsIn, type Value } from "../values/value.js";
import { llmCallsReached } from "../work/reached.js";
import { isReadInPlace, returnsEarly, unreadStreamOf } from "./late-results.js";
import { hasSeveralModels, listOf, type Run, settingOf } from "./runs.js";
import { isInListener, tracksProgress } from "./safe-repeats.js";

/** Whether the tools have run by the time that the code round the call goes on. */
function waitsForTools(project: Project, call: LlmCall): boolean {
  return project.once(
    waitsForTools,
    call,
    false,
    false,
    () => hasRunnableTools(project, call) && (!returnsEarly(call) || isReadInPlace(call)),
  );
}

/** The call with tools that a loop, a library or a helper repeats. */
export function toolCallRepeatedBy(project: Project, retry: Retry): LlmCall | undefined {
  const { written, isForBadOutput } = retry;
  const calls =
    isForBadOutput && written ? llmCallsReached(project, written.work.path[0]!) : retry.llmCalls();
  // A policy in a call's model or client repeats single requests, below the tools.
  const isBelowTools = (call: LlmCall): boolean =>
    retry.clients !== undefined || (call.node === retry.node && !retry.configured);
  // `withRetry` repeats the call itself, wherever that is written.
  const isRepeated = ({ node }: LlmCall): boolean =>
    retry.configured === "withRetry" || !isInListener(node, retry.node);
  const call = calls.find((call) => !isBelowTools(call) && waitsForTools(project, call) && isRepeated(call));
  if (!call || tracksProgress(written?.scope ?? retry.node)) return undefined;
  return !isForBadOutput && retry.attempts?.() === 1 ? undefined : call;
}

function toolCallIn(project: Project, run: Run, fn: FunctionNode): LlmCall | undefined {
  // `llm.stream` sends nothing again once it has seen a tool call, but some streams keep those from it.
  const stream = run.method === "stream" ? unreadStreamOf(project, fn) : undefined;
  const call =
    stream?.answerOnly && hasRunnableTools(project, stream.call)
      ? stream.call
      : llmCallsReached(project, fn).find(
          (reached) => waitsForTools(project, reached) && !isInListener(reached.node, run.node),
        );
  return call && !tracksProgress(fn) ? call : undefined;
}

function allowsOneAttempt(project: Project, maxAttempts: Value[]): boolean {
  return [maxAttempts, memberOf(project, maxAttempts, "unlessPermanent")].some(
    (values) => soleConstant(values) === 1,
  );
}

/** The call with tools that a run repeats, by a retry or by going on to another tier. */
export function toolCallRepeatedByRun(project: Project, run: Run): LlmCall | undefined {
  const toolCallOf = (callback: Node | undefined): LlmCall | undefined =>
    functionsIn(resolve(project, callback))
      .map((fn) => toolCallIn(project, run, fn))
      .find(Boolean);
  const first = toolCallOf(run.callback);
  if (first && hasSeveralModels(project, run)) return first;

  const fallbacks = (listOf(project, run, "fallbacks") ?? []).map((fallback) => ({
    call: toolCallOf(propertyOf(fallback, "call")?.value),
    ownLimit: optionOf(project, fallback, "maxAttempts"),
  }));
  const tiers = [{ call: first, ownLimit: [] }, ...fallbacks].filter(({ call }) => call);
  if (tiers.length !== 1) return tiers[0]?.call;

  const { call, ownLimit } = tiers[0]!;
  // Run options that cannot be seen may well allow one attempt. Hardly any policy does.
  if (isGuess(optionOf(project, run.options, "maxAttempts"), "maxAttempts")) return undefined;
  const limit = ownLimit.length ? ownLimit : settingOf(project, run, "maxAttempts");
  return allowsOneAttempt(project, limit) ? undefined : call;
}
