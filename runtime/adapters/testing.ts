import { aCount, aName, expecting, fields, oneOf } from "../check.js";
import type { FailureKind } from "../classify/kinds.js";
import { FAULT_KINDS, SIMULATE, type Simulate } from "../faults.js";
import type { Policy } from "../policy.js";
import type { Loose } from "../shape.js";

export interface Simulation {
  kind: Exclude<FailureKind, "aborted">;
  /** A selector: a vendor, a host, a model, a target, a tier's name or "first". Default: every tier. */
  tier?: string;
  /** How many attempts fail. Default: all, until it is stopped. */
  times?: number;
}

const aPolicy = expecting("a policy", (llm) => (llm as Loose | undefined)?.[SIMULATE]);
const checkSimulation = fields({ kind: oneOf(FAULT_KINDS), tier: aName, times: aCount }, "kind");

/**
 * Makes a policy's matching attempts fail before they are sent. Gives the function that stops it, which also
 * makes the policy forget what those failures taught it, such as an open breaker, and warns if none failed.
 * Under `run` and `stream` the error has the real `status`, but no SDK's class. There is no answer to spoil,
 * so `format` and `incomplete_output` are thrown too.
 */
export function simulate(llm: Policy, simulation: Simulation): () => void {
  aPolicy(llm, "the first argument of simulate");
  checkSimulation(simulation, "simulate");
  const { kind, tier, times = Infinity } = simulation;
  return ((llm as Loose)[SIMULATE] as Simulate)({ kind, tier, timesLeft: times });
}
