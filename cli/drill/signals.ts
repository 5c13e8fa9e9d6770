import { type ChildProcess, spawn } from "node:child_process";
import { ignore } from "../../runtime/shape.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"] as const;

/**
 * A process of our group that any of those signals ends. Ctrl+C goes to the whole group, and so has reached the
 * command already, while `kill` may go to us alone. Node cannot tell which it was, but this one's fate can.
 */
class Witness {
  readonly #cat = spawn("cat", { stdio: ["pipe", "ignore", "ignore"] });
  readonly #wasSignalled = new Promise<boolean>((resolve) =>
    this.#cat.on("exit", (_code, signal) => resolve(signal !== null)).on("error", () => resolve(false)),
  );

  /** Lets it end by itself, and says whether a signal came first. */
  dismiss(): Promise<boolean> {
    this.#cat.stdin.on("error", ignore).end();
    return this.#wasSignalled;
  }
}

/** Leaves signals to `child`, which gets each of them once. Gives the function that stops that. */
export function passSignalsTo(child: ChildProcess): () => void {
  // On Windows, the console tells all its processes.
  let witness = process.platform === "win32" ? undefined : new Witness();
  async function pass(signal: NodeJS.Signals): Promise<void> {
    const asked = witness;
    witness &&= new Witness();
    if (asked && !(await asked.dismiss())) child.kill(signal);
  }
  for (const signal of SIGNALS) process.on(signal, pass);
  return () => {
    for (const signal of SIGNALS) process.off(signal, pass);
    void witness?.dismiss();
  };
}
