import { type Call, type CallLike, lastName, memoize, type Node, propertyOf, receiverOf } from "../ast.js";
import type { Project } from "../project.js";
import { isRun, policyOf } from "../retries/policies.js";
import { isSet, optionOf } from "../values/options.js";
import { resolve } from "../values/resolve.js";
import { unknown, type Value } from "../values/value.js";

/** A call of `llm.run`, `llm.track` or `llm.stream`. */
export interface Run {
  node: Call;
  method: "run" | "track" | "stream";
  callback: Node;
  options: Node | undefined;
  /** The `policy(...)` call, if there is one and it can be seen. */
  policy: CallLike | undefined;
}

function runOf(project: Project, node: Call): Run {
  const [callback, options] = node.arguments;
  const receiver = receiverOf(node);
  const isOnePolicy = resolve(project, receiver).length === 1;
  return {
    node,
    method: lastName(node.callee) as Run["method"],
    callback: callback!,
    options,
    policy: isOnePolicy ? policyOf(project, receiver)?.calls[0] : undefined,
  };
}

export const runsIn: (project: Project) => Run[] = memoize((project: Project) =>
  project.file.calls.filter((call) => isRun(project, call)).map((call) => runOf(project, call)),
);

/** What an option may be, from the run or else from its policy. Empty when both leave it at its default. */
export function settingOf(project: Project, { options, policy }: Run, path: string): Value[] {
  const own = optionOf(project, options, path);
  if (own.length) return own;
  return policy ? optionOf(project, policy.arguments[0], path) : unknown;
}

/** The items of a run's list, such as `models`. Absent unless they are all written out. */
export function listOf(project: Project, { options }: Run, name: string): Node[] | undefined {
  const [list, other] = optionOf(project, options, name);
  if (!list) return [];
  if (other || list.kind !== "array") return undefined;
  const items = list.node.elements.filter((item) => item !== null);
  return items.some(({ type }) => type === "SpreadElement") ? undefined : items;
}

/** Whether the run gives its callback more than one model. A list that is worked out is taken to. */
export function hasSeveralModels(project: Project, run: Run): boolean {
  if (!isSet(project, run.options, "models")) return false;
  const models = listOf(project, run, "models");
  return !models || models.length > 1;
}

/** The `call` of each fallback that is written out, and `undefined` in place of any that is not. */
export function fallbackCallsOf(project: Project, run: Run): (Node | undefined)[] {
  const fallbacks = listOf(project, run, "fallbacks");
  return fallbacks?.map((fallback) => propertyOf(fallback, "call")?.value) ?? [undefined];
}
