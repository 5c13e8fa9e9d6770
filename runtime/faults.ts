// Failures on purpose: a drill's, from `RECOURSE_FAULTS`, and a test's, from `simulate`.
import { failureOf } from "./classify/classify.js";
import { headerOf } from "./classify/evidence.js";
import { type FailureKind, KINDS, type RunFailure } from "./classify/kinds.js";
import { recourseError } from "./errors.js";
import { type Named, namesOf } from "./health/switches.js";
import { isObject } from "./shape.js";

export interface Fault {
  kind: FailureKind;
  /** "first", or a name as for `disable`. Default: every tier. */
  tier?: string;
}

export interface DrillFault extends Fault {
  share: number;
}

export interface TestFault extends Fault {
  timesLeft: number;
}

/** What a policy lends to `simulate`, under this key. A symbol, since that is bundled apart from the policy. */
export const SIMULATE: unique symbol = Symbol.for("llm-recourse.simulate");
export type Simulate = (fault: TestFault) => () => void;

/** The status and the code with which a provider reports each kind. The others come with no error response. */
export const REFUSALS: Partial<Record<FailureKind, { status: number; code: string }>> = {
  rate_limit: { status: 429, code: "rate_limit_exceeded" },
  overloaded: { status: 503, code: "overloaded_error" },
  server: { status: 500, code: "server_error" },
  token_limit: { status: 400, code: "context_length_exceeded" },
  auth: { status: 401, code: "invalid_api_key" },
  quota: { status: 429, code: "insufficient_quota" },
  not_found: { status: 404, code: "model_not_found" },
  bad_request: { status: 400, code: "invalid_request_error" },
  content_policy: { status: 400, code: "content_policy_violation" },
};

export const FAULT_KINDS: readonly FailureKind[] = /* @__PURE__ */ KINDS.filter((kind) => kind !== "aborted");

let announced: string | undefined;

function parseFault(text: string): DrillFault | undefined {
  // A model's name may have a colon or an @ of its own.
  const [, kind, share, tier] = /^(\w+)\s*:([^@]+)(?:@\s*(.+))?$/.exec(text.trim()) ?? [];
  const fault = { kind: kind as FailureKind, share: Number(share), tier };
  return FAULT_KINDS.includes(fault.kind) && fault.share >= 0 ? fault : undefined;
}

export function parseFaults(text: string): DrillFault[] | undefined {
  const faults = text.split(",").map(parseFault);
  if (!faults.every((fault) => fault !== undefined)) return undefined;
  const shareOn = (tier: string | undefined): number =>
    faults.reduce((sum, fault) => sum + (!fault.tier || fault.tier === tier ? fault.share : 0), 0);
  return faults.every(({ tier }) => shareOn(tier) < 1.001) ? faults : undefined;
}

/** Reads `RECOURSE_FAULTS`. A wrong value is reported and ignored: a drill must not stop an application. */
export function faultsFromEnvironment(): DrillFault[] | undefined {
  const text = globalThis.process?.env?.RECOURSE_FAULTS?.trim();
  if (!text) return undefined;
  const faults = parseFaults(text);
  if (text !== announced) {
    const effect = faults
      ? "makes attempts fail on purpose"
      : "is ignored: write kind:share or kind:share@tier, 1 at most in all";
    console.warn(`llm-recourse: RECOURSE_FAULTS=${text} ${effect}`);
  }
  announced = text;
  return faults;
}

export function simulatedFailure(kind: FailureKind): RunFailure {
  const error = recourseError("SIMULATED", kind, `simulated ${kind}`);
  const { status } = REFUSALS[kind] ?? {};
  if (!status) return { ...failureOf(kind), error };
  // Where the SDKs' errors have them.
  Object.assign(error, { status, statusCode: status, headers: new Headers() });
  return { ...failureOf(kind), httpStatus: status, error };
}

/** On a simulated response, and so on the error that an SDK makes of it. */
export const SIMULATED_HEADER = "x-recourse-simulated";
const MAX_CAUSES = 5;

/** Whether an error comes from a simulation further in, as when a run's client uses `protectedFetch`. */
export function comesFromSimulation(error: unknown): boolean {
  for (let depth = 0; isObject(error) && depth < MAX_CAUSES; depth++) {
    const headers = error.headers ?? error.responseHeaders;
    if (error.code === "SIMULATED" || headerOf(headers, SIMULATED_HEADER)) return true;
    // A real attempt's timeout has the failure before it as its cause.
    if (error.code === "TIMEOUT") return false;
    error = error.cause ?? error.lastError;
  }
  return false;
}

/** One policy's faults. */
export class Faults {
  readonly ofTests: Set<TestFault> = new Set();
  ofDrill: readonly DrillFault[] | undefined;

  /** The kind with which the next attempt on a run's tier number `index` is to fail, if any. */
  draw(target: Named, index: number, random: () => number): FailureKind | undefined {
    if (!this.ofTests.size && !this.ofDrill) return undefined;
    const hits = ({ tier }: Fault): boolean =>
      !tier || (tier === "first" && index === 0) || namesOf(target).includes(tier);
    const ofTest = [...this.ofTests].find((fault) => fault.timesLeft > 0 && hits(fault));
    if (ofTest) ofTest.timesLeft--;
    if (ofTest || !this.ofDrill) return ofTest?.kind;
    let draw = random();
    return this.ofDrill.filter(hits).find(({ share }) => (draw -= share) < 0)?.kind;
  }
}
