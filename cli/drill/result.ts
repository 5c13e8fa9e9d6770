import path from "node:path";
import { type CallVerdict, failsDrill, type Judgement } from "../../drill/index.js";
import { plural } from "../../report/index.js";
import { isInside } from "../paths.js";
import type { Exit } from "./launch.js";

export interface Call extends CallVerdict {
  /** `--allow` names it. */
  allowed: boolean;
}

export interface Result extends Exit, Pick<Judgement, "hits" | "seen" | "miss" | "notices"> {
  fault: string;
  passed: boolean;
  calls: Call[];
}

export function isFailure({ verdict, allowed }: Call): boolean {
  return failsDrill(verdict) && !allowed;
}

function names(allow: string, { file, line, firstLine = line, name }: CallVerdict): boolean {
  if (allow === name) return true;
  const [, place, givenLine] = /^(.+?)(?::(\d+))?$/s.exec(allow) ?? [];
  if (!file || !place || !isInside(path.resolve(place), file)) return false;
  return !givenLine || (Number(givenLine) >= firstLine! && Number(givenLine) <= line!);
}

export function resultOf(
  fault: string,
  judgement: Judgement,
  exit: Exit,
  { allow, wasStopped }: { allow: string[]; wasStopped: boolean },
): Result {
  const { hits, seen, miss } = judgement;
  const calls = judgement.calls.map((call) => ({
    ...call,
    allowed: allow.some((given) => names(given, call)),
  }));
  const idle = allow.filter((given) => !calls.some((call) => names(given, call)));
  const notices = [
    ...judgement.notices,
    ...idle.map((given) => `--allow ${given} names no call.`),
    ...(wasStopped ? ["The command was stopped, since a call went on trying long after the patience."] : []),
  ];
  return {
    fault,
    passed: !miss && !wasStopped && !calls.some(isFailure),
    ...exit,
    hits,
    seen,
    miss,
    notices,
    calls,
  };
}

export function summaryOf({ fault, passed, calls, miss, exitCode, signal }: Result): string {
  const ending = `The command ${signal ? `was ended by ${signal}` : `exited with ${exitCode}`}.`;
  if (miss) return `${miss} ${ending}`;
  const verdicts = calls.map(({ verdict, allowed }) =>
    allowed && failsDrill(verdict) ? "allowed to fail" : verdict.replace("_", " "),
  );
  const counts = [...new Set(verdicts)].map(
    (verdict) => `${verdicts.filter((other) => other === verdict).length} ${verdict}`,
  );
  return `The drill ${fault} ${passed ? "passed" : "failed"}. ${plural(calls.length, "call")}: ${counts.join(", ")}. ${ending}`;
}
