import { SDK_ATTEMPTS } from "../../../runtime/classify/kinds.js";
import { SDKS } from "../../sdks/index.js";
import { PACKAGE } from "../../settings.js";
import { type Call, type CallLike, isFunction, lastName, type Node, receiverOf } from "../ast.js";
import { abilitiesOf, settingsOf } from "../calls/abilities.js";
import type { LlmCall } from "../calls/llm-call.js";
import { hasRelease } from "../files/manifests.js";
import type { Project } from "../project.js";
import { optionOf, soleConstant } from "../values/options.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { type External, externalsIn, type Value } from "../values/value.js";
import { llmCallsRunBy } from "./callbacks.js";
import type { Retry } from "./retry.js";

// Our own runtime, as the rules see it.

const PERMANENT_KINDS = { auth: 401, bad_request: 400 };

function isOurs(value: Value, path: RegExp): boolean {
  return value.kind === "external" && value.module.split("/")[0] === PACKAGE && path.test(value.path);
}

function oursIn(project: Project, node: Node | undefined, path: RegExp): External | undefined {
  return externalsIn(resolve(project, node)).find((value) => isOurs(value, path));
}

/** The policy that an expression is. It has no calls if only its type, or the `policy` setting, says so. */
export function policyOf(
  project: Project,
  node: Node | undefined,
): { calls: readonly CallLike[] } | undefined {
  const traced = oursIn(project, node, /^[pP]olicy\(\)$/);
  const origin = node && originOf(node);
  return (
    traced ?? (origin?.module && origin.name === project.settings.policy?.name ? { calls: [] } : undefined)
  );
}

/** Whether the call is `llm.run(...)`, `llm.track(...)` or `llm.stream(...)`. */
export function isRun(project: Project, call: Call): boolean {
  const [first] = call.arguments;
  const takesFunction = isFunction(first) || first?.type === "Identifier";
  return (
    takesFunction &&
    /^(run|track|stream)$/.test(lastName(call.callee)) &&
    policyOf(project, receiverOf(call)) !== undefined
  );
}

/** The attempts that a policy makes for a lasting 503. */
function attemptsOf(project: Project, policy: Node | undefined, runOptions?: Node): number | undefined {
  const made = policyOf(project, policy)?.calls[0];
  for (const options of [runOptions, made?.arguments[0]]) {
    const given = optionOf(project, options, "maxAttempts");
    const byKind = ["overloaded", "unlessPermanent"].flatMap((key) =>
      optionOf(project, options, `maxAttempts.${key}`),
    );
    const values = given[0]?.kind === "object" ? byKind.slice(0, 1) : given;
    if (values.length) return soleConstant(values) as number | undefined;
  }
  return made && SDK_ATTEMPTS;
}

function onlyStacking(
  node: Node,
  subject: string,
  attempts: number | undefined,
  llmCalls: () => LlmCall[],
  clients?: readonly CallLike[],
): Retry | undefined {
  return attempts === 1
    ? undefined
    : {
        node,
        subject,
        isRemote: true,
        wait: "unknown",
        attempts: () => attempts,
        llmCalls,
        clients,
        isPolicy: true,
      };
}

/** Whether `origin` gives its client `protectedFetch`, in a release that can take it. Absent if it gives no `fetch`. */
function givesProtectedFetch(project: Project, origin: CallLike): boolean | undefined {
  const abilities = abilitiesOf(project, origin);
  const given = optionOf(project, settingsOf(project, origin), abilities?.fetch?.option ?? "fetch");
  if (!given.length) return undefined;
  const isTooOld =
    abilities?.fetch && hasRelease(project, abilities.package, abilities.fetch.since) === false;
  return !isTooOld && given.every((value) => isOurs(value, /^protectedFetch\(\)$/));
}

/** Whether a policy decides how many requests the call sends, even with the SDK's own retries on. */
export function yieldsToPolicy(project: Project, { sdk, origins }: LlmCall): boolean {
  if (!sdk.yieldsToFetch) return false;
  const givenBy = (type: `${CallLike["type"]}`): (boolean | undefined)[] =>
    origins.filter((origin) => origin.type === type).map((origin) => givesProtectedFetch(project, origin));
  // `withOptions` comes later on the client's path, and wins. The client may be any of several that are made.
  const derived = givenBy("CallExpression").findLast((gives) => gives !== undefined);
  const made = givenBy("NewExpression");
  return derived ?? (made.length > 0 && made.every(Boolean));
}

/** `new Client({ fetch: protectedFetch(llm) })`, judged as if every call of that client were made here. */
function fetchRetry(project: Project, node: Call): Retry | undefined {
  const made = node.parent.parent?.parent;
  if (node.parent.type !== "Property" || made?.type !== "NewExpression") return undefined;
  const [client] = externalsIn(resolve(project, made));
  const sdk = SDKS.find(
    ({ modules, client: path, takesFetch }) =>
      client && takesFetch && modules.test(client.module) && path.test(client.path),
  );
  if (!sdk) return undefined;
  // A stand-in with no arguments: only the client's own setting counts.
  const call: LlmCall = {
    node: { ...node, arguments: [] },
    sdk,
    method: "",
    shape: "promise",
    origins: [made],
  };
  return onlyStacking(node, "protectedFetch", attemptsOf(project, node.arguments[0]), () => [call], [made]);
}

export function policyRetry(project: Project, node: Call): Retry | undefined {
  const [first, second] = node.arguments;
  if (isRun(project, node)) {
    return onlyStacking(node, "This policy", attemptsOf(project, receiverOf(node), second), () =>
      llmCallsRunBy(project, first),
    );
  }
  const { name, module } = originOf(node.callee);
  if (
    !/^(policy|protectedFetch)$/.test(name) ||
    module?.startsWith(".") ||
    !oursIn(project, node.callee, /./)
  )
    return undefined;
  if (name === "protectedFetch") return fetchRetry(project, node);
  const option = (path: string): unknown => soleConstant(optionOf(project, first, path));
  return {
    node,
    subject: "This policy",
    isRemote: true,
    repeatsStatus: Object.entries(PERMANENT_KINDS).find(
      ([kind]) => Number(option(`maxAttempts.${kind}`)) > 1,
    )?.[1],
    wait: option("backoff.baseMs") === 0 ? "none" : option("backoff.jitter") === "none" ? "fixed" : "random",
    isUnbounded:
      option("maxAttempts") === Infinity &&
      option("timeout.waitMs") === Infinity &&
      !optionOf(project, first, "timeout.totalMs").length,
    llmCalls: () => [],
    configured: "policy",
  };
}

/** A policy inside an AI SDK call, by way of its model's middleware or its provider's `fetch`. */
export function innerPolicyRetry(project: Project, call: LlmCall, guard: External): Retry | undefined {
  if (guard.module.split("/")[0] !== PACKAGE || call.sdk.takesFetch) return undefined;
  // The middleware's own `wrap` keeps the AI SDK from retrying.
  if (guard.path.endsWith(".wrap()") && call.sdk.modules.test("ai")) return undefined;
  return onlyStacking(
    call.node,
    "The policy inside this model",
    attemptsOf(project, guard.calls[0]?.arguments[0]),
    () => [call],
    call.sdk.hasNoClient ? undefined : call.origins,
  );
}
