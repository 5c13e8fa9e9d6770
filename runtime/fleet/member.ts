import { fingerprint } from "../adapters/credential.js";
import { isOutage } from "../classify/kinds.js";
import type { HealthLink } from "../health/shared.js";
import type { Target } from "../health/target.js";
import type { BreakerState } from "../log/records.js";
import type { RunFailure } from "../run/types.js";
import type { Settings } from "../settings.js";
import type { Loose } from "../shape.js";
import type { Board, Notice } from "./board.js";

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
}

function msLeft(notice: Notice | undefined): number {
  return notice ? Math.max(0, Math.round(notice.endsAt - performance.now())) : 0;
}

function isAnswered({ kind, error }: RunFailure): boolean {
  return kind !== "network" && kind !== "timeout" && (error as Loose | undefined)?.code !== "SIMULATED";
}

/** Keeps one policy's targets in step with the board, from the side: no call waits for it. */
export class Member implements HealthLink {
  readonly #standings = new WeakMap<Target, Standing>();

  constructor(
    readonly board: Board,
    readonly settings: Settings,
    readonly targets: ReadonlyMap<string, Target>,
  ) {
    startPolling(new WeakRef(this));
    void this.exchange();
  }

  added(target: Target): void {
    // An object is a target in this process alone.
    if (target.name.startsWith("object #")) return;
    this.#standings.set(target, { id: fingerprint(`${target.name}\0${target.tier}`) });
    if (this.board.isFresh) this.#adopt(target);
  }

  released(target: Target, failure: RunFailure | undefined, stateBefore: BreakerState): void {
    const standing = this.#standings.get(target);
    if (!standing) return;
    const { board, settings } = this;
    const { breaker, cooldown } = target;
    const now = settings.clock.now();
    if (failure?.kind === "rate_limit" && isAnswered(failure) && cooldown.until > now) {
      board.post(
        failure.retryAfterMs! > settings.maxRetryAfterMs ? "bench" : "pause",
        standing.id,
        cooldown.until - now,
      );
    }
    const hasChanged = breaker.state !== stateBefore;
    if (failure && isOutage(failure.kind) && (hasChanged || breaker.state === "closed")) {
      // A failed probe stands alone, while a first opening comes from the whole run of failures.
      standing.hasOwnTrouble = !isAnswered(failure) || (standing.hasOwnTrouble && stateBefore === "closed");
      if (hasChanged && !standing.hasOwnTrouble) board.post("open", standing.id, breaker.probeAt - now);
    } else if (breaker.state === "closed" && !breaker.failures) {
      if (hasChanged) board.post("open", standing.id);
      standing.hasOwnTrouble = standing.isListed = false;
    }
    if (board.hasPosts && !board.isBusy) void this.exchange();
  }

  async exchange(): Promise<void> {
    for (const target of this.targets.values())
      if (target.breaker.state !== "closed") this.#applyToProbe(target);
    if (!(await this.board.exchange())) return;
    for (const target of this.targets.values()) this.#adopt(target);
    if (this.board.hasPosts) void this.exchange();
  }

  /** The probe goes to the first instance that asks, and an instance asks only while it has calls to send. */
  #applyToProbe(target: Target): void {
    const standing = this.#standings.get(target);
    if (!standing) return;
    const now = this.settings.clock.now();
    standing.probingSince = target.breaker.state === "half_open" ? (standing.probingSince ?? now) : undefined;
    const hasCalls = target.users > 0 || now - target.lastUsed < LEASE_MS;
    if (hasCalls && !standing.hasOwnTrouble && now - (standing.probingSince ?? now) < MAX_PROBE_MS)
      this.board.post("probe", standing.id, LEASE_MS);
  }

  #adopt(target: Target): void {
    const standing = this.#standings.get(target);
    if (!standing) return;
    const { board, settings } = this;
    const now = settings.clock.now();
    for (const topic of ["pause", "bench"] as const) {
      const ms = Math.min(msLeft(board.read(topic, standing.id)), settings.maxRetryAfterMs);
      if (ms && now + ms > target.cooldown.until + SLACK_MS) target.pause(now, ms, topic === "bench");
    }
    if (!settings.breaker || board.isPosting("open", standing.id)) return;

    const { breaker } = target;
    const open = board.read("open", standing.id);
    if (!open) {
      if (standing.isListed && !standing.hasOwnTrouble && breaker.state !== "closed") target.close(now);
      standing.isListed = false;
      return;
    }
    standing.isListed = true;
    const openMs = msLeft(open);
    if (breaker.state === "closed" || (breaker.state === "open" && now + openMs > breaker.probeAt + LEASE_MS))
      target.open(now, openMs);
    const probe = board.read("probe", standing.id);
    const probeAt = now + Math.max(openMs, probe && !probe.isMine ? LEASE_MS : 0);
    breaker.probeAt = standing.hasOwnTrouble ? Math.max(breaker.probeAt, probeAt) : probeAt;
    target.review(now);
  }
}

/** The timer keeps neither the process nor a forgotten policy alive. */
function startPolling(member: WeakRef<Member>): void {
  const timer = setInterval(() => member.deref()?.exchange() ?? clearInterval(timer), POLL_MS);
  (timer as Loose).unref?.();
}
