import fs from "node:fs";
import path from "node:path";
import { DEFAULT_PATIENCE_MS, faultProblem, Session } from "../../drill/index.js";
import { sourceFiles, withSnapshot } from "../../eslint-plugin/standalone/index.js";
import { detach } from "../../runtime/shape.js";
import { print, printJson } from "../terminal.js";
import { NOT_DONE, UsageError } from "../usage-error.js";
import { toAnnotations, toJson, toText } from "./formats.js";
import { launch, PRELOAD } from "./launch.js";
import { type Result, resultOf } from "./result.js";
import { sourcesIn } from "./sources.js";

const MAX_PATIENCE_S = 86_400;
/** A hung call gets as long again as the patience, and at least this, to end by itself. */
const LEAST_GRACE_MS = 10_000;

const PRINTERS = {
  text: (result: Result) => print(toText(result)),
  json: (result: Result) => printJson(toJson(result)),
  github: (result: Result) => print(toAnnotations(result)),
};

interface Options {
  format: keyof typeof PRINTERS;
  allow?: string[];
  patience?: string;
}

function patienceOf(given: string | undefined): number {
  if (given === undefined) return DEFAULT_PATIENCE_MS;
  if (Number(given) > 0 && Number(given) <= MAX_PATIENCE_S) return Number(given) * 1000;
  throw new UsageError(
    `--patience must be a number of seconds above 0 and up to ${MAX_PATIENCE_S}, got ${given}.`,
  );
}

export async function drill(
  fault: string,
  command: string[],
  { format, allow = [], patience }: Options,
): Promise<number> {
  const problem = faultProblem(fault);
  if (problem) throw new UsageError(problem);
  const patienceMs = patienceOf(patience);
  const cwd = fs.realpathSync(".");
  const sources = sourcesIn(cwd);
  const logs = process.env.RECOURSE_LOG_DIR;
  const session = new Session({ preload: PRELOAD, fault, patienceMs, logFolder: logs && path.resolve(logs) });

  const limitMs = patienceMs + Math.max(patienceMs, LEAST_GRACE_MS);
  let checkAt = Date.now() + limitMs;
  let wasStopped = false;
  /** A retry with no end would keep the command, and so a CI job, going for ever. */
  async function stopIfEndless(kill: (signal: NodeJS.Signals) => void): Promise<void> {
    if (Date.now() < checkAt) return;
    const { waiting } = await withSnapshot(() => session.judge(sources, []));
    const endless = waiting.filter(({ ms }) => ms > limitMs);
    checkAt = Date.now() + limitMs / 10;
    if (!endless.length) return;
    const signal = wasStopped ? "SIGKILL" : "SIGTERM";
    wasStopped = true;
    for (const { pid } of endless) detach(() => process.kill(pid, signal));
    kill(signal);
  }

  const exit = await launch(command, session, { stdout: 2, onPoll: stopIfEndless });
  const judgement = await withSnapshot(() => session.judge(sources, sourceFiles({ folder: cwd })));
  const result = resultOf(fault, judgement, exit, { allow, wasStopped });
  PRINTERS[format](result);
  if (result.miss) return NOT_DONE;
  return result.passed ? 0 : 1;
}
