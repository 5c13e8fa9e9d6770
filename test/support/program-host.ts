// Runs programs in a process of their own. Frameworks set up tracing and handlers for their whole process.
import { buildSync } from "esbuild";
import { fork } from "node:child_process";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { writeFiles } from "./files.js";
import { LOOPBACK_ONLY } from "./loopback-only.mjs";

/** Each framework's telemetry, tracing export, registry refresh and reflection server is off. */
const OFFLINE = {
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  MASTRA_TELEMETRY_DISABLED: "1",
  MASTRA_AUTO_REFRESH_PROVIDERS: "false",
  MASTRA_OFFLINE: "1",
  GENKIT_ENV: "prod",
  OTEL_TRACES_EXPORTER: "none",
  OTEL_NODE_RESOURCE_DETECTORS: "none",
};

const pending = new Map();
let host;
let lastId = 0;

/** An idle host does not keep this process alive. It ends by itself when this process does. */
function holdWhileBusy(child) {
  for (const handle of [child, child.channel]) {
    if (pending.size) handle?.ref();
    else handle?.unref();
  }
}

function startHost() {
  const child = fork(path.join(import.meta.dirname, "program-host-child.mjs"), {
    execArgv: [LOOPBACK_ONLY],
    env: { ...process.env, ...OFFLINE },
    // The frameworks print every failure.
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  child.on("message", ({ id, value, error }) => {
    const { resolve, reject } = pending.get(id);
    pending.delete(id);
    holdWhileBusy(child);
    if (error) reject(Object.assign(new Error(error.cause), error));
    else resolve(value);
  });
  child.on("exit", (code) => {
    host = undefined;
    for (const { reject } of pending.values()) reject(new Error(`The host ended with ${code}`));
    pending.clear();
  });
  return child;
}

function request(message, stop?: AbortSignal) {
  const id = ++lastId;
  host ??= startHost();
  host.send({ id, ...message });
  stop?.addEventListener("abort", () => host?.send({ id, aborts: true }));
  const reply = new Promise((resolve, reject) => pending.set(id, { resolve, reject }));
  holdWhileBusy(host);
  return reply;
}

/** Loads a program that exports `ask(stop)`. With `isHurried`, its waits of 1 s to 130 s pass 200 times as fast. */
export async function hostProgram(folder, name, code, { isHurried = false, alias = {} } = {}) {
  const file = path.join(folder, `${name}.mjs`);
  const contents = code.replace(/"file:[^"]+"/g, (url) => JSON.stringify(fileURLToPath(JSON.parse(url))));
  const { outputFiles } = buildSync({
    stdin: { contents, loader: "ts", resolveDir: folder },
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
    alias,
    write: false,
  });
  writeFiles(folder, { [`${name}.mjs`]: outputFiles[0].text });
  await request({ file });
  return { ask: (stop = new AbortController().signal) => request({ file, asks: true, isHurried }, stop) };
}
