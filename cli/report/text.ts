import { kindsInWords, type Report } from "../../report/index.js";
import { aligned } from "../table.js";
import { colours, printable } from "../terminal.js";
import { columnsFor, labelOf, labelsOf, overviewOf, whyNoAdvice } from "./cells.js";

function callTable(report: Report): string[] {
  if (!report.calls.length) return [];
  const columns = columnsFor(report);
  const rows = report.calls.map((call) => [labelOf(call), ...columns.map(({ cell }) => cell(call))]);
  if (rows.length > 1) rows.push(["All calls", ...columns.map(({ cell }) => cell(report))]);
  const [head, ...lines] = aligned([["Call", ...columns.map(({ title }) => title)], ...rows], 1);
  return [colours.bold(head!), ...lines];
}

function kindTable(title: string, { calls }: Report, field: "failures" | "flaws"): string[] {
  const rows = calls.map((call) => [labelOf(call), kindsInWords(call[field])]).filter(([, kinds]) => kinds);
  return rows.length ? [colours.bold(title), ...aligned(rows, 2).map((line) => `  ${line}`)] : [];
}

function adviceList(report: Report): string[] {
  const items = report.advice.flatMap(({ calls, evidence, remedy }) => [
    `  ${colours.cyan(printable(labelsOf(calls, report)))}`,
    `    ${printable(evidence)}`,
    `    ${printable(remedy)}`,
  ]);
  return [colours.bold("Advice"), ...(items.length ? items : [`  None. ${whyNoAdvice(report)}`])];
}

export function toText(report: Report, notices: string[]): string {
  return [
    [overviewOf(report), ...notices.map((notice) => colours.yellow(printable(notice)))],
    callTable(report),
    kindTable("Failed attempts", report, "failures"),
    kindTable("Flawed answers that were returned", report, "flaws"),
    adviceList(report),
  ]
    .filter((lines) => lines.length)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
