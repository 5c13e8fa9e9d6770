import { axios } from "../../sdks/http.js";
import { langchain } from "../../sdks/langchain.js";
import { contains, descendants, type Node, propertyOf } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isReference } from "../../analysis/files/source-file.js";
import { setOptions, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { type Edit, replace, Unsafe } from "../edit.js";
import type { Hoisted } from "./hoist.js";
import { attemptMsOf, callerSignalOf, optionalSignalIn, targetOf } from "./run-options.js";

/** How a call and the run round it are joined. */
export interface RunPlan {
  /** The callback's parameters, such as `({ signal })`. */
  parameters: string;
  /** What the call's own options gain. */
  settings: Settings;
  /** All edits inside the moved code, and those of them that only use hoisted names. */
  edits: Edit[];
  renames: Edit[];
  runOptions: Settings;
}

/** Names what cannot move into the callback. `target` and `signal` will be read outside it. */
export type Hoister = (target: Node | string, signal: Node[]) => Hoisted;

function optionsIndex({ sdk, node, method }: LlmCall): number | undefined {
  if (sdk === langchain && !/^(invoke|stream)$/.test(method)) return undefined;
  if (!sdk.options && !sdk.wrapsWithoutSignal)
    throw new Unsafe("where this SDK takes a signal has not been checked");
  return sdk === axios && !method ? node.arguments.length - 1 : sdk.options?.argument;
}

/** `moved` is the code that goes into the callback, and `off` turns the SDK's retries off. */
export function planRun(draft: Draft, call: LlmCall, moved: Node, off: Settings, hoister: Hoister): RunPlan {
  const index = optionsIndex(call);
  const options = index === undefined ? undefined : call.node.arguments[index];
  const own = index === undefined ? "hidden" : callerSignalOf(draft, call, options);
  const target = targetOf(draft, call);
  const ownNode = typeof own === "object" ? [own] : [];
  const hoisted = hoister(target, ownNode);
  const outside = (part: Node | string): string =>
    typeof part === "string" ? part : (hoisted.names.get(part) ?? draft.text(part));

  const isShadowed = descendants(moved).some(
    (node) =>
      isReference(node) && node.name === "signal" && !ownNode.some((part) => contains(part.parent!, node)),
  );
  const signal = own === "hidden" ? undefined : isShadowed ? draft.freshName("attemptSignal") : "signal";
  const settings: Settings = [...(signal ? [[call.sdk.options!.signal, signal] as const] : []), ...off];
  const renames = hoisted.edits.filter(
    ({ range }) =>
      !ownNode.some(({ parent }) => parent!.range[0] <= range[0] && range[1] <= parent!.range[1]),
  );
  const edits = [...setOptions(draft, call.node, index ?? 1, settings, hoisted.names), ...renames];
  const ownProperty = typeof own === "object" ? propertyOf(own.parent!.parent, "signal") : undefined;
  const shorthand =
    ownProperty && ownProperty.value === own && signal === "signal"
      ? edits.findIndex(({ range }) => range === own.range)
      : -1;
  if (shorthand >= 0 && !draft.sourceCode.getCommentsInside(ownProperty!).length)
    edits[shorthand] = replace(ownProperty!, "signal");

  const runSignal = own === "hidden" ? optionalSignalIn(call, options) : own;
  const attemptMs = attemptMsOf(draft, call, options);
  return {
    parameters: signal ? `(${draft.braces([signal === "signal" ? signal : `signal: ${signal}`])})` : "()",
    settings,
    edits,
    renames,
    runOptions: [
      ["target", outside(target)],
      ...(runSignal ? [["signal", outside(runSignal)] as const] : []),
      ...(attemptMs ? [["timeout.attemptMs", attemptMs] as const] : []),
    ],
  };
}
