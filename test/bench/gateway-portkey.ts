// Portkey's gateway in a process of its own, which can neither be reached from outside the machine nor reach out.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ensurePackages } from "../../scripts/tools.js";
import { LOOPBACK_ONLY } from "../support/loopback-only.mjs";

const FOLDER = new URL("gateway/", import.meta.url);
const SPINNER_MS = 1000;

export async function startPortkey() {
  ensurePackages("test/bench/gateway");
  const program = new URL("node_modules/@portkey-ai/gateway/build/start-server.js", FOLDER);
  // --headless leaves out its web console, and the stream of logs that shows each request with its keys.
  const child = fork(program, ["--headless"], {
    execArgv: [LOOPBACK_ONLY, `--import=${new URL("listen-on-loopback.mjs", FOLDER)}`],
    // It would take cloud credentials, a Redis and a control plane from the environment.
    env: { NODE_ENV: "production" },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const exited = once(child, "exit");
  const [bound] = await Promise.race([once(child, "message"), exited]);
  if (bound?.address !== "127.0.0.1") {
    child.kill();
    throw new Error("The gateway did not start on 127.0.0.1");
  }
  // It draws a spinner when it starts, which is not to be timed.
  await sleep(SPINNER_MS);
  return {
    url: `http://127.0.0.1:${bound.port}`,
    async close() {
      child.kill();
      await exited;
    },
  };
}
