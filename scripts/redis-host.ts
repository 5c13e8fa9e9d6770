import path from "node:path";
import { fromCondaForge, fromPathOrDebian, onPath } from "./tools.js";

/** A `redis-server` from `REDIS_SERVER` or PATH, or else from conda-forge or Debian. */
export function findRedis(): string | undefined {
  const known = process.env.REDIS_SERVER || onPath("redis-server", "valkey-server");
  const prefix = known ? undefined : fromCondaForge("redis-server");
  return (
    known ??
    (prefix ? path.join(prefix, "bin", "redis-server") : fromPathOrDebian("redis-server", "redis-server"))
  );
}
