import { lastName, type Node, ownCode, propertyOf, receiverOf, unwrap } from "../../analysis/ast.js";
import { optionsIndexOf } from "../../analysis/calls/http.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { hasRelease } from "../../analysis/files/manifests.js";
import type { Project } from "../../analysis/project.js";
import { isGuess, isSet, optionOf } from "../../analysis/values/options.js";
import { resolve } from "../../analysis/values/resolve.js";
import { externalsIn, type Value } from "../../analysis/values/value.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { isPure } from "./effects.js";

// What a wrapped call hands over to its run: the caller's signal, and its timeout.

const DEFAULT_ATTEMPT_MS = 600_000;

/** The argument in which the call takes a signal. Absent if it takes none. */
export function optionsIndex(call: LlmCall): number | undefined {
  const { sdk, method } = call;
  if (sdk.isRunnable && !/^(invoke|stream)$/.test(method)) return undefined;
  if (!sdk.options && !sdk.wrapsWithoutSignal)
    throw new Unsafe("where this SDK takes a signal has not been checked");
  return sdk.options && optionsIndexOf(call);
}

export function hasOwnSignal(project: Project, call: LlmCall): boolean {
  const path = call.sdk.options?.signal;
  return (
    path !== undefined && optionOf(project, call.node.arguments[optionsIndex(call) ?? 1], path).length > 0
  );
}

/** Where a call's signal comes from. */
export type CallerSignal =
  | { source: "none" }
  | { source: "written"; node: Node }
  /** It is in an object that the call is given, and `code` reads it from there. */
  | { source: "readable"; code: string }
  /** The call cannot be given the attempt's signal. `code` is its own, if that can be named. */
  | { source: "kept"; code?: string };

/** What the timeout of the call, or else of its client, may be. Empty if neither sets one. */
function timeoutsOf(project: Project, { sdk, origins }: LlmCall, options: Node | undefined): Value[] {
  const path = sdk.options?.timeout;
  if (!path) return [];
  const places = [
    [options, path] as const,
    ...origins.map(({ arguments: [made] }) => [made, path.replace(/^config\./, "")] as const),
  ];
  const place = places.find(([set, name]) => isSet(project, set, name));
  return place ? optionOf(project, ...place) : [];
}

/** Whether a LangChain runnable may have been given a signal by `withConfig`, `bind` or `bindTools`. */
function hasBoundSignal(project: Project, { node }: LlmCall): boolean {
  return externalsIn(resolve(project, receiverOf(node)))
    .flatMap(({ calls }) => calls)
    .some((link) => {
      const position = { withConfig: 0, bind: 0, bindTools: 1 }[lastName(link.callee)];
      return position !== undefined && optionOf(project, link.arguments[position], "signal").length > 0;
    });
}

/** Whether a signal in the call would put an end to its timeout, or take the place of its client's signal. */
function signalDisplaces(project: Project, call: LlmCall, options: Node | undefined): boolean {
  const { sdk, origins } = call;
  if (sdk.http && origins.some(({ arguments: [made] }) => isSet(project, made, sdk.options!.signal)))
    return true;
  if (sdk.isRunnable && hasBoundSignal(project, call)) return true;
  if (!sdk.signalEndsTimeout) return false;
  return (
    [...timeoutsOf(project, call, options), ...optionOf(project, options, sdk.options!.timeout!)].length > 0
  );
}

export function canTakeSignal(project: Project, call: LlmCall, options: Node | undefined): boolean {
  const { signalSince, takesBarePrompt, mayLackSignal } = call.sdk;
  if (takesBarePrompt && resolve(project, options).some(({ kind }) => kind !== "object")) return false;
  if (signalSince && hasRelease(project, signalSince.package, signalSince.release) === false) return false;
  if (call.node.arguments.length < (optionsIndexOf(call) ?? 0)) return false;
  return hasOwnSignal(project, call) || !(mayLackSignal || signalDisplaces(project, call, options));
}

/** The variable that the rest of the signal's path can be read from: `holder` itself, or one that it spreads. */
function variableWithSignal(
  draft: Draft,
  call: LlmCall,
  holder: Node | undefined,
  path: string,
): string | undefined {
  const { project } = draft.analysis;
  const sources =
    holder?.type === "ObjectExpression"
      ? holder.properties.flatMap((part) =>
          part.type === "SpreadElement" && optionOf(project, part.argument, path).length
            ? [part.argument]
            : [],
        )
      : [holder];
  const [source] = sources;
  if (sources.length !== 1 || source?.type !== "Identifier") return undefined;
  const values = optionOf(project, source, path);
  // The type of an object that we cannot see may have no such field.
  const isOfSdk = values.every((value) => value.kind === "external" && call.sdk.modules.test(value.module));
  return draft.isTypeScript && isGuess(values, path.split(".").at(-1)!) && !isOfSdk ? undefined : source.name;
}

export function callerSignalOf(draft: Draft, call: LlmCall): CallerSignal {
  const { project } = draft.analysis;
  const index = optionsIndex(call);
  const options = index === undefined ? undefined : call.node.arguments[index];
  if (index === undefined || !canTakeSignal(project, call, options)) return { source: "kept" };
  if (!hasOwnSignal(project, call)) return { source: "none" };
  const names = call.sdk.options!.signal.split(".");
  let node: Node | undefined = options;
  while (node && names.length && propertyOf(node, names[0]!)) node = propertyOf(node, names.shift()!)!.value;
  // The caller's signal may be `undefined`, and the attempt's never is.
  const mustKeep = signalDisplaces(project, call, options);
  if (node && !names.length)
    return mustKeep && isPure(node)
      ? { source: "kept", code: draft.text(node) }
      : { source: "written", node };
  const variable = variableWithSignal(draft, call, node && unwrap(node), names.join("."));
  return variable
    ? { source: mustKeep ? "kept" : "readable", code: [variable, ...names].join("?.") }
    : { source: "kept", code: optionalSignalIn(call, options) };
}

/** The `signal` of `signal && { signal }` or `signal ? { signal } : {}`, which the call is given if there is one. */
function optionalSignalIn(call: LlmCall, options: Node | undefined): string | undefined {
  for (const node of options ? ownCode(options) : []) {
    const [test, given] =
      node.type === "ConditionalExpression"
        ? [node.test, node.consequent]
        : node.type === "LogicalExpression"
          ? [node.left, node.right]
          : [];
    const signal = propertyOf(given, call.sdk.options!.signal)?.value;
    if (test?.type === "Identifier" && signal?.type === "Identifier" && test.name === signal.name)
      return signal.name;
  }
  return undefined;
}

/** An SDK's own timeout stays where it is, so that it throws the same error. The run's must not cut it short. */
export function mayOutlastAttempt(project: Project, call: LlmCall, options: Node | undefined): boolean {
  const timeouts = timeoutsOf(project, call, options);
  const unit = call.sdk.options?.timeout?.endsWith("Seconds") ? 1000 : 1;
  return timeouts.some(
    (value) => value.kind !== "constant" || Number(value.value) * unit >= DEFAULT_ATTEMPT_MS,
  );
}
