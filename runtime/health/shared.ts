import type { BreakerState } from "../log/records.js";
import type { RunFailure } from "../run/types.js";
import type { Settings } from "../settings.js";
import type { Target } from "./target.js";

/** What a policy tells the store that it shares its health through. */
export interface HealthLink {
  /** A target has been made. */
  added(target: Target): void;
  /** A request has ended, and the target has taken its result. No `failure` is a success. */
  released(target: Target, failure: RunFailure | undefined, stateBefore: BreakerState): void;
}

/** Health that several instances share, as made by `redisHealth`. Its members are not for other use. */
export interface SharedHealth {
  join(policy: never, targets: never): unknown;
}

export type Join = (settings: Settings, targets: ReadonlyMap<string, Target>) => HealthLink;
