import { type Node, unwrap, wrapped } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import type { Analysis } from "../../analysis/index.js";
import { isReadInPlace } from "../../analysis/misuse/late-results.js";
import type { Project } from "../../analysis/project.js";
import { setOptions } from "../call-options.js";
import { isAwaited } from "../calls/hazards.js";
import { canTakeSignal, hasOwnSignal, optionsIndex } from "../calls/run-options.js";
import { Draft } from "../draft.js";
import type { Offer } from "../edit.js";
import { inlineCallback, readContext } from "./context.js";

/** Whether the attempt waits for the call. `llm.stream` can stop a stream helper without a signal. */
function isPartOfAttempt(call: LlmCall): boolean {
  if (call.shape === "promise" || call.shape === "stream") {
    const { parent } = wrapped(call.node);
    return isAwaited(call.node) || (parent?.type === "MemberExpression" && isReadInPlace(call));
  }
  return call.shape !== "agent" && isReadInPlace(call);
}

/** Whether the call has no signal, and is one to which the edit that wraps calls would have given one. */
export function lacksSignal(project: Project, call: LlmCall): boolean {
  const { sdk, node } = call;
  const index = sdk.options && !sdk.noWrap ? optionsIndex(call) : undefined;
  if (index === undefined || node.arguments.some(({ type }) => type === "SpreadElement")) return false;
  return (
    isPartOfAttempt(call) &&
    !hasOwnSignal(project, call) &&
    canTakeSignal(project, call, node.arguments[index])
  );
}

function isWrittenOut(options: Node): boolean {
  const object = unwrap(options);
  return object.type === "ObjectExpression" && object.properties.every(({ type }) => type === "Property");
}

/** Mends all of a callback's calls together, since a callback that reads its signal is not reported again. */
export function passSignal(analysis: Analysis, callback: Node, calls: LlmCall[]): Offer {
  const draft = new Draft(analysis, callback);
  const signal = readContext(
    draft,
    inlineCallback(callback),
    "signal",
    calls.map(({ node }) => node),
  );
  for (const call of calls) {
    const index = optionsIndex(call)!;
    const options = call.node.arguments[index];
    draft.edits.push(...setOptions(draft, call.node, index, [[call.sdk.options!.signal, signal]]));
    if (options && !isWrittenOut(options)) draft.check("its options never hold a signal of their own");
  }
  return draft.offer(`Pass the attempt's signal to the ${calls.length > 1 ? "calls" : "call"}`);
}
