import { isCall, lastName, propertyOf } from "../../analysis/ast.js";
import type { Retry } from "../../analysis/retries/retry.js";
import { setOptions, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { replace, Unsafe } from "../edit.js";

export type Aspect = "guard" | "jitter" | "backoff" | "cap";

/** The attempts that an added cap allows, counting the first. */
export const CAP = 5;

type Remedies = Partial<Record<Aspect, () => Settings>>;

function remediesOf(draft: Draft, { library, configured, node }: Retry): Remedies {
  const isPermanent = (): string => draft.use("isPermanent", node);
  if (library) {
    const { jitter, firstWait, count, guard } = library;
    const randomised: Settings = [[jitter.option, jitter.on === true ? "true" : draft.quoted(jitter.on)]];
    const forever = isCall(node) && propertyOf(node.arguments[1], "forever");
    return {
      guard: guard && (() => [guard(isPermanent())]),
      jitter: () => randomised,
      backoff: () => [[firstWait, "1000"], ...(jitter.byDefault ? [] : randomised)],
      cap: () => [
        [count.option, String(count.counts === "retries" ? CAP - 1 : CAP)],
        ...(forever ? [["forever", "false"] as const] : []),
      ],
    };
  }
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
      guard: () => [
        [
          "onFailedAttempt",
          `(error) => { if (${isPermanent()}(error)) throw error${draft.style.semicolon} }`,
        ],
      ],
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
  const { node, configured } = retry;
  if (!isCall(node)) return false;
  const [filter] = node.arguments;
  if (aspect === "guard" && configured === "cockatiel" && filter && lastName(filter) === "handleAll") {
    draft.edits.push(
      replace(
        filter,
        `${draft.use("handleWhen", node, "cockatiel")}((error) => !${draft.use("isPermanent", node)}(error))`,
      ),
    );
    return true;
  }
  const settings = remediesOf(draft, retry)[aspect]?.();
  if (!settings) return false;
  const index = configured === "policy" || configured === "withRetry" ? 0 : 1;
  const options = node.arguments[index];
  if (
    aspect === "guard" &&
    options &&
    (options.type !== "ObjectExpression" || propertyOf(options, settings[0]![0]))
  )
    throw new Unsafe("it may have a predicate already");
  draft.edits.push(...setOptions(draft, node, index, settings));
  return true;
}
