import { type Call, type CallLike, lastName, type Node, receiverOf } from "../../analysis/ast.js";
import type { Analysis } from "../../analysis/index.js";
import { routeOf } from "../../analysis/protecting-calls.js";
import { policyOf } from "../../analysis/retries/policies.js";
import { isSet, optionOf, soleConstant } from "../../analysis/values/options.js";
import { resolve } from "../../analysis/values/resolve.js";
import { setOptions } from "../call-options.js";
import { type Draft, offerOf } from "../draft.js";
import type { Offer } from "../edit.js";
import { isPlainWrap } from "../fallback/plain-wraps.js";
import { addDegradedResult, addFallbackModels, addRepair } from "../refactors/index.js";
import { type RunSite, runSiteOf } from "../refactors/run-site.js";
import { canSet, isDecidedHere, isLowEnough, type Remedy } from "./remedy.js";

// The advice that is followed in a call's own options.

const TIERS = ["models", "fallbacks", "fallbackModels"];

function policyGivenTo(call: Call): Node | undefined {
  return routeOf(call) === "run" ? receiverOf(call) : call.arguments[0];
}

/** The `policy(...)` behind a protected call, if there is just one and it can be seen. */
export function policyBehind({ project }: Analysis, call: Call): CallLike | undefined {
  const policy = policyGivenTo(call);
  return resolve(project, policy).length === 1 ? policyOf(project, policy)?.calls[0] : undefined;
}

/** Whether one of these options, or its policy, gives the call something to fall back to. */
function hasFallback(analysis: Analysis, call: Call, names: string[]): boolean {
  const { project } = analysis;
  const has = (options: Node | undefined, name: string): boolean => {
    const [list] = optionOf(project, options, name);
    const fewest = name === "models" ? 2 : 1;
    return list?.kind === "array" ? list.node.elements.length >= fewest : isSet(project, options, name);
  };
  const [, options] = call.arguments;
  if (names.some((name) => isDecidedHere(options, name) && has(options, name))) return true;
  const inheritsFromPolicy = routeOf(call) !== "run" && !isSet(project, options, "fallbackModels");
  return inheritsFromPolicy && has(policyBehind(analysis, call)?.arguments[0], "fallbackModels");
}

/**
 * The log does not show a fallback that was never used, and a limit on each attempt might cut that fallback off.
 * So where the code has one, advice to set such a limit becomes advice to hedge.
 */
export function allowingForFallback(analysis: Analysis, call: Call, remedy: Remedy): Remedy {
  if (remedy.option !== "timeout.attemptMs" || !hasFallback(analysis, call, TIERS)) return remedy;
  // Below a client, the request may be one that no fallback can take, which a hedge would not help.
  return routeOf(call) === "run"
    ? { ...remedy, option: "hedgeAfterMs", isManual: false }
    : { ...remedy, isManual: true };
}

/** Whether the code already does what is advised, so that the advice rests on runs from before a change. */
export function isFollowed(analysis: Analysis, call: Call, remedy: Remedy): boolean {
  const { kind, option } = remedy;
  const { project } = analysis;
  const [, options] = call.arguments;
  if (kind === "no-fallback") return hasFallback(analysis, call, [...TIERS, "degrade"]);
  if (kind.startsWith("dead-") || !isDecidedHere(options, option)) return false;
  const owners = [options, policyBehind(analysis, call)?.arguments[0]];
  const owner = owners.find((candidate) => isSet(project, candidate, option));
  return owner !== undefined && isLowEnough(soleConstant(optionOf(project, owner, option)), remedy);
}

/** Whether Add a Fallback Model would reach it. */
export function takesPolicyFallback(analysis: Analysis, call: Call): boolean {
  if (routeOf(call) === "run") return isPlainWrap(analysis, call);
  return (
    policyBehind(analysis, call) !== undefined &&
    !isSet(analysis.project, call.arguments[1], "fallbackModels")
  );
}

function limitOffers(analysis: Analysis, call: Call, { option, value }: Remedy): Offer[] {
  const { project } = analysis;
  // A stream that has `firstChunkMs` does not go by `attemptMs`, and the log does not show what that should be.
  const isMoot =
    option === "timeout.attemptMs" &&
    lastName(call.callee) === "stream" &&
    [call.arguments[1], policyBehind(analysis, call)?.arguments[0]].some((owner) =>
      isSet(project, owner, "timeout.firstChunkMs"),
    );
  // Of several policies, one may have a shorter limit, which the call's would override.
  if (isMoot || resolve(project, policyGivenTo(call)).length > 1) return [];
  return offerOf(analysis, call, `Set ${option} to ${value}`, (draft) =>
    draft.edits.push(...setOptions(draft, call, 1, [[option, String(value)]])),
  );
}

export function callOffers(analysis: Analysis, call: Call, remedy: Remedy): Offer[] {
  if (!canSet(call.arguments[1], remedy.option)) return [];
  const site = routeOf(call) === "run" ? runSiteOf(analysis, call) : undefined;
  const refactoring = (title: string, refactor: (draft: Draft, site: RunSite) => void): Offer[] =>
    site ? offerOf(analysis, call, title, (draft) => refactor(draft, site)) : [];
  switch (remedy.kind) {
    case "hangs":
      return limitOffers(analysis, call, remedy);
    case "bad-format":
      return refactoring("Show the model its mistake with repair()", addRepair);
    case "no-fallback":
      return [
        ...refactoring("Add fallback models", addFallbackModels),
        ...refactoring("Add a degraded result", addDegradedResult),
      ];
    default:
      return [];
  }
}
