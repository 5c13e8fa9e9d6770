import {
  type Call,
  type CallLike,
  keyOf,
  lastName,
  type Node,
  propertyOf,
  receiverOf,
  unwrap,
} from "../analysis/ast.js";
import type { Analysis } from "../analysis/index.js";
import { routeOf } from "../analysis/protecting-calls.js";
import { policyOf } from "../analysis/retries/policies.js";
import { isSet, optionOf, soleConstant } from "../analysis/values/options.js";
import { resolve } from "../analysis/values/resolve.js";
import { setOptions } from "./call-options.js";
import { Draft } from "./draft.js";
import { attempt, isOffer, type Offer, tabStop } from "./edit.js";
import { addDegradedResult, addFallbackModels, addRepair } from "./refactors/index.js";
import { type RunSite, runSiteOf } from "./refactors/run-site.js";

// The edits that follow advice from a log. They all change how a call fails, so none is made unattended.

/** As a piece of advice has them. */
export interface Remedy {
  kind: string;
  option: string;
  value?: number;
}

const STAND_INS = ["models", "fallbacks", "fallbackModels", "degrade"];

/** Whether options are absent or all to be seen. Any others may be `undefined`, or hold a caller's own choice. */
function isWrittenOut(options: Node | undefined): boolean {
  const object = options && unwrap(options);
  return (
    !object ||
    (object.type === "ObjectExpression" && object.properties.every((part) => keyOf(part) !== undefined))
  );
}

/** Whether the option at a dotted path can be set in place, with no computed value lost. */
function canSet(options: Node | undefined, path: string): boolean {
  const [name, inner] = path.split(".");
  if (!inner) return isWrittenOut(options);
  const owner = propertyOf(options, name!)?.value;
  const value = propertyOf(owner, inner)?.value;
  return isWrittenOut(options) && isWrittenOut(owner) && (!value || value.type === "Literal");
}

/** Whether no caller can choose another value for an option, as one can through a later spread. */
function isDecidedHere(options: Node | undefined, path: string): boolean {
  if (!options) return true;
  const object = unwrap(options);
  if (object.type !== "ObjectExpression") return false;
  const [name] = path.split(".");
  // A spread or a computed key has no name that can be read here.
  const keys = object.properties.map(keyOf);
  return !keys.includes(undefined) || keys.lastIndexOf(name) > keys.lastIndexOf(undefined);
}

/** The `policy(...)` behind a protected call, if there is just one and it can be seen. */
export function policyBehind({ project }: Analysis, call: Call): CallLike | undefined {
  const policy: Node | undefined = routeOf(call) === "run" ? receiverOf(call) : call.arguments[0];
  return resolve(project, policy).length === 1 ? policyOf(project, policy)?.calls[0] : undefined;
}

/** Whether the code already does what is advised, so that the advice rests on runs from before a change. */
export function isFollowed(analysis: Analysis, call: Call, { kind, option, value }: Remedy): boolean {
  const { project } = analysis;
  const [, options] = call.arguments;
  if (kind.startsWith("dead-")) return false;
  if (kind === "no-fallback")
    return STAND_INS.filter((name) => isDecidedHere(options, name)).some((name) => {
      const [list] = optionOf(project, options, name);
      const fewest = name === "models" ? 2 : 1;
      return list?.kind === "array" ? list.node.elements.length >= fewest : isSet(project, options, name);
    });
  const isPolicyOnly = kind === "rate-limit";
  if (!isPolicyOnly && !isDecidedHere(options, option)) return false;
  const policyOptions = policyBehind(analysis, call)?.arguments[0];
  const owners = isPolicyOnly ? [policyOptions] : [options, policyOptions];
  const owner = owners.find((candidate) => isSet(project, candidate, option));
  if (!owner) return false;
  const given = soleConstant(optionOf(project, owner, option));
  // With no number in the advice, the log does not say whether a limit that is set is the right one.
  if (value === undefined) return kind !== "rate-limit";
  return typeof given === "number" && given <= value;
}

function offerOf(analysis: Analysis, place: Node, title: string, write: (draft: Draft) => void): Offer[] {
  const outcome = attempt(() => {
    const draft = new Draft(analysis, place);
    write(draft);
    return draft.offer(title);
  });
  return isOffer(outcome) ? [outcome] : [];
}

function settingOffer(
  analysis: Analysis,
  call: CallLike,
  index: number,
  title: string,
  setting: [string, string],
): Offer[] {
  return offerOf(analysis, call, title, (draft) =>
    draft.edits.push(...setOptions(draft, call, index, [setting])),
  );
}

/** For the `policy(...)` in the analysed file. Where the log gives no limit, it is left to fill in. */
export function rateLimitOffers(analysis: Analysis, policy: CallLike, { option, value }: Remedy): Offer[] {
  const [options] = policy.arguments;
  if (!canSet(options, option) || (value === undefined && propertyOf(options, "rateLimit"))) return [];
  return value === undefined
    ? settingOffer(analysis, policy, 0, "Give the policy a rateLimit to fill in", [
        "rateLimit.requestsPerMinute",
        tabStop("500"),
      ])
    : settingOffer(analysis, policy, 0, `Set the policy's ${option} to ${value}`, [option, String(value)]);
}

/** The edits to the call itself. */
export function callOffers(analysis: Analysis, call: Call, { kind, option, value }: Remedy): Offer[] {
  if (!canSet(call.arguments[1], option)) return [];
  const route = routeOf(call);
  const site = route === "run" ? runSiteOf(analysis, call) : undefined;
  const refactoring = (title: string, refactor: (draft: Draft, site: RunSite) => void): Offer[] =>
    site ? offerOf(analysis, call, title, (draft) => refactor(draft, site)) : [];

  if (kind === "hangs") {
    // A stream that has `firstChunkMs` does not go by `attemptMs`, and the log does not show what that should be.
    const owners = [call.arguments[1], policyBehind(analysis, call)?.arguments[0]];
    const isMoot =
      lastName(call.callee) === "stream" &&
      owners.some((owner) => isSet(analysis.project, owner, "timeout.firstChunkMs"));
    return isMoot
      ? []
      : settingOffer(analysis, call, 1, `Set ${option} to ${value}`, [option, String(value)]);
  }
  if (kind === "bad-format") return refactoring("Show the model its mistake with repair()", addRepair);
  if (kind !== "no-fallback") return [];
  if (route === "policyMiddleware")
    return settingOffer(analysis, call, 1, "Add fallback models", [
      "fallbackModels",
      `[${tabStop("/* another model */")}]`,
    ]);
  return [
    ...refactoring("Add fallback models", addFallbackModels),
    ...refactoring("Add a degraded result", addDegradedResult),
  ];
}
