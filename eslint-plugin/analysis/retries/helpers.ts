import { PROTECTING_PACKAGES } from "../../sdks/retry-libraries.js";
import {
  type Call,
  callOf,
  closest,
  contains,
  descendants,
  dottedName,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  keyOf,
  lastName,
  unwrap,
} from "../ast.js";
import { isListed } from "../calls/recognise.js";
import { fileOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { readsOfParameter } from "../values/uses.js";
import { externalsIn, functionsIn } from "../values/value.js";
import { isInHandler } from "../work/handlers.js";
import { triesAlternatives } from "./alternatives.js";
import { llmCallsRunBy } from "./callbacks.js";
import type { Cycle } from "./cycle.js";
import { cycleOfLoop } from "./loops.js";
import { retriesWhatItIsHanded } from "./platforms.js";
import { isRun } from "./policies.js";
import { cycleOfFunction } from "./recursion.js";
import type { Retry } from "./retry.js";

export const PROTECTING_NAME = /retr(y|ies|ied)|backoff|fallback|failover|resilien|breaker/i;

export function hasRetryDecorator({ parent }: FunctionNode): boolean {
  const decorators = parent.type === "MethodDefinition" ? (parent.decorators ?? []) : [];
  return decorators.some(({ expression }) =>
    PROTECTING_NAME.test(lastName(isCall(expression) ? expression.callee : expression)),
  );
}

/** The loop or recursion of a function in which its parameter number `index` is repeated. */
function cycleOverParameter(project: Project, fn: FunctionNode, index: number): Cycle | undefined {
  const parameter = fn.params[index] && variableOf(fn.params[index]);
  const cycles = descendants(fn).map((node) =>
    isLoop(node) ? cycleOfLoop(project, node) : isFunction(node) ? cycleOfFunction(project, node) : undefined,
  );
  return parameter && cycles.find((cycle) => cycle?.work.uses.has(parameter));
}

const callsOfParameter = (fn: FunctionNode, index: number): Call[] =>
  readsOfParameter(fn, index).flatMap((use) => callOf(use) ?? []);

/** Whether a helper calls its argument number `index` for one alternative after another, in a loop or a catch. */
export function triesInTurn(project: Project, helper: Call, index: number): boolean {
  return functionsIn(resolve(project, helper.callee)).some((fn) =>
    callsOfParameter(fn, index).some((call, position) => {
      const loop = closest(call, isLoop);
      return (
        (position > 0 && call.arguments.length > 0 && isInHandler(call, fn)) ||
        (loop && contains(fn, loop) && triesAlternatives(project, loop, call))
      );
    }),
  );
}

/** Whether a function hands its parameter number `index` on to something that protects it. */
function handsOn(project: Project, fn: FunctionNode, index: number): boolean {
  return readsOfParameter(fn, index).some((use) => {
    for (let call = closest(use, isCall); call && contains(fn, call); call = closest(call, isCall)) {
      const position = call.arguments.findIndex((argument) => contains(argument, use));
      if (position >= 0 && protectsArgument(project, call, position)) return true;
    }
    return false;
  });
}

/** A policy that cannot be traced is known by its name, or by the `{ signal }` that it hands to its work. */
function mayBePolicy({ callee, arguments: [work] }: Call): boolean {
  const context = isFunction(work) ? work.params[0] : undefined;
  const takesSignal =
    context?.type === "ObjectPattern" && context.properties.some((part) => keyOf(part) === "signal");
  return (
    /^(run|track|stream|execute|fire)$/.test(lastName(callee)) &&
    (takesSignal || [PROTECTING_NAME, /llm|polic|circuit/i].some((name) => name.test(dottedName(callee))))
  );
}

/** Whether `call` retries, or falls back from, the function that it is given as argument number `index`. */
export function protectsArgument(project: Project, call: Call, index: number): boolean {
  const callee = unwrap(call.callee);
  if (
    isListed(project.settings.wrappers, callee) ||
    PROTECTING_NAME.test(lastName(callee)) ||
    PROTECTING_NAME.test(originOf(callee).name)
  )
    return true;
  if (isRun(project, call) || retriesWhatItIsHanded(project, call)) return true;
  const callees = resolve(project, callee);
  if (externalsIn(callees).some(({ module }) => PROTECTING_PACKAGES.test(module))) return true;
  const functions = functionsIn(callees);
  if (!functions.length)
    return (isFunction(call.arguments[0]) || lastName(callee) !== "stream") && mayBePolicy(call);
  return functions.some((fn) =>
    project.once(
      fn,
      index,
      false,
      false,
      () =>
        cycleOverParameter(project, fn, index) !== undefined ||
        callsOfParameter(fn, index).some((again, position) => position > 0 && isInHandler(again, fn)) ||
        triesInTurn(project, call, index) ||
        handsOn(project, fn, index),
    ),
  );
}

/** A call of a retry helper that another file defines. The helper's own faults are reported there. */
export function helperRetry(project: Project, node: Call, index: number): Retry | undefined {
  const [fn] = functionsIn(resolve(project, node.callee));
  const inner = fn && fileOf(fn) !== project.file ? cycleOverParameter(project, fn, index)?.retry : undefined;
  if (!inner) return undefined;
  return {
    node,
    subject: `\`${lastName(node.callee)}\``,
    isRemote: true,
    wait: "unknown",
    llmCalls: () => llmCallsRunBy(project, node.arguments[index]),
  };
}
