import {
  type Call,
  contains,
  descendants,
  dottedName,
  type FunctionNode,
  isCall,
  isCallOf,
  isFunction,
  isNewPromise,
  lastName,
  type Node,
} from "../ast.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { functionsIn } from "../values/value.js";

// A race is code that stops waiting for a promise when something else, mostly a timer, comes first.

const RACES_BY_NAME = /timeout|deadline/i;

const isPromiseRace = (node: Node): boolean =>
  isCall(node) && /^Promise\.(race|any)$/.test(dottedName(node.callee));

/** A promise's executor that sets a timer beside `work`, rather than starting `work` from the timer. */
export function racesByHand(fn: FunctionNode, work?: Node): boolean {
  const { parent, params, body } = fn;
  if (!isNewPromise(parent)) return false;
  const isTimer = (node: Node): boolean => isCallOf(node, "setTimeout");
  // `new Promise((resolve) => setTimeout(resolve, ms))` is only a wait.
  return (
    params.length > 0 &&
    !isTimer(body) &&
    descendants(body).some((node) => isTimer(node) && !(work && contains(node, work)))
  );
}

/** Whether `call` races what it is given. */
export function isRace(project: Project, call: Call): boolean {
  const name = lastName(call.callee);
  if (isPromiseRace(call) || (name !== "setTimeout" && RACES_BY_NAME.test(name))) return true;
  return functionsIn(resolve(project, call.callee)).some((helper) =>
    project.once(isRace, helper, false, false, () =>
      descendants(helper.body).some((node) => isPromiseRace(node) || (isFunction(node) && racesByHand(node))),
    ),
  );
}
