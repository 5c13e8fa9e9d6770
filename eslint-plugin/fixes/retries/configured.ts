import type { RetryLibrary } from "../../sdks/retry-libraries.js";
import { descendants, isCall, lastName, type Node, propertyOf } from "../../analysis/ast.js";
import { optionOf } from "../../analysis/values/options.js";
import { hasPredicates } from "../../analysis/retries/libraries.js";
import type { Retry } from "../../analysis/retries/retry.js";
import type { Value } from "../../analysis/values/value.js";
import { setOptions, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { replace, Unsafe } from "../edit.js";
import { acts, reaches } from "./inert.js";
import { errorTest, plainTest } from "./permanent.js";

export type Aspect = "guard" | "jitter" | "backoff" | "cap";

/** The attempts that an added cap allows, counting the first. */
export const CAP = 5;

type Remedies = Partial<Record<Aspect, () => Settings>>;

function throwingHook({ style }: Draft, test: string): string {
  return `(error) => { if (${test}) throw error${style.semicolon} }`;
}

function libraryGuard(draft: Draft, { node, work }: Retry, library: RetryLibrary): Settings {
  const { name, predicates, hooks, predicatesSince } = library;
  const isSupported = hasPredicates(draft.analysis.project, library);
  if (isSupported === false)
    return [[hooks[0]!, throwingHook(draft, errorTest(draft, node, "error", work).holds)]];
  if (!isSupported) draft.check(`${name} is at release ${predicatesSince} or later`);
  const options = isCall(node) ? node.arguments[1] : undefined;
  const doesMore = (part: Node): boolean =>
    /^(If|Throw)Statement$/.test(part.type) || reaches(draft.analysis.project, part, acts);
  const mayMend = (hook: Value): boolean => hook.kind !== "function" || descendants(hook.node).some(doesMore);
  const mending = hooks.find((option) => optionOf(draft.analysis.project, options, option).some(mayMend));
  if (mending) draft.check(`\`${mending}\` does not mend a permanent failure, or wait for the last attempt`);
  return [[predicates[0]!, `(failure) => ${errorTest(draft, node, "failure", work).fails}`]];
}

function libraryRemedies(draft: Draft, retry: Retry, library: RetryLibrary): Remedies {
  const { jitter, firstWait, count, predicates } = library;
  const randomised: Settings = [[jitter.option, jitter.on === true ? "true" : draft.quoted(jitter.on)]];
  const forever = isCall(retry.node) && propertyOf(retry.node.arguments[1], "forever");
  return {
    guard: predicates.length ? () => libraryGuard(draft, retry, library) : undefined,
    jitter: () => randomised,
    backoff: () => [[firstWait, "1000"], ...(jitter.byDefault ? [] : randomised)],
    cap: () => [
      [count.option, String(count.counts === "retries" ? CAP - 1 : CAP)],
      ...(forever ? [["forever", "false"] as const] : []),
    ],
  };
}

function remediesOf(draft: Draft, retry: Retry): Remedies {
  const { library, configured, node } = retry;
  if (library) return libraryRemedies(draft, retry, library);
  const exponential = (): Settings => [
    ["backoff", `new ${draft.use("ExponentialBackoff", node, "cockatiel")}()`],
  ];
  const axiosDelay = (): Settings => [
    ["retryDelay", `${isCall(node) ? draft.text(node.callee) : ""}.exponentialDelay`],
  ];
  const remedies: Record<NonNullable<Retry["configured"]>, Remedies> = {
    cockatiel: { jitter: exponential, backoff: exponential, cap: () => [["maxAttempts", String(CAP - 1)]] },
    "axios-retry": { jitter: axiosDelay, backoff: axiosDelay, cap: () => [["retries", String(CAP - 1)]] },
    withRetry: {
      guard: () => [["onFailedAttempt", throwingHook(draft, plainTest(draft, node, "error").holds)]],
      cap: () => [["stopAfterAttempt", String(CAP)]],
    },
    policy: {
      jitter: () => [["backoff.jitter", draft.quoted("equal")]],
      backoff: () => [["backoff.baseMs", "1000"]],
      cap: () => [["maxAttempts", String(CAP)]],
    },
  };
  return configured ? remedies[configured] : {};
}

/** Mends a retry that a library or a policy makes, through its options. Says whether it has a way to. */
export function reconfigure(draft: Draft, retry: Retry, aspect: Aspect): boolean {
  const { node, configured, library } = retry;
  if (!isCall(node)) return false;
  const [filter] = node.arguments;
  if (aspect === "guard" && configured === "cockatiel" && filter && lastName(filter) === "handleAll") {
    const { fails } = errorTest(draft, node, "error", retry.work);
    draft.edits.push(replace(filter, `${draft.use("handleWhen", node, "cockatiel")}((error) => ${fails})`));
    return true;
  }
  const settings = remediesOf(draft, retry)[aspect]?.();
  if (!settings) return false;
  // Only a switch such as p-retry's adds to a wait. The other kinds of jitter take from it.
  const jitterOnlyAdds = library?.jitter.on === true;
  if (aspect === "jitter" && !jitterOnlyAdds) draft.check("shorter waits will do");
  const index = configured === "policy" || configured === "withRetry" ? 0 : 1;
  const options = node.arguments[index];
  if (
    aspect === "guard" &&
    options &&
    (options.type !== "ObjectExpression" || optionOf(draft.analysis.project, options, settings[0]![0]).length)
  )
    throw new Unsafe("it may have a predicate already");
  draft.edits.push(...setOptions(draft, node, index, settings));
  return true;
}
