import { type Failure, type FailureKind, isOutage } from "../classify/kinds.js";
import type { Demand } from "../limits/demand.js";
import type { Gate, Waiter } from "../limits/queue.js";
import type { BreakerState, Trouble } from "../log/records.js";
import type { HealthSettings } from "./health-settings.js";
import { InFlight } from "./in-flight.js";

/** So many runs in a row must fail or hang. One or two may be about their own requests. */
const RUNS_TO_OPEN = 3;
/** How long it stays open: at least this, or a tenth of the time that the trouble has lasted. */
const OPEN_MS = { usual: 2000, denied: 10_000, hanging: 30_000, most: 60_000 };
/** The defaults of a breaker that the user has set. */
const EXPLICIT = { threshold: 5, firstOpenMs: 1000 };
/** A probe that has been out this long may have hung or been abandoned, so another may go. */
const PROBE_LAPSES_MS = 10_000;
/** Steps of this size cover a range most evenly. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** A failure as health remembers it: without the error, which may hold a prompt. */
export interface Setback extends Pick<Failure, "kind" | "httpStatus" | "retryAfterMs"> {
  isSimulated?: boolean;
}

/** Why a breaker is open. */
export interface Cause extends Setback {
  reason: Trouble;
  /** Other instances would meet the same. A broken connection, a hang or a simulation may be ours alone. */
  isShareable?: boolean;
}

const HANGING: Cause = { reason: "hanging", kind: "timeout" };

export interface Request {
  sentAt: number;
  isProbe: boolean;
  demand: Demand;
}

function troubleOf(kind: FailureKind): Trouble | undefined {
  if (isOutage(kind)) return "circuit_open";
  if (kind === "rate_limit") return "throttled";
  return ["auth", "quota", "not_found"].includes(kind) ? "denied" : undefined;
}

/**
 * Opens when a target keeps failing or hanging, which makes its tier go last, and then lets one run at a time
 * probe it. In an outage it also holds back queued work or, if the user has set it, every request.
 */
export class Breaker implements Gate {
  readonly name = "breaker";
  readonly inFlight: InFlight = new InFlight();
  state: BreakerState = "closed";
  /** Absent while it is closed. */
  cause: Cause | undefined;
  probeAt = 0;
  /** The failures since the last answer, by what each counts for: a run or, for an explicit breaker, a request. */
  readonly #streak = new Map<object, Cause>();
  #openedAt = 0;
  #failedProbes = 0;
  /** Where in a job's queue the next probe comes from. Not from its start, which is next to those that failed. */
  #probePosition = GOLDEN_RATIO % 1;

  constructor(
    readonly settings: HealthSettings,
    readonly onChange: (now: number) => void,
  ) {}

  get holdsEveryRun(): boolean {
    return this.#isExplicitFor(this.cause);
  }

  readyAt({ isWork }: Demand): number {
    return this.holdsEveryRun || (isWork && this.cause?.reason === "circuit_open") ? this.probeAt : 0;
  }

  /** A job's probes come from all over its queue, in case the failures were about a stretch of bad documents. */
  choose(waiters: readonly Waiter[], now: number): Waiter | undefined {
    if (this.cause?.reason !== "circuit_open" || now < this.probeAt || !waiters[0]!.demand.isWork)
      return undefined;
    const fewest = waiters.reduce((least, { demand }) => Math.min(least, demand.attemptsMade), Infinity);
    const untried = waiters.filter(({ demand }) => demand.attemptsMade === fewest);
    return untried[Math.floor(this.#probePosition * untried.length)];
  }

  /** Why a run that has another tier should try that first. */
  troubleAt(now: number): Cause | undefined {
    if (!this.cause && this.settings.breaker && this.inFlight.countOverdue(now) >= RUNS_TO_OPEN)
      this.open(HANGING, OPEN_MS.hanging, now);
    return now < this.probeAt ? this.cause : undefined;
  }

  admit(demand: Demand, now: number): Request {
    const request = { demand, sentAt: now, isProbe: this.cause !== undefined && now >= this.probeAt };
    this.inFlight.sent(request);
    if (request.isProbe) {
      this.#probePosition = (this.#probePosition + GOLDEN_RATIO) % 1;
      this.probeAt = now + Math.max(PROBE_LAPSES_MS, this.holdsEveryRun ? 0 : leastOpenMs(this.cause!));
      if (this.state === "open") this.#become("half_open", now);
    }
    return request;
  }

  /** The target has answered, if only to say that the request is wrong. */
  foundUp({ isProbe }: Request, now: number): void {
    if (isProbe || !this.holdsEveryRun) this.close(now);
  }

  failed(request: Request, setback: Setback, now: number): void {
    const reason = troubleOf(setback.kind);
    if (!reason || (reason === "circuit_open" && !this.settings.breaker)) return this.foundUp(request, now);
    const isShareable = !setback.isSimulated && setback.kind !== "network" && setback.kind !== "timeout";
    const cause = { ...setback, reason, isShareable };
    if (request.isProbe && this.cause) {
      if (this.#isExplicitFor(cause) === this.holdsEveryRun) return this.#openFor(cause, now);
      this.close(now);
    }
    if (!this.holdsEveryRun && reason !== this.cause?.reason)
      this.#count(this.#isExplicitFor(cause) ? request : request.demand, cause, now);
  }

  /** For a request that was withdrawn because it was too slow. */
  hung(run: object, sentAt: number, now: number): void {
    if (!this.settings.breaker || this.holdsEveryRun || this.inFlight.hasAnsweredSince(sentAt)) return;
    if (this.cause) this.#openFor(HANGING, now);
    else this.#count(run, HANGING, now);
  }

  /** For a request whose end says nothing about the provider, such as an abort. */
  withdraw({ isProbe }: Request, now: number): void {
    if (isProbe && this.state === "half_open") this.probeAt = now;
  }

  open(cause: Cause, openForMs: number, now: number): void {
    if (!this.cause) this.#openedAt = now;
    this.cause = cause;
    this.probeAt = now + openForMs;
    this.#streak.clear();
    this.#become("open", now);
  }

  close(now: number): void {
    this.#streak.clear();
    this.#failedProbes = 0;
    if (this.cause) this.#become("closed", now);
    this.cause = undefined;
  }

  #count(counted: object, cause: Cause, now: number): void {
    const isExplicit = this.#isExplicitFor(cause);
    this.#streak.set(counted, cause);
    const streak = [...this.#streak.values()].filter(({ reason }) => reason === cause.reason);
    const { threshold = EXPLICIT.threshold } = this.settings.breaker || {};
    // Answers are slower than failures, so each request in flight is presumed to succeed.
    if (streak.length < (isExplicit ? Math.max(threshold, this.inFlight.size + 1) : RUNS_TO_OPEN)) return;
    const isSimulated = streak.some((each) => each.isSimulated);
    this.#openFor({ ...cause, isSimulated, isShareable: streak.every((each) => each.isShareable) }, now);
  }

  #openFor(cause: Cause, now: number): void {
    const { breaker, random } = this.settings;
    const lastedMs = this.cause ? now - this.#openedAt : 0;
    const isExplicit = this.#isExplicitFor(cause);
    const ms = isExplicit
      ? EXPLICIT.firstOpenMs * 2 ** this.#failedProbes++ * (1 + random() / 5)
      : Math.max(leastOpenMs(cause), cause.retryAfterMs ?? 0, lastedMs / 10);
    const setMs = isExplicit && breaker ? breaker.resetAfterMs : undefined;
    this.open(cause, setMs ?? Math.round(Math.min(OPEN_MS.most, ms)), now);
  }

  #isExplicitFor(cause: Cause | undefined): boolean {
    const { threshold, resetAfterMs } = this.settings.breaker || {};
    return cause?.reason === "circuit_open" && (threshold ?? resetAfterMs) !== undefined;
  }

  #become(state: BreakerState, now: number): void {
    this.state = state;
    this.onChange(now);
  }
}

/** Whether the target keeps its callers waiting, which makes each further try costly. */
export function isHang({ kind, httpStatus }: Setback): boolean {
  return kind === "timeout" && !httpStatus;
}

function leastOpenMs(cause: Cause): number {
  if (isHang(cause)) return OPEN_MS.hanging;
  return cause.reason === "denied" ? OPEN_MS.denied : OPEN_MS.usual;
}
