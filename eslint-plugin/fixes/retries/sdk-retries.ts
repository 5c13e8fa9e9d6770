import { closest, contains, isCall, isFunction, type Node } from "../../analysis/ast.js";
import { callsOfLocal } from "../../analysis/calls/client-uses.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { runsTools } from "../../analysis/calls/tools.js";
import { fileOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Retry } from "../../analysis/retries/retry.js";
import { resolve } from "../../analysis/values/resolve.js";
import { functionsIn } from "../../analysis/values/value.js";
import { setOptions } from "../call-options.js";
import { editableClient } from "../calls/clients.js";
import { offPerCall, turnOffOnClient } from "../calls/retry-switch.js";
import { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";

const ELSEWHERE = "the SDK's retries are set elsewhere, where other callers may rely on them";

/** Whether the retry is the only way to `node`: written in it, in its callback, or in a function that only it calls. */
function isOnlyReachedBy(analysis: Analysis, scope: Node, node: Node): boolean {
  const callback = closest(node, isFunction);
  const helpers = isCall(callback?.parent)
    ? functionsIn(resolve(analysis.project, callback.parent.callee))
    : [];
  if (contains(scope, node) || (helpers.length === 1 && contains(helpers[0]!, scope))) return true;
  const callers = fileOf(node) === analysis.project.file && callback ? callsOfLocal(node) : undefined;
  return Boolean(callers?.length && callers.every((caller) => contains(scope, caller)));
}

/** Leaves the retry that the author chose as the only one. */
export function turnSdkRetriesOff(analysis: Analysis, retry: Retry, calls: readonly LlmCall[]): Offer {
  const draft = new Draft(analysis, retry.node);
  const scope = retry.written?.scope ?? retry.node;
  const title = "Turn the SDK's own retries off";
  draft.check("the retry that is left makes enough attempts, and waits long enough");
  const takesSteps = (call: LlmCall): boolean => call.shape === "agent" || runsTools(analysis.project, call);
  if (!retry.clients && retry.configured !== "withRetry" && calls.some(takesSteps))
    draft.check("its tools may run again, since a brief failure will now repeat the whole call");
  if (retry.clients) {
    if (!retry.clients.length || retry.clients.some((origin) => fileOf(origin) !== analysis.project.file))
      throw new Unsafe(ELSEWHERE);
    turnOffOnClient(draft, calls[0]!, retry.clients);
    return draft.offer(title);
  }
  const isCovered = (call: LlmCall): boolean =>
    retry.configured === "withRetry"
      ? Boolean(call.guards?.some((guard) => guard === retry.node)) || call.node === retry.node
      : analysis.llmCalls.some(({ node }) => node === call.node) &&
        isOnlyReachedBy(analysis, scope, call.node);
  const edited = new Set<unknown>();
  for (const call of calls) {
    if (!isCovered(call)) throw new Unsafe(ELSEWHERE);
    const off = retry.configured === "withRetry" ? undefined : offPerCall(analysis, call);
    if (off && call.sdk.options) {
      draft.edits.push(...setOptions(draft, call.node, call.sdk.options.argument, off));
      continue;
    }
    const client = editableClient(analysis, call);
    if (client.isShared || !client.calls.every(isCovered)) throw new Unsafe(ELSEWHERE);
    if (!edited.has(client)) turnOffOnClient(draft, call, client.origins);
    edited.add(client);
  }
  return draft.offer(title);
}
