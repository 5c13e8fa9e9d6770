import { contains, descendants, type Node, propertyOf } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isReference, lookUp } from "../../analysis/files/source-file.js";
import { setOptions, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { type Edit, replace } from "../edit.js";
import { nameForCall } from "../run-names/index.js";
import type { Hoisted } from "./hoist.js";
import { replacedRetryChecks } from "./retry-switch.js";
import { type CallerSignal, callerSignalOf, mayOutlastAttempt, optionsIndex } from "./run-options.js";
import { targetOf } from "./target.js";

/** How a call and the run round it are joined. */
export interface RunPlan {
  /** The callback's parameters, such as `({ signal })`. */
  parameters: string;
  /** What the call's own options gain. */
  settings: Settings;
  /** All edits inside the moved code. */
  edits: Edit[];
  hoisted: Hoisted;
  runOptions: Settings;
}

/** Names what cannot move into the callback. It is given the caller's own signal, if that is written in the call. */
export type Hoister = (signal: Node | undefined) => Hoisted;

/** Whether the callback's `signal` would hide a variable of that name from the code that moves into it. */
function readsOtherSignal(moved: Node, outside: Node[]): boolean {
  return descendants(moved).some(
    (node) => isReference(node) && node.name === "signal" && !outside.some((part) => contains(part, node)),
  );
}

/** The code that reads the caller's signal outside the callback. `optionsName` is set if they have been hoisted. */
function signalForRun(
  draft: Draft,
  { sdk }: LlmCall,
  own: CallerSignal,
  optionsName: string | undefined,
): string | undefined {
  if (own.source === "none") return undefined;
  if (own.source !== "written") return own.code;
  return optionsName ? `${optionsName}.${sdk.options!.signal.replaceAll(".", "?.")}` : draft.text(own.node);
}

/** Writes `signal: signal` as `signal`. */
function shortened(draft: Draft, edits: Edit[], own: Node): Edit[] {
  const property = propertyOf(own.parent!.parent, "signal");
  const canShorten = property?.value === own && !draft.sourceCode.getCommentsInside(property).length;
  return edits.map((edit) =>
    canShorten && edit.range === own.range && edit.text === "signal" ? replace(property, "signal") : edit,
  );
}

/** `moved` is the code that goes into the callback, and `off` turns the SDK's retries off. */
export function planRun(draft: Draft, call: LlmCall, moved: Node, off: Settings, hoister: Hoister): RunPlan {
  draft.check(...replacedRetryChecks(call));
  const index = optionsIndex(call);
  const options = index === undefined ? undefined : call.node.arguments[index];
  const own = callerSignalOf(draft, call);
  const written = own.source === "written" ? own.node : undefined;
  const hoisted = hoister(written);
  const { names } = hoisted;

  const outside = [...names.keys(), ...(written ? [written.parent!] : [])];
  // A signal of that name that the call is not given would seem to be passed on.
  const hidesSignal = own.source === "none" && lookUp(moved, "signal") !== undefined;
  const signal =
    hidesSignal || readsOtherSignal(moved, outside) ? draft.freshName("attemptSignal") : "signal";
  const takesSignal = own.source !== "kept";
  const settings: Settings = [...(takesSignal ? [[call.sdk.options!.signal, signal] as const] : []), ...off];
  const merged = setOptions(draft, call.node, index ?? 1, settings, names);

  const runSignal = signalForRun(draft, call, own, options && names.get(options));
  const isLong = mayOutlastAttempt(draft.analysis.project, call, options);
  return {
    parameters: takesSignal
      ? `(${draft.braces([signal === "signal" ? signal : `signal: ${signal}`])})`
      : "()",
    settings,
    edits: [...(written ? shortened(draft, merged, written) : merged), ...hoisted.edits],
    hoisted,
    runOptions: [
      ...nameForCall(draft, call),
      ["target", targetOf(draft, call, names)],
      ...(runSignal ? [["signal", runSignal] as const] : []),
      ...(isLong ? [["timeout.attemptMs", "Infinity"] as const] : []),
    ],
  };
}
