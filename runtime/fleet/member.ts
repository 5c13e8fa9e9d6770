import { isOutage, type RunFailure } from "../classify/kinds.js";
import type { Breaker } from "../health/breaker.js";
import type { HealthSettings } from "../health/health-settings.js";
import type { HealthLink } from "../health/shared.js";
import type { Switches } from "../health/switches.js";
import { fingerprint } from "../health/target-name.js";
import type { Target } from "../health/target.js";
import type { BreakerState } from "../log/records.js";
import type { Loose } from "../shape.js";
import type { Board, Notice, Topic } from "./board.js";
import type { SharedLimits } from "./shared-limits.js";
import { SharedSwitches } from "./shared-switches.js";

const POLL_MS = 400;
/** The right to probe lasts this long unless renewed, and so does another instance's hold on our probe. */
const LEASE_MS = 1500;
/** A probe that hangs may be this instance's own trouble, so after this long another may try. */
const MAX_PROBE_MS = 10_000;
/** Less than this between two ends is only the time that a notice takes to travel. */
const SLACK_MS = 100;

/** What is remembered about a target for the fleet's sake. */
interface Standing {
  id: string;
  /** Its failures include one that the provider did not answer with, so they are ours alone. */
  hasOwnTrouble?: boolean;
  /** Its breaker is open for the whole fleet, and closes when the notice goes. */
  isListed?: boolean;
  probingSince?: number;
  /** The end of the latest pause that the fleet is known to have heard of. */
  pausedUntil: number;
}

function msLeft(notice: Notice | undefined): number {
  return notice ? Math.max(0, Math.round(notice.endsAt - performance.now())) : 0;
}

function isAnswered({ kind }: RunFailure): boolean {
  return kind !== "network" && kind !== "timeout";
}

interface Parts {
  board: Board;
  sharedLimits: SharedLimits | undefined;
  settings: HealthSettings;
  targets: ReadonlyMap<string, Target>;
  switches: Switches;
}

/** Keeps one policy's targets in step with the board, from the side: no call waits for it. */
export class Member implements HealthLink {
  readonly board: Board;
  readonly settings: HealthSettings;
  readonly targets: ReadonlyMap<string, Target>;
  readonly #limits: SharedLimits | undefined;
  readonly #switches: SharedSwitches;
  readonly #standings = new WeakMap<Target, Standing>();

  constructor({ board, sharedLimits, settings, targets, switches }: Parts) {
    this.board = board;
    this.settings = settings;
    this.targets = targets;
    this.#limits = sharedLimits;
    this.#switches = new SharedSwitches(board, switches);
    startPolling(new WeakRef(this));
    void this.poll();
  }

  async poll(): Promise<void> {
    await Promise.all([this.exchange(), this.#limits?.exchange()]);
  }

  added(target: Target): void {
    const standing = { id: fingerprint(`${target.name}\0${target.tier}`), pausedUntil: 0 };
    this.#standings.set(target, standing);
    this.#limits?.added(target, standing.id);
    if (this.board.channel.isFresh) this.#adopt(target, standing);
  }

  switched(name: string, isOn: boolean): void {
    this.#switches.switched(name, isOn);
    void this.exchange();
  }

  reported(target: Target, failure: RunFailure | undefined, stateBefore: BreakerState): void {
    const standing = this.#standings.get(target);
    if (!standing) return;
    if (failure?.kind === "rate_limit") this.#postPause(target, standing, failure);
    if (target.condition.breaker) this.#postBreaker(target.condition.breaker, standing, failure, stateBefore);
    if (this.board.hasPosts && !this.board.channel.isBusy) void this.exchange();
  }

  async exchange(): Promise<void> {
    for (const [target, standing] of this.#sharedTargets()) this.#applyToProbe(target, standing);
    const adoptSwitches = this.#switches.post();
    if (!(await this.board.exchange())) return;
    const hasNews = this.board.hasPosts;
    adoptSwitches();
    for (const target of this.targets.values()) target.wakeIfDisabled();
    for (const [target, standing] of this.#sharedTargets()) this.#adopt(target, standing);
    // Not for what this one has only just asked for, which a full board would never take.
    if (hasNews) void this.exchange();
  }

  *#sharedTargets(): Generator<[Target, Standing]> {
    for (const target of this.targets.values()) {
      const standing = this.#standings.get(target);
      if (standing) yield [target, standing];
    }
  }

  #postPause({ condition: { pacer } }: Target, standing: Standing, { retryAfterMs = 0 }: RunFailure): void {
    const { clock, maxRetryAfterMs } = this.settings;
    const pauseMs = pacer.pausedUntil - clock.now();
    if (retryAfterMs > maxRetryAfterMs) this.board.post("bench", standing.id, maxRetryAfterMs);
    else if (pauseMs > 0) this.board.post("pause", standing.id, pauseMs);
    standing.pausedUntil = Math.max(standing.pausedUntil, pacer.pausedUntil);
  }

  #postBreaker(
    breaker: Breaker,
    standing: Standing,
    failure: RunFailure | undefined,
    stateBefore: BreakerState,
  ): void {
    const hasChanged = breaker.state !== stateBefore;
    const isClosed = breaker.state === "closed";
    if (!failure || !isOutage(failure.kind)) {
      // The provider is up.
      if (isClosed && hasChanged) this.board.post("open", standing.id);
      if (isClosed && (hasChanged || !failure))
        Object.assign(standing, { hasOwnTrouble: false, isListed: false });
      return;
    }
    // A failure that finds the breaker open and leaves it so is old news.
    if (!isClosed && !hasChanged) return;
    // A failed probe stands alone, while a first opening comes from the whole run of failures.
    const isPartOfRun = stateBefore === "closed";
    standing.hasOwnTrouble = !isAnswered(failure) || (isPartOfRun && standing.hasOwnTrouble);
    if (isClosed || standing.hasOwnTrouble) return;
    this.board.post("open", standing.id, breaker.probeAt - this.settings.clock.now());
  }

  /** The probe goes to the first instance that asks, and an instance asks only while it has calls to send. */
  #applyToProbe(target: Target, standing: Standing): void {
    const now = this.settings.clock.now();
    standing.probingSince =
      target.condition.breakerState === "half_open" ? (standing.probingSince ?? now) : undefined;
    if (target.condition.breakerState === "closed" || standing.hasOwnTrouble || target.isSimulated) return;
    const hasCalls =
      target.queue.size > 0 || standing.probingSince !== undefined || now - target.lastUsed < LEASE_MS;
    if (hasCalls && now - (standing.probingSince ?? now) < MAX_PROBE_MS)
      this.board.post("probe", standing.id, LEASE_MS);
  }

  #adopt(target: Target, standing: Standing): void {
    const now = this.settings.clock.now();
    this.#adoptPause(target, standing, now);
    if (target.condition.breaker && !target.isSimulated && !this.board.isPosting("open", standing.id))
      this.#adoptBreaker(target.condition.breaker, standing, now);
    target.queue.serve(now);
  }

  #adoptPause({ condition: { pacer, suspension }, log }: Target, standing: Standing, now: number): void {
    const msOf = (topic: Topic): number =>
      Math.min(msLeft(this.board.read(topic, standing.id)), this.settings.maxRetryAfterMs);
    const [benchMs, pauseMs] = [msOf("bench"), msOf("pause")];
    if (benchMs) suspension.suspendForHint(now + benchMs);
    // Each pause is taken up once, so that it stays ended if a probe here gets through.
    if (!pauseMs || now + pauseMs <= standing.pausedUntil + SLACK_MS) return;
    standing.pausedUntil = now + pauseMs;
    pacer.adoptPause(pauseMs, now);
    log.pause("cooldown", pacer.pausedUntil, now);
  }

  #adoptBreaker(breaker: Breaker, standing: Standing, now: number): void {
    const open = this.board.read("open", standing.id);
    if (!open) {
      if (standing.isListed && !standing.hasOwnTrouble && breaker.state !== "closed") breaker.close(now);
      standing.isListed = false;
      return;
    }
    standing.isListed = true;
    // Our own probe is out, and its result will decide.
    if (breaker.state === "half_open") return;
    const openMs = msLeft(open);
    if (breaker.state === "closed" || now + openMs > breaker.probeAt + LEASE_MS) breaker.open(now, openMs);
    const probe = this.board.read("probe", standing.id);
    const probeAt = now + Math.max(openMs, probe && !probe.isMine ? LEASE_MS : 0);
    breaker.moveProbe(standing.hasOwnTrouble ? Math.max(breaker.probeAt, probeAt) : probeAt);
  }
}

/** The timer keeps neither the process nor a forgotten policy alive. */
function startPolling(member: WeakRef<Member>): void {
  const timer = setInterval(() => member.deref()?.poll() ?? clearInterval(timer), POLL_MS);
  (timer as Loose).unref?.();
}
