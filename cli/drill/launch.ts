import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import spawn from "cross-spawn";
import type { Session } from "../../drill/index.js";
import { UsageError } from "../usage-error.js";
import { passSignalsTo } from "./signals.js";

const POLL_MS = 250;

/** Beside the command's own bundle. */
export const PRELOAD: string = path.join(import.meta.dirname, "../drill/preload.cjs");

export interface Exit {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

interface Launch {
  /** The file descriptor that gets the command's standard output. */
  stdout: 1 | 2;
  /** Called after each reading of the session, while the command runs. */
  onPoll?(kill: (signal: NodeJS.Signals) => void): Promise<void>;
}

const whyNotFound = (file: string): string =>
  "there is no such command" + (/[\s=]/.test(file) ? ". For a shell's syntax, use sh -c '<command>'" : "");

/** Runs the user's command within a session, and ends the session with it. */
export async function launch(
  [file, ...args]: string[],
  session: Session,
  { stdout, onPoll }: Launch,
): Promise<Exit> {
  const env = { ...process.env, ...session.environment(process.env) };
  const child = spawn(file!, args, { env, stdio: [0, stdout, 2] });
  const kill = (signal: NodeJS.Signals): void => void child.kill(signal);
  const stopPassing = passSignalsTo(child);

  const exited = new Promise<Exit>((resolve, reject) => {
    child.on("exit", (exitCode, signal) => resolve({ exitCode, signal }));
    child.on("error", ({ code, message }: NodeJS.ErrnoException) =>
      reject(
        new UsageError(`${file} could not be run: ${code === "ENOENT" ? whyNotFound(file!) : message}.`),
      ),
    );
  });
  try {
    for (;;) {
      const exit = await Promise.race([exited, sleep(POLL_MS, undefined, { ref: false })]);
      if (exit) return exit;
      await session.poll();
      await onPoll?.(kill);
    }
  } finally {
    await session.end();
    stopPassing();
  }
}
