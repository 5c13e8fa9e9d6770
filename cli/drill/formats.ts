import { failsDrill, type Verdict } from "../../drill/index.js";
import { PACKAGE } from "../../eslint-plugin/standalone/index.js";
import { annotation, escapeData } from "../annotation.js";
import { shortPath } from "../paths.js";
import { aligned } from "../table.js";
import { colours, printable } from "../terminal.js";
import { type Call, isFailure, type Result, summaryOf } from "./result.js";

const COLOURS: Record<Verdict, (text: string) => string> = {
  answered: colours.green,
  degraded: colours.yellow,
  failed: colours.red,
  hung: colours.red,
  untouched: colours.dim,
  not_run: colours.dim,
};

function placeOf({ file, line, name = "a call" }: Call): string {
  return file ? `${shortPath(file)}:${line}` : name;
}

function verdictOf({ verdict, allowed }: Call): string {
  return verdict.replace("_", " ") + (allowed && failsDrill(verdict) ? ", allowed" : "");
}

function evidenceOf({ evidence, lineInDoubt, file }: Call): string {
  return lineInDoubt
    ? `${evidence} [${file ? "the line is in doubt" : "no line of the app was found"}]`
    : evidence;
}

/** Each step once, after the calls that it is for. */
function nextSteps(calls: Call[]): string[] {
  const advised = calls.filter(({ allowed }) => !allowed);
  return [...new Set(advised.flatMap(({ steps }) => steps))].flatMap((step) => [
    colours.cyan(
      printable(
        advised
          .filter(({ steps }) => steps.includes(step))
          .map(placeOf)
          .join(", "),
      ),
    ),
    `  ${printable(step)}`,
  ]);
}

export function toText(result: Result): string {
  const { calls, notices } = result;
  const rows = calls.length
    ? aligned(
        calls.map((call) => [placeOf(call), verdictOf(call), evidenceOf(call)]),
        3,
      )
    : [];
  const table = rows.map((row, index) => COLOURS[calls[index]!.verdict](row));
  const ending = [
    ...notices.map((notice) => colours.yellow(printable(notice))),
    colours.bold(printable(summaryOf(result))),
  ];
  return [table, nextSteps(calls), ending]
    .filter((lines) => lines.length)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

export function toJson({ calls, ...rest }: Result): object {
  return {
    ...rest,
    calls: calls.map(
      ({ file, line, name, verdict, runs, requests, allowed, lineInDoubt, evidence, next }) => ({
        file: file ? shortPath(file) : null,
        line: line ?? null,
        name: name ?? null,
        ...{ verdict, runs, requests, allowed, lineInDoubt, evidence },
        next: next ?? null,
      }),
    ),
  };
}

/** The calls that fail the drill are errors. The others would use up the ten annotations that GitHub keeps. */
export function toAnnotations(result: Result): string {
  const title = `${PACKAGE} drill ${result.fault}`;
  const lines = result.calls.map((call) => {
    const text = `${verdictOf(call)}${call.evidence && `, ${evidenceOf(call)}.`} ${call.next ?? ""}`.trim();
    if (!isFailure(call)) return `- ${printable(`${placeOf(call)}: ${text}`)}`;
    return call.file
      ? annotation("error", call.file, { line: call.line!, title }, `:${call.line}: ${text}`)
      : `::error::${escapeData(`${placeOf(call)}: ${text}`)}`;
  });
  const summary = summaryOf(result);
  const notices = result.notices.map((notice) => `::warning::${escapeData(notice)}`);
  return [...lines, ...notices, result.miss ? `::error::${escapeData(summary)}` : printable(summary)].join(
    "\n",
  );
}
