import { langchain } from "../../sdks/langchain.js";
import { RETRY_LIBRARIES, type RetryLibrary } from "../../sdks/retry-libraries.js";
import { type Call, type CallLike, descendants, isCall, lastName, type Node, receiverOf } from "../ast.js";
import { langchainCall } from "../calls/langchain.js";
import { hasRelease } from "../files/manifests.js";
import type { Project } from "../project.js";
import { isGuess, optionOf, soleConstant } from "../values/options.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, functionsIn, type Value } from "../values/value.js";
import { isWait } from "../work/waits.js";
import { llmCallsRunBy, repeatedBy, statusRepeatedBy, UNSEEN_WORK } from "./callbacks.js";
import { spreadOfFunction } from "./randomness.js";
import type { Retry } from "./retry.js";

/** A call is traced to a library only if its package is named like one, or else its own name is. */
export const RETRY_MODULE: RegExp = /retry|backoff|cockatiel/;
export const RETRY_FUNCTION: RegExp = /^(p|async|axios)?retry$|^backoff$/i;

function countOf(values: Value[], byDefault: number, extra: number): number | undefined {
  const count = values.length ? soleConstant(values) : byDefault;
  return typeof count === "number" ? count + extra : undefined;
}

/** Whether the project's release of a library has its predicates, if that is known. */
export function hasPredicates(
  project: Project,
  { name, predicatesSince }: RetryLibrary,
): boolean | undefined {
  return predicatesSince ? hasRelease(project, name, predicatesSince) : true;
}

function tableRetry(project: Project, node: Call, library: RetryLibrary): Retry {
  const [callback, options] = node.arguments;
  const option = (name: string): Value[] => optionOf(project, options, name);
  const repeated = repeatedBy(project, callback);
  const attempts = countOf(
    option(library.count.option),
    library.count.byDefault,
    library.count.counts === "retries" ? 1 : 0,
  );
  const jitter = option(library.jitter.option);
  const isJittered = jitter.length
    ? ![false, "none"].includes(soleConstant(jitter) as never)
    : library.jitter.byDefault;
  const hooks = library.hooks.flatMap(option);
  const hookWaits = functionsIn(hooks).some((fn) =>
    descendants(fn).some((inner) => isCall(inner) && isWait(project, inner)),
  );
  const predicates = hasPredicates(project, library) === false ? [] : library.predicates.flatMap(option);
  const guards = { predicates, hooks, takesBail: !library.predicates.length };
  return {
    node,
    subject: library.name,
    library,
    work: repeated?.work,
    isRemote: repeated !== undefined && repeated.work.kind !== "other",
    repeatsStatus: statusRepeatedBy(project, repeated, guards),
    wait: hookWaits
      ? "unknown"
      : soleConstant(option(library.firstWait)) === 0
        ? "none"
        : isJittered
          ? "random"
          : "fixed",
    isUnbounded:
      (attempts === Infinity || soleConstant(option("forever")) === true) &&
      !library.deadlines.some((name) => option(name).length) &&
      !guards.predicates.length &&
      !hooks.length,
    attempts: () => attempts,
    llmCalls: () => llmCallsRunBy(project, callback),
  };
}

/** The `.execute(...)` calls in this file that go through a cockatiel policy, alone or wrapped with others. */
function executionsOf(project: Project, policy: Call): Call[] {
  const madeBy = (node: Node | undefined): CallLike[] =>
    externalsIn(resolve(project, node)).flatMap(({ calls }) => calls);
  const goesThroughPolicy = (execution: Call): boolean => {
    // A set, since `guarded = wrap(guarded, other)` is made from itself.
    const makers = new Set(madeBy(receiverOf(execution)));
    for (const maker of makers) {
      if (lastName(maker.callee) === "wrap")
        for (const inner of maker.arguments.flatMap(madeBy)) makers.add(inner);
    }
    return makers.has(policy);
  };
  return project.file.calls.filter((call) => lastName(call.callee) === "execute" && goesThroughPolicy(call));
}

function cockatielRetry(project: Project, node: Call): Retry {
  const [handler, options] = node.arguments;
  const callbacks = executionsOf(project, node).map((call) => call.arguments[0]);
  const repeated = callbacks
    .flatMap((callback) => repeatedBy(project, callback) ?? [])
    .find(({ work }) => work.kind !== "other");
  const [filter] = externalsIn(resolve(project, handler));
  const predicates =
    filter?.path === "handleAll"
      ? []
      : filter?.path === "handleWhen()"
        ? resolve(project, filter.calls[0]!.arguments[0])
        : undefined;
  const backoffs = optionOf(project, options, "backoff");
  const [backoff] = externalsIn(backoffs);
  const generator = externalsIn(optionOf(project, backoff?.calls[0]?.arguments[0], "generator"))[0]?.path;
  const isFixed =
    /^(Constant|Iterable)Backoff\(\)$/.test(backoff?.path ?? "") || generator === "noJitterGenerator";
  // cockatiel's `maxAttempts` counts retries.
  const attempts = countOf(optionOf(project, options, "maxAttempts"), Infinity, 1);
  return {
    node,
    subject: "cockatiel's retry",
    configured: "cockatiel",
    work: repeated?.work,
    isRemote: repeated !== undefined,
    repeatsStatus: predicates && statusRepeatedBy(project, repeated, { predicates, hooks: [] }),
    wait: !backoffs.length ? "none" : isFixed ? "fixed" : "unknown",
    isUnbounded:
      attempts === Infinity && !project.file.calls.some((call) => lastName(call.callee) === "timeout"),
    attempts: () => attempts,
    llmCalls: () => callbacks.flatMap((callback) => llmCallsRunBy(project, callback)),
  };
}

function axiosRetry(project: Project, node: Call): Retry {
  const option = (name: string): Value[] => optionOf(project, node.arguments[1], name);
  const predicates = option("retryCondition");
  const [delay] = option("retryDelay");
  const isLinear = delay?.kind === "external" && delay.path.startsWith("linearDelay");
  return {
    node,
    subject: "axios-retry",
    configured: "axios-retry",
    isRemote: true,
    // Its own condition admits only network errors, and 429 or 5xx on idempotent requests.
    repeatsStatus: predicates.length
      ? statusRepeatedBy(project, { work: UNSEEN_WORK }, { predicates, hooks: [] })
      : undefined,
    wait: !delay
      ? "none"
      : delay.kind === "function"
        ? spreadOfFunction(project, delay.node)
        : isLinear
          ? "fixed"
          : "unknown",
    isUnbounded: soleConstant(option("retries")) === Infinity,
    llmCalls: () => [],
  };
}

function langchainRetry(project: Project, node: Call): Retry | undefined {
  const model = langchainCall(project, node, resolve(project, receiverOf(node)), "invoke");
  if (!model) return undefined;
  const [options] = node.arguments;
  const attempts = countOf(optionOf(project, options, "stopAfterAttempt"), 3, 0);
  return {
    node,
    subject: `${langchain.name}'s withRetry`,
    configured: "withRetry",
    isRemote: true,
    repeatsStatus: statusRepeatedBy(
      project,
      { work: UNSEEN_WORK },
      { predicates: [], hooks: optionOf(project, options, "onFailedAttempt") },
    ),
    wait: "random",
    isUnbounded: attempts === Infinity,
    attempts: () => attempts,
    llmCalls: () => [model],
  };
}

/** The retry that a call of a known library sets up. */
export function libraryRetry(project: Project, node: Call): Retry | undefined {
  if (lastName(node.callee) === "withRetry" && receiverOf(node)) return langchainRetry(project, node);
  const { module, name } = originOf(receiverOf(node) ?? node.callee);
  const isFromPackage = module !== undefined && !/^(\.|[@~]\/|#)/.test(module);
  if (!(isFromPackage ? RETRY_MODULE.test(module) : RETRY_FUNCTION.test(name))) return undefined;
  const [callee] = externalsIn(resolve(project, node.callee));
  // Options that we cannot see may hold anything.
  if (!callee || isGuess(optionOf(project, node.arguments[1], "unlisted"), "unlisted")) return undefined;
  if (callee.module === "cockatiel")
    return callee.path === "retry" ? cockatielRetry(project, node) : undefined;
  if (callee.module === "axios-retry") return callee.path ? undefined : axiosRetry(project, node);
  const library = RETRY_LIBRARIES.find(
    ({ modules, path }) => modules.test(callee.module) && path.test(callee.path),
  );
  const retry = library && tableRetry(project, node, library);
  return retry?.attempts?.() === 1 ? undefined : retry;
}
