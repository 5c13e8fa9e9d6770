import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Session } from "../../drill/index.js";
import { plural } from "../../report/index.js";
import { printable, warn } from "../terminal.js";
import { launch, PRELOAD } from "./launch.js";

/** What a shell adds to a signal's number. */
const BY_SIGNAL = 128;

export async function watch(command: string[]): Promise<number> {
  const given = process.env.RECOURSE_LOG_DIR;
  const logFolder = given ? path.resolve(given) : fs.mkdtempSync(path.join(os.tmpdir(), "llm-recourse-log-"));
  const session = new Session({ preload: PRELOAD, logFolder });
  const { exitCode, signal } = await launch(command, session, { stdout: 1 });

  const { requests, notices } = session;
  const next = requests ? ` "llm-recourse report ${logFolder}" sums them up.` : "";
  for (const line of [...notices, `${plural(requests, "LLM request")} seen.${next}`])
    warn(printable(`llm-recourse: ${line}`));
  if (!given && !fs.readdirSync(logFolder).length) fs.rmdirSync(logFolder);
  // Whoever has started us is to see the same end.
  if (signal && signal !== "SIGUSR1") process.kill(process.pid, signal);
  return exitCode ?? BY_SIGNAL + os.constants.signals[signal!];
}
