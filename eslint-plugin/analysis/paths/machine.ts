import { type Call, contains, type Node } from "../ast.js";
import { Budget, TooComplex } from "../budget.js";
import { MAX_NESTING } from "../nesting.js";
import type { Project } from "../project.js";
import type { Work } from "../work/work.js";
import { copy, either, type Fact, merge, NOTHING, type Scenario, type State, taintOf } from "./facts.js";
import { truthOf } from "./failure-model.js";

/** A way out of the code being played. `again` is the recursive call, and `bail` a library's stop. */
export interface Jump {
  type: "return" | "throw" | "break" | "continue" | "again" | "bail";
  /** The loop or switch of a `break` or `continue`. */
  target?: Node;
  value: Fact;
  state: State;
}

/** So that one tangled retry leaves most of the file's budget to the others. */
const MAX_STEPS_PER_PLAY = 20_000;
/** Copying a variable or passing over a jump is this much of a step. */
const ENTRY_COST = 0.1;

/** Plays code under one scenario. Where a condition is unknown it plays both sides, and merges them. */
export class Machine {
  /** Absent after a jump, where the code is not reached. */
  state: State | undefined = { variables: new Map(), control: 0, worked: false, movedOn: false };
  jumps: Jump[] = [];
  /** The waits met in the retry itself. */
  readonly waits = new Set<Call>();
  /** There is a wait inside the work, or something awaited ahead of it that may be one. */
  mayWaitElsewhere = false;
  /** The code looks at the result's `ok` or `status`. */
  readsStatus = false;
  /** It treats the result as a Result: it looks at `success` or `error`, or asks `isOk()`. */
  readsOutcome = false;
  /** The functions being played, outermost first. */
  readonly stack: Node[] = [];
  /** How many of those are part of the work. */
  insideWork = 0;
  /** Whatever takes longer as the code grows must spend from this. */
  readonly budget: Budget;
  #nesting = 0;

  constructor(
    readonly project: Project,
    readonly scenario: Scenario,
    readonly work: Work,
    /** The calls that start the function over. */
    readonly again: readonly Call[] = [],
    /** Follow counters with real numbers. */
    readonly counting = false,
  ) {
    this.budget = new Budget(MAX_STEPS_PER_PLAY, project.budget);
  }

  /** Runs one step of the walk, within the limits. */
  step<T>(play: () => T): T {
    this.budget.spend(1);
    if (++this.#nesting > MAX_NESTING) throw new TooComplex();
    const result = play();
    this.#nesting--;
    return result;
  }

  /** Passes over code that is absent or not reached. There can be any amount of it, so this is a step too. */
  skip(): Fact {
    this.budget.spend(1);
    return NOTHING;
  }

  /** A state for another way through the code, which depends on `control` as well. */
  branch(state: State, control = 0): State {
    this.budget.spend(state.variables.size * ENTRY_COST);
    return copy(state, control);
  }

  truth(fact: Fact): boolean | undefined {
    return truthOf(fact, this.work.kind === "llm" || this.work.kind === "http");
  }

  taint(fact: Fact): number {
    return taintOf(fact, this.scenario);
  }

  leadsToWork(node: Node): boolean {
    return this.work.path.some((call) => contains(node, call));
  }

  jump(type: Jump["type"], value: Fact = NOTHING, target?: Node): Fact {
    if (this.state) this.jumps.push({ type, target, value, state: this.state });
    this.state = undefined;
    return NOTHING;
  }

  /** Removes and returns the jumps made since `mark` that `matches` accepts. */
  take(mark: number, matches: (jump: Jump) => boolean): Jump[] {
    const since = this.jumps.splice(mark);
    this.budget.spend(since.length * ENTRY_COST);
    for (const jump of since) if (!matches(jump)) this.jumps.push(jump);
    return since.filter(matches);
  }

  /** Continues from all of `ends` at once. If nothing has left since `mark`, the branches no longer matter. */
  join(ends: { state: State | undefined; value: Fact }[], mark: number, control: number): Fact {
    const live = ends.filter((end) => end.state);
    for (const { state } of live) this.budget.spend(state!.variables.size * ENTRY_COST);
    const relevant = live.some((end) => end.state!.worked) ? live.filter((end) => end.state!.worked) : live;
    this.state = merge(
      relevant.map((end) => end.state),
      this.scenario,
    );
    if (!this.state) return NOTHING;
    const taint = this.state.control;
    if (this.jumps.length === mark) this.state.control = control;
    return relevant.map((end) => end.value).reduce((a, b) => either(a, b, taint, this.scenario));
  }

  fork(test: Fact, whenTrue: () => Fact, whenFalse: () => Fact): Fact {
    const before = this.state;
    if (!before) return NOTHING;
    const truth = this.truth(test);
    if (truth !== undefined) return truth ? whenTrue() : whenFalse();
    const mark = this.jumps.length;
    const ends = [whenTrue, whenFalse].map((play) => {
      this.state = this.branch(before, this.taint(test));
      const value = play();
      return { state: this.state, value };
    });
    return this.join(ends, mark, before.control);
  }

  /** Plays `attempt`, and `recover` with whatever it throws. */
  guard(attempt: () => Fact, recover: (error: Fact) => Fact): Fact {
    const mark = this.jumps.length;
    const control = this.state?.control ?? 0;
    const value = attempt();
    const passed = { state: this.state, value };
    const thrown = this.take(mark, (jump) => jump.type === "throw");
    // In a plain success, the code's own complaints about the result are another scenario's business.
    if (!thrown.length || this.scenario.work === "succeeds") return value;
    const isCertain = !passed.state && this.jumps.length === mark;
    const error = this.join(thrown, isCertain ? mark : -1, control);
    const recovered = recover(error);
    return this.join([passed, { state: this.state, value: recovered }], mark, control);
  }
}
