import { Redis } from "ioredis";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createClient } from "redis";
import { findRedis } from "../../scripts/redis-host.js";
import { scratch } from "./files.js";

/** A real server on a socket of its own. After `kill`, `start` brings an empty one back there. */
export class RedisServer {
  socket = path.join(scratch(), "redis.sock");

  async start() {
    const child = (this.child = spawn(
      findRedis(),
      ["--port", "0", "--unixsocket", this.socket, "--save", ""],
      { cwd: path.dirname(this.socket) },
    ));
    const kill = () => child.kill("SIGKILL");
    process.on("exit", kill);
    child.on("exit", () => process.off("exit", kill));
    await new Promise((resolve, reject) => {
      child.on("exit", () => reject(new Error("redis-server ended")));
      child.stdout.on("data", (data) => /ready to accept/i.test(data) && resolve());
    });
    return this;
  }

  async kill() {
    if (this.child.exitCode === null && this.child.signalCode === null)
      await Promise.all([once(this.child, "exit"), this.child.kill("SIGKILL")]);
  }
}

/** Each gives a connected client and the way to close it. */
export const CONNECT = {
  async ioredis(socket) {
    const client = new Redis(socket, { retryStrategy: () => 50 }).on("error", () => {});
    await once(client, "ready");
    return [client, () => client.disconnect()];
  },
  async "node-redis"(socket) {
    const client = await createClient({ socket: { path: socket, reconnectStrategy: 50 } })
      .on("error", () => {})
      .connect();
    return [client, () => client.destroy()];
  },
};

/** Skips a suite where there is no server to be had, except in CI. */
export function needRedis() {
  before(function () {
    this.timeout(120_000);
    if (findRedis()) return;
    if (process.env.CI === "true") throw new Error("There is no redis-server.");
    console.log("SKIPPED: put redis-server on PATH, or set REDIS_SERVER.");
    this.skip();
  });
}
