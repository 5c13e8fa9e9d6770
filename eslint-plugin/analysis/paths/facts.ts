import type { FunctionNode } from "../ast.js";

/** What an unknown value, or the way to a statement, depends on. These combine as bits. */
export const FAILURE = 1;
export const RESULT = 2;
export const OTHER = 4;

const MAX_TEXT_LENGTH = 1000;

/** What is known about a value while a scenario is played. */
export type Fact =
  | { is: "known"; value: unknown }
  /** These two keep the taint of their parts: one that holds itself twice doubles with each attempt. */
  | { is: "list"; items: Fact[]; taint: number }
  | { is: "record"; fields: Map<string, Fact>; taint: number }
  | { is: "closure"; node: FunctionNode }
  /** The failure, or a part of it. `own` describes an error that the code itself has made. */
  | { is: "error"; own?: { className: string; message: Fact } }
  /** What the work returned. */
  | { is: "result" }
  /** The scenario's HTTP status. */
  | { is: "status" }
  /** The failure's message, name or code. */
  | { is: "wording" }
  /** A function that ends the retry, such as async-retry's `bail`. */
  | { is: "bail" }
  | { is: "unknown"; from: number };

/** How the retried work behaves. Without a `status`, a failure is any failure. */
export interface Scenario {
  work: "succeeds" | "gives bad output" | "throws" | "returns a failure";
  status?: number;
}

export function isFailing({ work }: Scenario): boolean {
  return work === "throws" || work === "returns a failure";
}

export const unknownFrom = (from: number): Fact => ({ is: "unknown", from: from || OTHER });
export const NOTHING: Fact = known(undefined);

/** Only small values are followed, so that no operation on them is slow or can throw. */
export function known(value: unknown): Fact {
  const mayGrow = typeof value === "bigint" || (typeof value === "string" && value.length > MAX_TEXT_LENGTH);
  return mayGrow ? unknownFrom(OTHER) : { is: "known", value };
}

export function listOf(items: Fact[], scenario: Scenario): Fact {
  return { is: "list", items, taint: taintOfAll(items, scenario) };
}

export function recordOf(fields: Map<string, Fact>, scenario: Scenario): Fact {
  return { is: "record", fields, taint: taintOfAll([...fields.values()], scenario) };
}

export function taintOf(fact: Fact, scenario: Scenario): number {
  switch (fact.is) {
    case "unknown":
      return fact.from;
    case "list":
    case "record":
      return fact.taint;
    case "error":
    case "wording":
      return FAILURE;
    case "result":
    case "status":
      return isFailing(scenario) ? FAILURE : RESULT;
    default:
      return 0;
  }
}

export function taintOfAll(facts: Fact[], scenario: Scenario): number {
  return facts.reduce((taint, fact) => taint | taintOf(fact, scenario), 0);
}

/** The fact that covers both, where `taint` is what decided between them. */
export function either(a: Fact, b: Fact, taint: number, scenario: Scenario): Fact {
  const isSame =
    a === b ||
    (a.is === "known"
      ? b.is === "known" && a.value === b.value
      : a.is === b.is && /^(result|status|wording)$/.test(a.is));
  if (isSame) return a;
  if (a.is === "error" && b.is === "error" && a.own?.className === b.own?.className) {
    return a.own ? { is: "error", own: { ...a.own, message: unknownFrom(FAILURE) } } : a;
  }
  return unknownFrom(taint | taintOfAll([a, b], scenario));
}

/** The variables and history on one way through the code. */
export interface State {
  variables: Map<unknown, Fact>;
  /** What the branches taken so far depended on. */
  control: number;
  /** The work has been reached. */
  worked: boolean;
  /** Since the work, something else has been awaited or its input has grown. */
  movedOn: boolean;
}

export function copy(state: State, control: number): State {
  return { ...state, variables: new Map(state.variables), control: state.control | control };
}

export function merge(states: (State | undefined)[], scenario: Scenario): State | undefined {
  const all = states.filter((state) => state !== undefined);
  // A way that skips the work says nothing about how the work's outcome is handled.
  const [first, ...rest] = all.some((state) => state.worked) ? all.filter((state) => state.worked) : all;
  if (!first || !rest.length) return first;
  const merged = copy(
    first,
    rest.reduce((control, state) => control | state.control, 0),
  );
  for (const state of rest) {
    merged.movedOn ||= state.movedOn;
    for (const key of new Set([...merged.variables.keys(), ...state.variables.keys()])) {
      const [a = unknownFrom(OTHER), b = unknownFrom(OTHER)] = [
        merged.variables.get(key),
        state.variables.get(key),
      ];
      merged.variables.set(key, either(a, b, merged.control, scenario));
    }
  }
  return merged;
}
