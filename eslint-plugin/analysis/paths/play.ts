import { type Call, contains, descendants, type FunctionNode, type Loop, type Node } from "../ast.js";
import { declaratorOf, isReference, variableOf, writesOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import type { Work } from "../work/work.js";
import { evaluate } from "./expressions.js";
import { type Fact, FAILURE, NOTHING, OTHER, type Scenario, type State, unknownFrom } from "./facts.js";
import { type Jump, Machine } from "./machine.js";
import { execute } from "./statements.js";

/** What one go round a loop, or one call of a recursive function, can lead to. */
export interface Turn {
  machine: Machine;
  /** The state in which it starts over after the work, if it can. */
  repeats: State | undefined;
  /** The ways out. `isLoopTest` marks the loop's own condition turning false. */
  exits: (Jump & { isLoopTest?: boolean })[];
}

const MAX_COUNTED_ATTEMPTS = 100;

/** Gives the variables of `code` their starting values, if nothing outside `loop` changes them. */
function initialise(machine: Machine, loop: Loop, code: Node): void {
  const nodes = descendants(code);
  machine.budget.spend(nodes.length);
  for (const variable of new Set(nodes.filter(isReference).map(variableOf))) {
    const declaration = declaratorOf(variable);
    if (!variable || declaration?.id.type !== "Identifier" || contains(loop.body, declaration)) continue;
    const writes = writesOf(variable);
    if (!writes.length || !writes.every(({ identifier }) => contains(loop, identifier))) continue;
    const fact = evaluate(machine, declaration.init);
    const isFlag = fact.is === "known" && typeof fact.value !== "number";
    if (isFlag || machine.counting) machine.state?.variables.set(variable, fact);
  }
}

function goRound(machine: Machine, loop: Loop): Turn {
  machine.jumps = [];
  execute(machine, loop.body);
  const continued = machine.take(0, (jump) => jump.type === "continue" && jump.target === loop);
  machine.join([{ state: machine.state, value: NOTHING }, ...continued], -1, 0);
  if ("update" in loop) evaluate(machine, loop.update);
  const test: Fact =
    "test" in loop
      ? loop.test
        ? evaluate(machine, loop.test)
        : { is: "known", value: true }
      : unknownFrom(OTHER);
  const { state } = machine;
  const truth = machine.truth(test);
  const exits: Turn["exits"] = [...machine.jumps];
  if (state && truth !== true) {
    exits.push({
      type: "break",
      value: NOTHING,
      isLoopTest: true,
      state: { ...machine.branch(state), control: truth === false ? state.control : machine.taint(test) },
    });
  }
  return { machine, exits, repeats: state?.worked && truth !== false ? state : undefined };
}

/** Whether the next go round may end before its work, at a guard that looks at the failure of the last. */
function mayStopBeforeWork({ machine, repeats }: Turn, loop: Loop): boolean {
  machine.state = { ...machine.branch(repeats!), worked: false, control: 0 };
  const next = goRound(machine, loop);
  const isReached = next.repeats !== undefined || next.exits.some(({ state }) => state.worked);
  return !isReached || next.exits.some(({ state }) => !state.worked && state.control & FAILURE);
}

export function playLoop(project: Project, loop: Loop, work: Work, scenario: Scenario): Turn {
  const machine = new Machine(project, scenario, work);
  if ("test" in loop && loop.test) initialise(machine, loop, loop.test);
  const turn = goRound(machine, loop);
  const isStoppedLater = scenario.status !== undefined && turn.repeats && mayStopBeforeWork(turn, loop);
  return isStoppedLater ? { ...turn, repeats: undefined } : turn;
}

/** How often a loop does work that always fails, found by following its counters, and whether it then throws. */
export function playToEnd(
  project: Project,
  loop: Loop,
  work: Work,
  scenario: Scenario,
): { attempts: number; throws: boolean } | undefined {
  const machine = new Machine(project, scenario, work, [], true);
  initialise(machine, loop, loop);
  // A test such as `tries++ < 3` counts before the first attempt too.
  if (loop.type !== "DoWhileStatement" && "test" in loop) evaluate(machine, loop.test);
  for (let attempts = 1; attempts <= MAX_COUNTED_ATTEMPTS; attempts++) {
    const { repeats, exits } = goRound(machine, loop);
    const last = exits.filter(({ state }) => state.worked);
    if (!repeats)
      return {
        attempts: last.length ? attempts : attempts - 1,
        throws: last.length > 0 && last.every(({ type }) => type === "throw"),
      };
    if (exits.some(({ state }) => state.control & OTHER)) return undefined;
    Object.assign(repeats, { worked: false, control: 0 });
  }
  return undefined;
}

export function playRecursion(
  project: Project,
  fn: FunctionNode,
  again: readonly Call[],
  work: Work,
  scenario: Scenario,
): Turn {
  const machine = new Machine(project, scenario, work, again);
  machine.stack.push(fn);
  if (fn.body.type === "BlockStatement") execute(machine, fn.body);
  else evaluate(machine, fn.body);
  machine.jump("return");
  const repeated = machine.take(0, (jump) => jump.type === "again");
  machine.join(repeated, -1, 0);
  return { machine, exits: machine.jumps, repeats: machine.state?.worked ? machine.state : undefined };
}
