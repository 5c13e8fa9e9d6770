import { fingerprint } from "../health/address.js";
import type { Cause } from "../health/breaker.js";
import type { HealthSettings } from "../health/health-settings.js";
import type { HealthLink } from "../health/shared.js";
import type { Switches } from "../health/switches.js";
import type { Target } from "../health/target.js";
import type { Loose } from "../shape.js";
import type { Board, Notice, Topic } from "./board.js";
import type { SharedLimits } from "./shared-limits.js";
import { SharedSwitches } from "./shared-switches.js";

const POLL_MS = 400;
/** The right to probe lasts this long unless renewed, and so does another instance's hold on our probe. */
const LEASE_MS = 1500;
/** A probe that hangs may be this instance's own trouble, so after this long another may try. */
const MAX_PROBE_MS = 10_000;
/** A client with other headers for each request would have a new stored key each time. */
const MAX_STORED_KEYS = 8;

const OUTAGE: Cause = { reason: "circuit_open", kind: "overloaded", isShareable: true };
const THROTTLED: Cause = { reason: "throttled", kind: "rate_limit", isShareable: true };
/** The topics that open a breaker. */
const CAUSES = new Map<Topic, Cause>([
  ["open", OUTAGE],
  ["bench", THROTTLED],
  ["pause", THROTTLED],
]);

/** What is remembered about a target for the fleet's sake. */
interface Standing {
  /** Its own id on the board, and then those by which earlier releases know it. */
  ids: string[];
  storedKeys: Set<string>;
  /** Its breaker is open for the whole fleet, and closes when the notice goes. */
  isListed?: boolean;
  probingSince?: number;
}

function msLeft(notice: Notice): number {
  return Math.max(0, Math.round(notice.endsAt - performance.now()));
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

  reached(target: Target, storedKey: string): void {
    const standing = this.#standings.get(target) ?? { ids: [], storedKeys: new Set() };
    if (standing.storedKeys.has(storedKey) || standing.storedKeys.size >= MAX_STORED_KEYS) return;
    // Earlier releases take some endpoints for one. Only the first of those gets their id.
    const isTaken = [...this.#sharedTargets()].some(([, other]) => other.storedKeys.has(storedKey));
    standing.storedKeys.add(storedKey);
    this.#standings.set(target, standing);
    for (const id of [target.identity.key, ...(isTaken ? [] : [storedKey])].map(fingerprint)) {
      if (standing.ids.includes(id)) continue;
      standing.ids.push(id);
      this.#limits?.added(target, id);
    }
    if (this.board.channel.isFresh) this.#adopt(target, standing);
  }

  switched(name: string, isOn: boolean): void {
    this.#switches.switched(name, isOn);
    void this.exchange();
  }

  changed(target: Target): void {
    const { cause, probeAt } = target.breaker;
    const standing = this.#standings.get(target);
    if (!standing) return;
    standing.isListed &&= cause !== undefined;
    for (const id of standing.ids) {
      for (const [topic, { reason }] of CAUSES) {
        const isNews = cause?.isShareable && cause.reason === reason && topic !== "pause";
        if (isNews) this.board.post(topic, id, probeAt - this.settings.clock.now());
        else if (!cause) this.board.post(topic, id);
      }
    }
    if (this.board.hasPosts && !this.board.channel.isBusy) void this.exchange();
  }

  async exchange(): Promise<void> {
    for (const [target, standing] of this.#sharedTargets()) this.#applyToProbe(target, standing);
    const adoptSwitches = this.#switches.post();
    if (!(await this.board.exchange())) return;
    const hasNews = this.board.hasPosts;
    adoptSwitches();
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

  /** The probe goes to the first instance that asks, and an instance asks only while it has calls to send. */
  #applyToProbe({ breaker, queue, lastUsed }: Target, standing: Standing): void {
    const now = this.settings.clock.now();
    standing.probingSince = breaker.state === "half_open" ? (standing.probingSince ?? now) : undefined;
    if (breaker.cause?.reason !== "circuit_open" || !breaker.cause.isShareable) return;
    const hasCalls = queue.size > 0 || standing.probingSince !== undefined || now - lastUsed < LEASE_MS;
    if (hasCalls && now - (standing.probingSince ?? now) < MAX_PROBE_MS)
      for (const id of standing.ids) this.board.post("probe", id, LEASE_MS);
  }

  #adopt({ breaker, queue }: Target, standing: Standing): void {
    const { board, settings } = this;
    const now = settings.clock.now();
    const { ids } = standing;
    // The ids after the first are each route's name for the target, which is all that 0.2 and before read.
    // Such a name may stand for several endpoints, so only what those releases wrote under it is believed.
    const read = (topic: Topic): Notice[] =>
      ids.flatMap((id, index) => {
        const notice = board.read(topic, id);
        return notice && (index === 0 || notice.isFromEarlierRelease) ? notice : [];
      });
    const topics = [...CAUSES.keys()].filter((topic) => topic !== "open" || settings.breaker);
    if (breaker.cause?.isSimulated || ids.some((id) => topics.some((topic) => board.isPosting(topic, id))))
      return;
    const hasOwnTrouble = breaker.cause !== undefined && !breaker.cause.isShareable;
    const [topic, notices] =
      topics.map((each) => [each, read(each)] as const).find(([, found]) => found.length) ?? [];
    if (!topic && standing.isListed && !hasOwnTrouble) breaker.close(now);
    standing.isListed = topic !== undefined;
    // While our own probe is out, its result will decide.
    if (topic && breaker.state !== "half_open") {
      const openMs = Math.max(...notices!.map(msLeft));
      if (!breaker.cause || now + openMs > breaker.probeAt + LEASE_MS)
        breaker.open(CAUSES.get(topic)!, openMs, now);
      const isTaken = read("probe").some(({ isMine }) => !isMine);
      const probeAt = now + Math.max(openMs, isTaken ? LEASE_MS : 0);
      breaker.probeAt = hasOwnTrouble ? Math.max(breaker.probeAt, probeAt) : probeAt;
    }
    queue.wake(now);
  }
}

/** The timer keeps neither the process nor a forgotten policy alive. */
function startPolling(member: WeakRef<Member>): void {
  const timer = setInterval(() => member.deref()?.poll() ?? clearInterval(timer), POLL_MS);
  (timer as Loose).unref?.();
}
