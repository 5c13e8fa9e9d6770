import {
  type Call,
  callOf,
  chainedCall,
  closest,
  descendants,
  followsAwait,
  type FunctionNode,
  isCall,
  isFunction,
  lastName,
  type Node,
  wrapped,
} from "../ast.js";
import { isImported, readsOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, functionsIn, GLOBAL } from "../values/value.js";
import { isInHandler } from "./handlers.js";

/** How a call waits. */
export interface Wait {
  /** The argument that says how long, if it is one of this call's. */
  delay?: Node;
  /** For a function of the project's own: the wait inside it. */
  inner?: { fn: FunctionNode; call: Call };
}

const WAIT_NAMES =
  /^_?(sleep|delay|wait|pause|snooze|backoff|waitForTimeout|setTimeout)(Ms|Async|For|Promise|P)?$/i;
/** Only functions with such names are looked into, since that can mean parsing another file. */
const MAY_WAIT = /sleep|delay|wait|pause|snooze|backoff|timeout|nap|rest|retry|cool|throttle/i;

/** Whether a `setTimeout` holds the code up, rather than guarding it with a timeout. */
function isDelayingTimer(timer: Call): boolean {
  const executor = closest(timer, isFunction);
  const promise = executor?.parent;
  if (promise?.type !== "NewExpression" || lastName(promise.callee) !== "Promise") {
    const [callback] = timer.arguments;
    return (
      callback !== undefined &&
      !descendants(callback).some(
        (node) =>
          (callOf(node) || chainedCall(node) || node === callback) &&
          /abort|reject|cancel|kill|destroy/i.test(lastName(node)),
      )
    );
  }
  const resolveParam = executor!.params[0] && variableOf(executor!.params[0]);
  const resolves = resolveParam !== undefined && readsOf(resolveParam).length > 0;
  const holder = promise.parent.type === "VariableDeclarator" ? variableOf(promise.parent.id) : undefined;
  // One that is kept for later, or stands in a list, is a timeout to be raced.
  const isRaced = holder ? !readsOf(holder).some(followsAwait) : promise.parent.type === "ArrayExpression";
  // `.catch(reject)` only passes on the failure of what the timer starts.
  const passesOn = ({ parent }: Node): boolean =>
    isCall(parent) && /^(then|catch)$/.test(lastName(parent.callee));
  const rejects =
    executor!.params[1] &&
    descendants(timer).some(
      (node) =>
        node.type === "Identifier" &&
        node.name === lastName(executor!.params[1]!) &&
        !passesOn(node) &&
        !isInHandler(node, timer),
    );
  return resolves && !isRaced && !rejects;
}

function findWait(project: Project, call: Call): Wait | undefined {
  const name = lastName(call.callee);
  const isAwaited = /Await|Return|Arrow/.test(wrapped(call).parent!.type) || chainedCall(call) !== undefined;
  const isLocal = !isImported(call.callee) && call.callee.type === "Identifier";
  if (!MAY_WAIT.test(name) && !(isAwaited && (isLocal || call.arguments.length === 1))) return undefined;

  // `element.waitFor({ state })` waits for something to happen, not for a time.
  if (call.arguments[0]?.type === "ObjectExpression" && /waitFor/i.test(name)) return undefined;
  const callees = resolve(project, call.callee);
  for (const { module, path, calls } of externalsIn(callees)) {
    if (module === GLOBAL && path === "setTimeout")
      return isDelayingTimer(call) ? { delay: call.arguments[1] } : undefined;
    const isPromisified =
      path.endsWith("promisify()") && lastName(calls[0]?.arguments[0] ?? call) === "setTimeout";
    if (isPromisified || /^(timers\/promises|delay|sleep-promise)$/.test(module) || WAIT_NAMES.test(name))
      return { delay: call.arguments[0] };
  }
  for (const fn of functionsIn(callees)) {
    const calls = descendants(fn.body).filter(isCall);
    const inner = calls.find((candidate) => waitOf(project, candidate));
    // A function that awaits other things too is work with a pause in it, not a wait.
    const awaitsMore = calls.some(
      (other) => other.parent.type === "AwaitExpression" && !waitOf(project, other),
    );
    if (inner && !awaitsMore && (MAY_WAIT.test(name) || calls.length <= 3))
      return { inner: { fn, call: inner } };
  }
  return undefined;
}

export function waitOf(project: Project, call: Call): Wait | undefined {
  return project.once(waitOf, call, undefined, undefined, () => findWait(project, call));
}

export function isWait(project: Project, call: Call): boolean {
  return waitOf(project, call) !== undefined;
}
