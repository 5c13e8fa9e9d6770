import type { HealthSettings } from "./health-settings.js";
import type { Switches } from "./switches.js";
import type { Target } from "./target.js";

/** What a policy tells the store that it shares its health through. */
export interface HealthLink {
  /** A run is about to use the target, which earlier releases share under `storedKey` on that run's route. */
  reached(target: Target, storedKey: string): void;
  /** A request's end has opened or closed the target's breaker. */
  changed(target: Target): void;
  /** `enable` or `disable` has been called. */
  switched(name: string, isOn: boolean): void;
}

/** Health that several instances share, as made by `redisHealth`. Its members are not for other use. */
export interface SharedHealth {
  join(policy: never, targets: never, switches: never): unknown;
}

export type Join = (
  settings: HealthSettings,
  targets: ReadonlyMap<string, Target>,
  switches: Switches,
) => HealthLink;
