import {
  type Call,
  callOf,
  closest,
  contains,
  descendants,
  type FunctionNode,
  isCall,
  isFinallyBlock,
  isFunction,
  lastName,
  nameOfFunction,
  type Node,
  unwrap,
  wrapped,
} from "../ast.js";
import { fileOf, type SourceFile, variableOf } from "../files/source-file.js";
import { playRecursion } from "../paths/play.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { usesOf } from "../values/uses.js";
import { functionsIn } from "../values/value.js";
import { sourcesOf } from "../work/sources.js";
import { isInHandler } from "../work/handlers.js";
import { chooseWork, noticesFailure, possibleWork } from "../work/work.js";
import { type Cycle, judgeCycle } from "./cycle.js";
import { picksByIndex } from "./loops.js";

/** The call that a mention of a function amounts to: a call of it, or a timer that is handed it. */
function restartBy(use: Node): Call | undefined {
  const { parent } = wrapped(use);
  return callOf(use) ?? (isCall(parent) && lastName(parent.callee) === "setTimeout" ? parent : undefined);
}

/** A `finally` runs after a success too, so what it starts is the next piece of work. */
function followsFailure(node: Node, fn: FunctionNode): boolean {
  return isInHandler(node, fn) && !closest(node, isFinallyBlock);
}

/** The calls by which `fn` starts over: in itself, or in a function that its error handling turns to. */
function restartsOf(project: Project, fn: FunctionNode): Call[] {
  const restarts = usesOf(project, fn).flatMap((use) => restartBy(use) ?? []);
  return restarts.filter((call) => {
    if (contains(fn, call)) return true;
    let helper = closest(call, isFunction);
    while (helper && !nameOfFunction(helper)) helper = closest(helper, isFunction);
    return (
      helper !== undefined &&
      usesOf(project, helper).some((use) => contains(fn, use) && followsFailure(use, fn))
    );
  });
}

function isCounting(node: Node): boolean {
  return descendants(node).some(
    (part) =>
      part.type === "UpdateExpression" ||
      (part.type === "BinaryExpression" &&
        /^[+-]$/.test(part.operator) &&
        part.right.type === "Literal" &&
        part.right.value === 1),
  );
}

/** Whether the restart asks for the same thing, rather than for another model, a parent or a remainder. */
function repeatsRequest(fn: FunctionNode, restart: Call, work: Call): boolean {
  const args = lastName(restart.callee) === "setTimeout" ? restart.arguments.slice(2) : restart.arguments;
  const { variables, code } = sourcesOf(work, fn);
  const changed = fn.params.flatMap((param, index) => {
    const variable = variableOf(param.type === "AssignmentPattern" ? param.left : param);
    const argument = args[index] && unwrap(args[index]);
    const isPassedOn = argument?.type === "Identifier" && argument.name === variable?.name;
    return variable && argument && !isPassedOn && argument.type !== "SpreadElement"
      ? [{ variable, argument }]
      : [];
  });
  if (
    picksByIndex(code, fn, (variable) =>
      changed.some((change) => change.variable === variable && isCounting(change.argument)),
    )
  )
    return false;
  const changesWork = changed.some(
    ({ variable, argument }) =>
      variables.has(variable) && !isCounting(argument) && variableOf(argument)?.defs[0]?.type !== "Parameter",
  );
  return !changesWork || args.some(isCounting);
}

function analyse(project: Project, fn: FunctionNode): Cycle | undefined {
  const restarts = possibleWork(fn.body).length && noticesFailure(project, fn) ? restartsOf(project, fn) : [];
  if (!restarts.length) return undefined;
  const calls = possibleWork(fn.body).filter(
    (call) => !restarts.includes(call) && !functionsIn(resolve(project, call.callee)).includes(fn),
  );
  const work = chooseWork(project, calls, fn);
  const again = restarts.filter((restart) => work && repeatsRequest(fn, restart, work.path[0]!));
  if (!work || !again.length) return undefined;
  const afterFailure = again.find((call) => !contains(fn, call) || followsFailure(call, fn));
  const node = afterFailure ?? again[0]!;
  const cycle = judgeCycle(project, work, (scenario) => playRecursion(project, fn, again, work, scenario), {
    node,
    subject: "This function",
    scope: fn,
  });
  // A recursion that goes deeper whatever happens, and only survives a failure, does nothing again.
  return cycle?.retry || afterFailure ? cycle : undefined;
}

export function cycleOfFunction(project: Project, fn: FunctionNode): Cycle | undefined {
  if (!mayRecurse(project, fileOf(fn)).has(fn)) return undefined;
  return project.once(cycleOfFunction, fn, undefined, undefined, () => analyse(project, fn));
}

/** A cheap first test, by names alone: functions that mention themselves, or that handle errors by a call. */
export function mayRecurse(project: Project, file: SourceFile): Set<FunctionNode> {
  const found = new Set<FunctionNode>();
  return project.once(mayRecurse, file, found, found, () => {
    const names = new Set(file.functions.map(nameOfFunction));
    names.delete("");
    for (const call of file.calls) {
      const [first] = call.arguments;
      const name =
        first && /^(setTimeout|catch)$/.test(lastName(call.callee)) ? lastName(first) : lastName(call.callee);
      if (!names.has(name)) continue;
      for (let fn = closest(call, isFunction); fn; fn = closest(fn, isFunction)) {
        if (nameOfFunction(fn) === name || (nameOfFunction(fn) && isInHandler(first ?? call, fn)))
          found.add(fn);
      }
    }
    return found;
  });
}
