import { aFunction, aName, fields, withMethods } from "../check.js";
import { Board } from "../fleet/board.js";
import { Channel, type RedisClient } from "../fleet/channel.js";
import { Member } from "../fleet/member.js";
import { SharedLimits } from "../fleet/shared-limits.js";
import type { Join, SharedHealth } from "../health/shared.js";

export interface RedisHealthOptions {
  /** What each key starts with. Default "llm-recourse:". */
  prefix?: string;
  /** Told once when Redis becomes unusable, and again only after it has recovered. Default: `console.warn`. */
  onError?: (error: Error) => unknown;
}

/**
 * Shares open breakers, `rateLimit` and `disable` between the instances whose policies have the same
 * name. `client` is your own ioredis or node-redis client. No call sends it a command of its own.
 */
export function redisHealth(client: RedisClient, options: RedisHealthOptions = {}): SharedHealth {
  withMethods("eval")(client, "the client given to redisHealth");
  fields({ prefix: aName, onError: aFunction })(options, "redisHealth");
  const { prefix = "llm-recourse:", onError = (error) => console.warn(error.message) } = options;
  const join: Join = (settings, targets, switches) => {
    const channel = (topic: string, report: typeof onError): Channel =>
      new Channel(client, `${prefix}${topic}:v1:${settings.name}`, report);
    const board = new Board(channel("health", onError));
    // Where both keys are out of reach, one report is enough.
    const reportIfAlone = (error: Error): unknown => board.channel.isWorking && onError(error);
    const sharedLimits = settings.rateLimit.length
      ? new SharedLimits(channel("limits", reportIfAlone), settings.clock, targets)
      : undefined;
    return new Member({ board, sharedLimits, settings, targets, switches });
  };
  return { join };
}
