import { Cluster, Redis } from "ioredis";
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { createClient, createCluster } from "redis";
import { findRedis } from "../../scripts/redis-host.js";
import { scratch } from "./files.js";
import { until } from "./until.js";

/** A real server on a socket of its own. After `kill`, `start` brings an empty one back there. */
export class RedisServer {
  socket = path.join(scratch(), "redis.sock");

  constructor(settings = ["--port", "0"]) {
    this.settings = settings;
  }

  get address() {
    return this.socket;
  }

  signal(name) {
    this.child.kill(name);
  }

  async start() {
    const child = (this.child = spawn(
      findRedis(),
      [...this.settings, "--unixsocket", this.socket, "--save", ""],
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

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => String(server.address().port));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Three real masters on loopback, which can be killed and started as one. */
export class RedisCluster {
  async start() {
    this.nodes ??= await this.#makeNodes();
    await Promise.all(this.nodes.map((node) => node.start()));
    const admins = await Promise.all(
      this.nodes.map(async ({ socket }) => (await CONNECT.ioredis(socket))[0]),
    );
    if (!this.isJoined) await this.#join(admins);
    const isUp = async (admin) =>
      /cluster_state:ok[^]*cluster_known_nodes:3/.test(await admin.cluster("INFO"));
    await until("the cluster", async () => (await Promise.all(admins.map(isUp))).every(Boolean));
    for (const admin of admins) admin.disconnect();
    return this;
  }

  async #makeNodes() {
    const ports = await freePorts(6);
    this.ports = [0, 2, 4].map((index) => ports.slice(index, index + 2));
    this.address = { host: "127.0.0.1", port: Number(ports[0]) };
    const settings = ([port, bus]) =>
      `--bind 127.0.0.1 --port ${port} --cluster-port ${bus} --cluster-enabled yes`;
    return this.ports.map((pair) => new RedisServer(settings(pair).split(" ")));
  }

  async #join(admins) {
    for (const [index, admin] of admins.entries()) {
      await admin.cluster("ADDSLOTSRANGE", index * 5462, Math.min(16_383, index * 5462 + 5461));
      await admin.cluster("SET-CONFIG-EPOCH", index + 1);
      for (const pair of this.ports.slice(0, index)) await admin.cluster("MEET", "127.0.0.1", ...pair);
    }
    this.isJoined = true;
  }

  signal(name) {
    for (const node of this.nodes) node.signal(name);
  }

  async kill() {
    await Promise.all(this.nodes.map((node) => node.kill()));
  }
}

export const CONNECT_TO_CLUSTER = {
  async ioredis(address) {
    const client = new Cluster([address], { clusterRetryStrategy: () => 50 }).on("error", () => {});
    await once(client, "ready");
    return [client, () => client.disconnect()];
  },
  async "node-redis"(address) {
    const defaults = { socket: { reconnectStrategy: 50 } };
    const client = createCluster({ rootNodes: [{ socket: address }], defaults }).on("error", () => {});
    await client.connect();
    return [client, () => client.destroy()];
  },
};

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
