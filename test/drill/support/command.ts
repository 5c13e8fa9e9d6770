// Runs commands without blocking, since the stand-ins that they call live in the test's own process.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { BIN } from "../../support/cli.js";
import { LOOPBACK_ONLY } from "../../support/loopback-only.mjs";
import { until } from "../../support/until.js";

export const NODE = process.execPath;

const running = new Set();

/** Starts a command in a process group of its own, as a shell does. */
export function start(cwd, [program, ...args], env = {}) {
  const child = spawn(program, args, {
    cwd,
    detached: true,
    env: { ...process.env, NODE_OPTIONS: LOOPBACK_ONLY, FORCE_COLOR: undefined, NO_COLOR: "1", ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const command = {
    child,
    /** Signals the whole group, as Ctrl+C does. */
    signalAll: (signal) => process.kill(-child.pid, signal),
    /** Waits for the command to print something, and gives up at once if it ends instead. */
    async printed(pattern) {
      const all = () => output.stdout + output.stderr;
      await until(String(pattern), () => pattern.test(all()) || !running.has(command), 100_000);
      assert.match(all(), pattern);
      return pattern.exec(all())[0];
    },
    ended: once(child, "close").then(([code, signal]) => {
      running.delete(command);
      return { code, signal, ...output };
    }),
  };
  running.add(command);
  return command;
}

/** Ends what a failed test has left running. */
export function stopAll() {
  for (const command of running) command.signalAll("SIGKILL");
}

export const underWatch = (command) => [NODE, BIN, "watch", "--", ...command];

export const underDrill = (args, command) => [NODE, BIN, "drill", ...args, "--format=json", "--", ...command];

/** The JSON of a drill that has ended. */
export function reportOf({ stdout, stderr }) {
  assert.match(stdout, /^\{/, `The drill gave no JSON:\n${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** The number of each line that ends in a comment such as `// line: chat`, by that name. */
export function markedLines(source) {
  return Object.fromEntries(
    source.split("\n").flatMap((text, index) => {
      const [, name] = /\/\/ line: (\w+)$/.exec(text) ?? [];
      return name ? [[name, index + 1]] : [];
    }),
  );
}
