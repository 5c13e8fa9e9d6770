import type { Target } from "../health/target.js";
import type { Demand } from "../limits/demand.js";
import type { Queue, Waiter } from "../limits/queue.js";
import type { Attempt, QueuedFor, StopReason } from "../log/records.js";
import { DEFAULT_WAIT_MS } from "../settings.js";
import { ignore } from "../shape.js";
import type { Run } from "./run.js";
import { sleep } from "./sleep.js";
import type { KnownTier } from "./tiers.js";
import type { Wait } from "./types.js";

/** A run waits this long for the probe of a breaker that the user has set. */
const PROBE_PATIENCE_MS = 5000;

/** Says when a run should leave a queue for another of its tiers. */
export interface Detour {
  /** The time at which that may first change. */
  leaveAt: number;
  isBetter(): boolean;
}

/** All of one tier's waiting: before a retry, in the backlog, and for the limits that the user has set. */
export class Waits {
  /** What it last had to queue for. */
  obstacle: QueuedFor | undefined;
  /** The wait that goes on the next attempt's record. */
  queued: Pick<Attempt, "queuedMs" | "queuedFor"> = {};
  #waitedMs = 0;
  #queuingSince: number | undefined;

  constructor(
    readonly run: Run,
    readonly tier: KnownTier,
    readonly demand: Demand,
    readonly signal: () => AbortSignal | undefined,
  ) {}

  /** Why the tier is to send nothing more, if there is a reason. */
  refusal({ limiter, breaker, queue }: Target, now: number): StopReason | undefined {
    const { run, demand } = this;
    if (this.signal()?.aborted) return "aborted";
    if (run.targets.switches.isOff(this.tier.identity.selectors)) return "disabled";
    if (limiter?.canEverFit(demand) === false) return "too_large";
    if (now >= run.deadline) return "deadline";
    // Whoever is behind queued work, or behind a limit, is work too.
    demand.isWork ||= queue.first?.demand.isWork ?? (queue.obstacle(demand, now) ?? "breaker") !== "breaker";
    const isShut = breaker.holdsEveryRun && breaker.state === "open" && !demand.isWork;
    const isFarOff = breaker.probeAt > now + PROBE_PATIENCE_MS || this.limitOn(breaker.probeAt - now, now);
    return isShut && isFarOff ? "circuit_open" : undefined;
  }

  /** The limit that a further wait of `ms` would pass. */
  limitOn(ms: number, now: number): "deadline" | "wait_limit" | undefined {
    if (now + ms >= this.run.deadline) return "deadline";
    return ms > Math.max(0, this.#leftMs) ? "wait_limit" : undefined;
  }

  /** Waits before a retry, unless the tier is refused meanwhile. */
  async backOff(target: Target, ms: number, reason: Wait["reason"]): Promise<StopReason | undefined> {
    const { clock } = this.run.settings;
    const endsAt = clock.now() + ms;
    this.run.announce({ ms, reason, tier: this.tier.name });
    for (;;) {
      const cause = await this.#sleep(endsAt - clock.now(), ignore);
      const refusal = this.refusal(target, clock.now());
      if (refusal || cause === "timer") return refusal;
    }
  }

  /** Waits for a turn in the target's backlog. */
  async inBacklog(target: Target, detour: Detour): Promise<StopReason | undefined> {
    const { backlog } = target;
    const { clock } = this.run.settings;
    const giveUp = (now: number): StopReason | undefined => this.backlogRefusal(target, now);
    return this.#inQueue(target, backlog.queue, detour, giveUp, () => void backlog.admit(clock.now()));
  }

  backlogRefusal({ backlog }: Target, now: number): StopReason | undefined {
    if (backlog.isGivenUp(this.run.timeout.waitMs, now)) return "exhausted";
    return this.limitOn(backlog.readyAt(this.demand) - now, now);
  }

  /** Waits until the user's limits have room, and calls `admit` in that very moment. */
  async forLimits<T>(target: Target, detour: Detour, admit: () => T): Promise<T | StopReason> {
    const { queue } = target;
    const { timeout, settings } = this.run;
    const since = (this.#queuingSince ??= settings.clock.now());
    const giveUp = (now: number): StopReason | undefined =>
      now >= Math.max(since, queue.movedAt) + timeout.waitMs ? "wait_limit" : undefined;
    return this.#inQueue(target, queue, detour, giveUp, admit);
  }

  /** The default `waitMs`, and any longer one, bounds only a standstill. */
  get #leftMs(): number {
    const { waitMs } = this.run.timeout;
    return waitMs < DEFAULT_WAIT_MS ? waitMs - this.#waitedMs : Infinity;
  }

  /** The run keeps a timer of its own throughout, and so depends on no other. */
  async #inQueue<T>(
    target: Target,
    queue: Queue,
    detour: Detour,
    giveUp: (now: number) => StopReason | undefined,
    admit: () => T,
  ): Promise<T | StopReason> {
    const { run, demand } = this;
    const { clock } = run.settings;
    const since = clock.now();
    const queuedFor = queue.obstacle(demand, since);
    if (!queuedFor) return admit();
    this.obstacle = queuedFor;
    if (!target.hasRoomToWait(since)) return "queue_full";
    run.announce({ ms: queue.soonestTurn(demand, since) - since, reason: queuedFor, tier: this.tier.name });
    const waiter: Waiter = { demand, lookAt: since, wake: ignore };
    try {
      for (;;) {
        const now = clock.now();
        const refusal = this.refusal(target, now);
        if (refusal) return refusal;
        const lookAt = queue.look(waiter, now);
        if (lookAt <= now) return admit();
        const stop = detour.isBetter()
          ? "failover"
          : (giveUp(now) ?? (this.#leftMs > 0 ? undefined : "wait_limit"));
        if (stop) return stop;
        const leaveAt = detour.leaveAt > now ? detour.leaveAt : Infinity;
        waiter.lookAt = Math.min(lookAt, leaveAt, run.deadline, now + this.#leftMs);
        const cause = await this.#sleep(waiter.lookAt - now, (wake) => (waiter.wake = wake));
        if (cause === "timer") queue.sweep(now, clock.now());
      }
    } finally {
      queue.leave(waiter, clock.now());
      this.queued = { queuedFor, queuedMs: (this.queued.queuedMs ?? 0) + clock.now() - since };
    }
  }

  async #sleep(ms: number, onStart: (wake: () => void) => unknown): Promise<"timer" | "woken"> {
    const { settings, targets } = this.run;
    const { sleepers } = targets.switches;
    const startedAt = settings.clock.now();
    let wakeMe = ignore;
    const cause = await sleep(settings.clock, ms, this.signal(), (wake) => {
      sleepers.add((wakeMe = wake));
      onStart(wake);
    });
    sleepers.delete(wakeMe);
    const sleptMs = settings.clock.now() - startedAt;
    this.#waitedMs += sleptMs;
    this.run.waitedMs += sleptMs;
    return cause;
  }
}
