import type { HealthSettings } from "./health-settings.js";
import type { Switches } from "./switches.js";
import type { OnResult, Target } from "./target.js";

/** What a policy tells the store that it shares its health through. */
export interface HealthLink {
  /** A target has been made that other instances can know by its name. */
  added(target: Target): void;
  reported: OnResult;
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
