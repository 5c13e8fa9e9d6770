import type { FunctionNode, Node } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { variableOf } from "../files/source-file.js";
import { invoke } from "../paths/calls.js";
import { type Fact, FAILURE, OTHER, unknownFrom } from "../paths/facts.js";
import { Machine } from "../paths/machine.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { functionsIn, type Value } from "../values/value.js";
import { llmCallsReached } from "../work/reached.js";
import { chooseWork, possibleWork, type Work } from "../work/work.js";
import { PERMANENT_STATUSES, withinLimits } from "./cycle.js";

/** A function that a library repeats. */
export interface Repeated {
  /** Absent when the function is a parameter that we cannot see into. */
  fn?: FunctionNode;
  work: Work;
}

export interface Guards {
  /** Functions that stop the retry by returning false. */
  predicates: Value[];
  /** Functions that stop it by throwing. */
  hooks: Value[];
  /** Whether the repeated function's first parameter stops it. */
  takesBail?: boolean;
}

export const UNSEEN_WORK: Work = { path: [], kind: "passed-in", isFetch: false, uses: new Set() };

export function repeatedBy(project: Project, callback: Node | undefined): Repeated | undefined {
  if (callback && variableOf(callback)?.defs[0]?.type === "Parameter") return { work: UNSEEN_WORK };
  const [fn] = functionsIn(resolve(project, callback));
  const work = fn && chooseWork(project, possibleWork(fn.body, true), fn);
  return work && { fn, work };
}

export function llmCallsRunBy(project: Project, callback: Node | undefined): LlmCall[] {
  return functionsIn(resolve(project, callback)).flatMap((fn) => llmCallsReached(project, fn));
}

/** What the repeated function certainly throws when its work fails, if the library will then repeat it. */
function errorThrown(machine: Machine, { fn }: Repeated, guards: Guards): Fact | undefined {
  if (!fn) return { is: "error" };
  invoke(
    machine,
    fn,
    fn.params.map((_, index) => (guards.takesBail && !index ? { is: "bail" } : unknownFrom(OTHER))),
  );
  machine.jump("return");
  const exits = machine.jumps.splice(0).filter(({ state }) => state.worked);
  const isRepeated = (exit: (typeof exits)[number]): boolean =>
    exit.type === "throw" && exit.value.is === "error" && exit.value.own?.className !== "AbortError";
  return exits.length && exits.every(isRepeated) ? machine.join(exits, 0, 0) : undefined;
}

function letsThrough(machine: Machine, error: Fact, guard: Value, isPredicate: boolean): boolean {
  if (guard.kind !== "function") return false;
  const verdict = invoke(machine, guard.node, [error, unknownFrom(OTHER)]);
  if (!machine.state || machine.jumps.some(({ state }) => state.control & FAILURE)) return false;
  return !isPredicate || (machine.truth(verdict) ?? !(machine.taint(verdict) & FAILURE));
}

/** A permanent status that a library would certainly send again, given the guards that it was handed. */
export function statusRepeatedBy(
  project: Project,
  repeated: Repeated | undefined,
  guards: Guards,
): number | undefined {
  if (!repeated || repeated.work.kind === "other") return undefined;
  return PERMANENT_STATUSES.find((status) =>
    withinLimits(() => {
      const machine = new Machine(
        project,
        { work: repeated.work.isFetch ? "returns a failure" : "throws", status },
        repeated.work,
      );
      const error = errorThrown(machine, repeated, guards);
      return (
        error !== undefined &&
        guards.hooks.every((hook) => letsThrough(machine, error, hook, false)) &&
        guards.predicates.every((predicate) => letsThrough(machine, error, predicate, true))
      );
    }),
  );
}
