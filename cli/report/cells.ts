import {
  type CallFigures,
  duration,
  type Figures,
  MIN_RUNS,
  plural,
  type Report,
} from "../../report/index.js";
import { shortPath } from "../paths.js";

// The words and figures that the text and the page share.

export interface Column {
  title: string;
  cell(figures: Figures): string;
}

const count = (value: number): string => value.toLocaleString("en");
const time = (ms: number | null): string => (ms === null ? "-" : duration(ms));

/** An outcome that no run has had gets no column, except for success and failure. */
export function columnsFor({ outcomes, flaws }: Report): Column[] {
  const flawed: Column = {
    title: "Flawed",
    cell: (figures) => count(Object.values(figures.flaws).reduce((sum, n) => sum + n, 0)),
  };
  return [
    { title: "Runs", cell: ({ runs }) => count(runs) },
    ...(Object.keys(outcomes) as (keyof typeof outcomes)[])
      .filter((outcome) => outcomes[outcome] || outcome === "success" || outcome === "failed")
      .map((outcome): Column => ({
        title: outcome[0]!.toUpperCase() + outcome.slice(1),
        cell: (figures) => count(figures.outcomes[outcome]),
      })),
    ...(Object.keys(flaws).length ? [flawed] : []),
    { title: "p50", cell: ({ p50Ms }) => time(p50Ms) },
    { title: "p95", cell: ({ p95Ms }) => time(p95Ms) },
    { title: "Time lost", cell: ({ timeLostMs }) => time(timeLostMs) },
    { title: "Tokens lost", cell: ({ tokensLost }) => count(tokensLost) },
  ];
}

/** A path in it is shown from the current folder. */
export function labelOf({ call, site }: Pick<CallFigures, "call" | "site">): string {
  return site ? call.replace(site.file, () => shortPath(site.file)) : call;
}

export function labelsOf(calls: string[], report: Report): string {
  return calls
    .map((call) => labelOf(report.calls.find((other) => other.call === call) ?? { call, site: undefined }))
    .join(", ");
}

export function utcTime(ms: number): string {
  return new Date(ms)
    .toISOString()
    .replace("T", " ")
    .replace(/\.\d+Z$/, "");
}

/** What the log covers, in a sentence or three. */
export function overviewOf({ runs, attempts, unfinished, simulated, from, to }: Report): string {
  return [
    `${plural(runs, "run")} and ${plural(attempts, "attempt")}${from === null ? "" : `, from ${utcTime(from)} to ${utcTime(to!)} UTC`}.`,
    simulated && `${count(simulated)} of the runs met a simulated failure.`,
    unfinished && `${plural(unfinished, "more run")} ${unfinished === 1 ? "has" : "have"} no end in the log.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function whyNoAdvice({ calls }: Report): string {
  return calls.some(({ runs }) => runs >= MIN_RUNS)
    ? "The log shows none of the troubles that this command has advice for."
    : `It takes ${MIN_RUNS} runs of a call to give any.`;
}
