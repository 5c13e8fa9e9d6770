// Failures on purpose: a share of all attempts, from `RECOURSE_FAULTS`, and a test's, from `simulate`.
import { type FailureKind, KINDS } from "./classify/kinds.js";
import { type RecourseError, recourseError } from "./errors.js";
import type { KnownTier } from "./run/tiers.js";

export interface Fault {
  kind: FailureKind;
  /** A selector. Default: every tier. */
  tier?: string;
}

export interface RandomFault extends Fault {
  share: number;
}

export interface TestFault extends Fault {
  timesLeft: number;
  hasHit?: boolean;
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

const picks = ({ tier }: Fault, selectors: readonly string[]): boolean => !tier || selectors.includes(tier);

function parseFault(text: string, usualShare: number | undefined): RandomFault | undefined {
  // A model's name may have a colon or an @ of its own.
  const [, kind, share = usualShare, tier] = /^(\w+)\s*(?::([^@]+))?(?:@\s*(.+))?$/.exec(text.trim()) ?? [];
  const fault = { kind: kind as FailureKind, share: Number(share), tier };
  return FAULT_KINDS.includes(fault.kind) && fault.share >= 0 ? fault : undefined;
}

/** Without a `usualShare`, each fault has to give its own. */
export function parseFaults(text: string, usualShare?: number): RandomFault[] | undefined {
  const faults = text.split(",").map((part) => parseFault(part, usualShare));
  if (!faults.every((fault) => fault !== undefined)) return undefined;
  const shareOn = (tier: string | undefined): number =>
    faults.reduce((sum, fault) => sum + (!fault.tier || fault.tier === tier ? fault.share : 0), 0);
  return faults.every(({ tier }) => shareOn(tier) < 1.001) ? faults : undefined;
}

/** The kind of failure, if any, for a request that has these selectors. `draw` is a random number below 1. */
export function drawFault(
  faults: readonly RandomFault[],
  selectors: readonly string[],
  draw: number,
): FailureKind | undefined {
  return faults.filter((fault) => picks(fault, selectors)).find(({ share }) => (draw -= share) < 0)?.kind;
}

/** Whether this process runs under `llm-recourse drill`, whose failures are to pass for real ones. */
export function isDrilled(): boolean {
  return Boolean(globalThis.process?.env?.RECOURSE_DRILL);
}

/** Reads `RECOURSE_FAULTS`. A wrong value is reported and ignored: it must not stop an application. */
export function faultsFromEnvironment(): RandomFault[] | undefined {
  const text = globalThis.process?.env?.RECOURSE_FAULTS?.trim();
  if (!text) return undefined;
  const faults = parseFaults(text);
  if (text !== announced) {
    const effect = faults
      ? "makes attempts fail on purpose"
      : "is ignored: write kind:share or kind:share@selector, 1 at most in all";
    console.warn(`llm-recourse: RECOURSE_FAULTS=${text} ${effect}`);
  }
  announced = text;
  return faults;
}

function simulatedError(kind: FailureKind): RecourseError {
  const error = recourseError("SIMULATED", kind, `simulated ${kind}`);
  const { status } = REFUSALS[kind] ?? {};
  // Where the SDKs' errors have them.
  return status ? Object.assign(error, { status, statusCode: status, headers: new Headers() }) : error;
}

function rethrow(error: RecourseError): never {
  throw error;
}

/** One policy's faults. */
export class Faults {
  readonly ofTests: Set<TestFault> = new Set();
  ofEnvironment: readonly RandomFault[] = [];

  constructor(readonly random: () => number) {}

  /** The tier, with a call that fails instead whenever a fault picks it. */
  around(tier: KnownTier, failWith: (error: RecourseError) => unknown = rethrow): KnownTier {
    const call: KnownTier["call"] = (context) => {
      const kind = this.#draw(tier.identity.selectors);
      return kind ? failWith(simulatedError(kind)) : tier.call(context);
    };
    return { ...tier, call };
  }

  #draw(selectors: readonly string[]): FailureKind | undefined {
    const ofTest = [...this.ofTests].find((fault) => fault.timesLeft > 0 && picks(fault, selectors));
    if (ofTest) Object.assign(ofTest, { timesLeft: ofTest.timesLeft - 1, hasHit: true });
    if (ofTest || !this.ofEnvironment.length) return ofTest?.kind;
    return drawFault(this.ofEnvironment, selectors, this.random());
  }
}
