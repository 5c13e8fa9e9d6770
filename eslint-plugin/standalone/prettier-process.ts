import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

const TIMEOUT_MS = 20_000;

/** What Prettier's command does with a text and its path. Before release 3, it reads one ignore file. */
const SCRIPT = `
const prettier = require(process.argv[1]);
const ignorePath = parseInt(prettier.version) < 3 ? ".prettierignore" : [".gitignore", ".prettierignore"];
process.on("message", async ({ file, text }) => {
  try {
    if ((await prettier.getFileInfo(file, { ignorePath })).ignored) return process.send({ text });
    const options = await prettier.resolveConfig(file, { editorconfig: true });
    process.send({ text: await prettier.format(text, { ...options, filepath: file }) });
  } catch (error) {
    process.send({ error: String(error.message) });
  }
});`;

/** A project's Prettier, kept running for all its files. A process, since it finds plugins from its own folder. */
export class PrettierProcess {
  readonly #child: ChildProcess;
  readonly #ended: Promise<never>;

  constructor(installed: string, cwd: string) {
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1", NO_COLOR: "1" };
    this.#child = spawn(process.execPath, ["--eval", SCRIPT, installed], {
      cwd,
      env,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.#ended = once(this.#child, "exit").then(() => {
      throw new Error("Prettier could not be loaded, or did not answer in time.");
    });
    this.#ended.catch(() => {});
  }

  /** One text at a time. */
  async format(file: string, text: string): Promise<string> {
    const timer = setTimeout(() => this.end(), TIMEOUT_MS);
    // If it cannot be sent, the process has ended.
    this.#child.send({ file, text }, () => {});
    const replied = new Promise<{ text: string; error?: string }>((resolve) =>
      this.#child.once("message", resolve),
    );
    const reply = await Promise.race([replied, this.#ended]).finally(() => {
      clearTimeout(timer);
      this.#child.removeAllListeners("message");
    });
    if (reply.error) throw new Error(reply.error);
    return reply.text;
  }

  end(): void {
    this.#child.kill();
  }
}
