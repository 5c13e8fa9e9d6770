import { aFunction, aName, fields, withMethods } from "../check.js";
import { Board, type RedisClient } from "../fleet/board.js";
import { Member } from "../fleet/member.js";
import type { Join, SharedHealth } from "../health/shared.js";

export interface RedisHealthOptions {
  /** What each key starts with. Default "llm-recourse:". */
  prefix?: string;
  /** Told once when Redis becomes unusable, and again only after it has recovered. Default: `console.warn`. */
  onError?: (error: Error) => unknown;
}

/**
 * Shares open breakers and cooldowns between the instances whose policies have the same name. `client` is
 * your own ioredis or node-redis client. No call ever waits for it.
 */
export function redisHealth(client: RedisClient, options: RedisHealthOptions = {}): SharedHealth {
  withMethods("eval")(client, "the client given to redisHealth");
  fields({ prefix: aName, onError: aFunction })(options, "redisHealth");
  const { prefix = "llm-recourse:", onError = (error) => console.warn(error.message) } = options;
  const join: Join = (settings, targets) => {
    const board = new Board(client, `${prefix}health:v1:${settings.name}`, onError);
    return new Member(board, settings, targets);
  };
  return { join };
}
