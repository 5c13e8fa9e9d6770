import {
  type Call,
  contains,
  descendants,
  type FunctionNode,
  isCall,
  isFunction,
  isNewPromise,
  keyOf,
  lastName,
  type Node,
  ownCode,
  propertyOf,
  unwrap,
} from "../ast.js";
import { httpCallOf } from "../calls/http.js";
import { llmCallOf } from "../calls/recognise.js";
import { returnsFailures } from "../calls/settings.js";
import { type Variable, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { functionsIn } from "../values/value.js";
import { isInHandler } from "./handlers.js";
import { isLogging } from "./logging.js";
import { isConsumed, isConsumedOrReturned, MAX_REACH } from "./reached.js";
import { sourcesOf } from "./sources.js";
import { isWait } from "./waits.js";

/** The call that a retry repeats. */
export interface Work {
  /** From the call written in the retry, through the project's own functions, to the one that can fail. */
  path: Call[];
  kind: "llm" | "http" | "passed-in" | "other";
  /** `fetch` returns a failure; the rest throw it. */
  isFetch: boolean;
  /** The variables that the first call's callee and arguments are made from. */
  uses: Set<Variable | undefined>;
}

type Reach = Pick<Work, "path" | "kind" | "isFetch">;

const RANK = { llm: 0, http: 1, "passed-in": 2, other: 3 };
export const RETRY_WORD: RegExp = /retr(y|ies)/i;
export const OUTCOME_KEY: RegExp = /^(catch|then|ok|status|statusCode|success|error|isOk|isErr)$/;
const HOOK = /^(on|should|is|get|before|after)[A-Z]|^(resolve|reject|log\w*|callback|cb|done|next)$/;

function isPassedIn(call: Call): boolean {
  const callee = unwrap(call.callee);
  const target =
    callee.type === "MemberExpression" && /^(call|apply)$/.test(lastName(callee)) ? callee.object : callee;
  // A callback that is told nothing is no listener.
  const isHook =
    HOOK.test(lastName(target)) && !(/^(callback|cb)$/.test(lastName(target)) && !call.arguments.length);
  return variableOf(target)?.defs[0]?.type === "Parameter" && !isHook;
}

/** A function that we cannot read, but that is named and called like `fetch`. */
function isFetchLike(project: Project, call: Call): boolean {
  const name = lastName(call.callee);
  return (
    /fetch/i.test(name) &&
    !/retr/i.test(name) &&
    propertyOf(call.arguments[1], "method") !== undefined &&
    !functionsIn(resolve(project, call.callee)).length
  );
}

function best(reaches: Reach[]): Reach | undefined {
  return reaches.sort((a, b) => RANK[a.kind] - RANK[b.kind])[0];
}

/** The functions that a call runs: its callee, if that is the project's own, and callbacks written in it. */
function functionsRunBy(project: Project, call: Call): FunctionNode[] {
  const callbacks = /^(then|catch|finally)$/.test(lastName(call.callee))
    ? []
    : (call.arguments as Node[]).filter(isFunction);
  return [...callbacks, ...functionsIn(resolve(project, call.callee))];
}

/** The calls in a function that may be slow or fail: those that are awaited, chained or returned. */
function promisesIn(fn: FunctionNode): Call[] {
  return ownCode(fn.body).filter(
    (node): node is Call => isCall(node) && !isLogging(node) && isConsumedOrReturned(node),
  );
}

function reachOf(project: Project, call: Call, depth: number): Reach {
  const llm = llmCallOf(project, call);
  const mayBeHttp =
    /fetch|axios|^(requestUrl|get|post|put|patch|delete|head|request)$/i.test(
      originOf(unwrap(call.callee)).name,
    ) || unwrap(call.callee).type === "Identifier";
  const http = mayBeHttp ? httpCallOf(project, call) : undefined;
  const isFetch = http !== undefined && returnsFailures(project, http);
  if ((llm && !llm.isIndirect) || http) return { path: [call], kind: llm ? "llm" : "http", isFetch };
  if (isFetchLike(project, call)) return { path: [call], kind: "http", isFetch: true };
  if (!depth && isPassedIn(call)) return { path: [call], kind: "passed-in", isFetch };
  const plain: Reach = { path: [call], kind: "other", isFetch };
  if (depth >= MAX_REACH) return plain;
  return project.once(call, `reach from ${depth}`, plain, plain, () => {
    const inner = best(
      functionsRunBy(project, call)
        .flatMap((fn) =>
          promisesIn(fn).map((next) => reachOf(project, next, contains(call, fn) ? depth : depth + 1)),
        )
        .filter(({ path }) => !path.includes(call)),
    );
    return inner && inner.kind !== "other" ? { ...inner, path: [call, ...inner.path] } : plain;
  });
}

function isInTry(node: Node, scope: Node): boolean {
  for (let up = node; up !== scope && up.parent; up = up.parent) {
    if (up.parent.type === "TryStatement" && up.parent.block === up && up.parent.handler) return true;
  }
  return false;
}

/** A cheap first test: code that neither catches, nor looks at a status, calls a model or says so, is no retry. */
export function noticesFailure(project: Project, scope: Node): boolean {
  return descendants(scope).some(
    (node) =>
      node.type === "CatchClause" ||
      (isCall(node)
        ? llmCallOf(project, node)
        : RETRY_WORD.test(lastName(node)) || OUTCOME_KEY.test(keyOf(node) ?? "")),
  );
}

/** The calls in `scope` that could be the work, found without looking at other files. */
export function possibleWork(scope: Node, returnsCount = false): Call[] {
  const runsHere = (node: Node): boolean => !isFunction(node) || isNewPromise(node.parent);
  const calls = descendants(scope, runsHere).filter((node): node is Call => {
    if (
      !isCall(node) ||
      isLogging(node) ||
      /^(then|catch|finally|race|all|json|text)$/.test(lastName(node.callee))
    )
      return false;
    return (returnsCount ? isConsumedOrReturned(node) : isConsumed(node)) && !isInHandler(node, scope);
  });
  return [...calls.filter((call) => isInTry(call, scope)), ...calls.filter((call) => !isInTry(call, scope))];
}

export function chooseWork(project: Project, calls: Call[], scope: Node): Work | undefined {
  const reach = best(calls.filter((call) => !isWait(project, call)).map((call) => reachOf(project, call, 0)));
  return reach && { ...reach, uses: sourcesOf(reach.path[0]!, scope).variables };
}
