import { execFileSync, spawnSync } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { ROOT } from "./files.js";

export const BIN = path.join(ROOT, "dist/cli/main.js");

/** So that the output is the same in a terminal and on GitHub. */
const PLAIN = { FORCE_COLOR: "", GITHUB_WORKSPACE: "" };
/** `fix` listens for these until its process ends. */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Runs the built command in `cwd`. `options` are those of `spawnSync`, such as `input`. */
export function cli(cwd, args, { env = {}, ...options } = {}) {
  return spawnSync(process.execPath, [BIN, ...args], {
    cwd,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    env: { ...process.env, ...PLAIN, ...env },
    ...options,
  });
}

/** As `cli`, from the source and in this process, which saves a second of loading the parser. One at a time. */
export async function cliInProcess(cwd, args, { env = {} } = {}) {
  const output = { stdout: "", stderr: "" };
  const pipe = (name) => ({ write: (text) => (output[name] += text) });
  const standIns = {
    stdout: pipe("stdout"),
    stderr: pipe("stderr"),
    env: { ...process.env, ...PLAIN, ...env },
  };
  const [own, ownCwd] = [Object.getOwnPropertyDescriptors(process), process.cwd()];
  const listeners = new Map(SIGNALS.map((signal) => [signal, process.listeners(signal)]));
  process.chdir(cwd);
  for (const [name, value] of Object.entries(standIns)) Object.defineProperty(process, name, { value });
  try {
    // Only now, since it chooses its colours as it loads.
    const { run } = await import("../../cli/program.js");
    return { status: await run(args), ...output };
  } finally {
    for (const name of Object.keys(standIns)) Object.defineProperty(process, name, own[name]);
    process.chdir(ownCwd);
    for (const [signal, kept] of listeners)
      for (const listener of process.listeners(signal))
        if (!kept.includes(listener)) process.off(signal, listener);
  }
}

export const BARE = `import OpenAI from "openai";

const openai = new OpenAI({ baseURL: "http://127.0.0.1:9", apiKey: "fake" });

export const ask = (messages) => openai.chat.completions.create({ model: "m", messages });
`;

export const LOOP = `export async function load(url) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url);
    if (response.status !== 503 || attempt === 3) return response;
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
`;

/** The same retry round a call to a model, as a bulk fix needs. */
export const MODEL_LOOP = LOOP.replace(
  "fetch(url)",
  'fetch(`${url}/v1/chat/completions`, { method: "POST" })',
);

/** Runs git apart from this machine's own config. */
export function git(cwd, ...args) {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
    cwd,
    env,
    stdio: "pipe",
  });
}
