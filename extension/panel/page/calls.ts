import { duration, type Outcome, partOf, type Span } from "../../../report/index.js";
import type { CallRow, Snapshot } from "../protocol.js";
import { callInWords } from "../words.js";
import { callLink } from "./call-link.js";
import { chart } from "./chart.js";
import { byId, type Child, element, redraw } from "./dom.js";
import { durationOrDash } from "./summary.js";
import { outcomeBadge } from "./waterfall.js";

const COLUMNS = ["source", "number runs", "outcomes", "number p95", "number lost", "trend"];

/** Each call's part of the table is kept, so that a click is not lost to an update under the pointer. */
let bodies = new Map<string, HTMLElement>();

function emptyBody(): HTMLElement {
  return element(
    "tbody",
    {},
    element("tr", {}, ...COLUMNS.map((name) => element("td", { class: name }))),
    element("tr", {}, element("td", { class: "advice", colspan: String(COLUMNS.length) })),
  );
}

function outcomesOf({ outcomes, unfinished, simulated }: CallRow["summary"]): Child[] {
  const badge = (outcome: Outcome, count: number, name: string = outcome): Child =>
    count > 0 && outcomeBadge(outcome, `${count.toLocaleString("en")} ${name}`);
  return [
    ...Object.entries(outcomes).map(([outcome, count]) => badge(outcome as Outcome, count)),
    badge("in flight", unfinished, "with no end"),
    simulated > 0 && element("span", { class: "tag" }, `${simulated.toLocaleString("en")} simulated`),
  ];
}

/** Advice writes options between backticks. */
function withCode(text: string): Child[] {
  return text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

function adviceItem(key: string, editId: string | undefined): HTMLElement {
  return element(
    "div",
    {},
    element("span"),
    editId !== undefined && element("button", { "data-call": key, "data-fix": editId }, "Fix…"),
  );
}

function drawCall(body: HTMLElement, { key, call, note, summary, advice }: CallRow, span: Span): void {
  const [source, runs, outcomes, p95, lost, trend, adviceCell] = body.querySelectorAll("td");
  const count = (summary.runs + summary.unfinished).toLocaleString("en");
  const toRuns = {
    class: "link",
    "data-call": key,
    "data-label": callInWords(call),
    title: "Show these runs",
  };
  redraw(source!, [call, note], () => [
    callLink(call, true),
    note && element("div", { class: "quiet" }, note),
  ]);
  redraw(runs!, call, () => [element("button", toRuns)]);
  runs!.firstElementChild!.textContent = count;
  redraw(outcomes!, summary, () => outcomesOf(summary));
  p95!.textContent = durationOrDash(summary.p95Ms);
  lost!.textContent = duration(summary.timeLostMs);
  redraw(trend!, [summary.trend, span], () => [chart(summary, span)]);
  // The figures change with each run, and a new button would lose a click that has begun.
  redraw(
    adviceCell!,
    advice.map(({ editId }) => editId),
    () => advice.map(({ editId }) => adviceItem(key, editId)),
  );
  advice.forEach(({ evidence, remedy }, index) =>
    redraw(adviceCell!.children[index]!.querySelector("span")!, evidence + remedy, () => [
      `${evidence} `,
      ...withCode(remedy),
    ]),
  );
  adviceCell!.parentElement!.hidden = !advice.length;
}

export function drawCalls({ calls, callCount, span }: Snapshot): void {
  const table = byId("calls").querySelector("table")!;
  const previous = bodies;
  bodies = new Map(calls.map(({ key }) => [key, previous.get(key) ?? emptyBody()]));
  for (const [id, body] of previous) if (!bodies.has(id)) body.remove();
  calls.forEach((row, index) => {
    const body = bodies.get(row.key)!;
    drawCall(body, row, span);
    if (table.tBodies[index] !== body) table.insertBefore(body, table.tBodies[index] ?? null);
  });
  const more =
    callCount > calls.length ? `The worst ${partOf(calls.length, callCount, "call")} are shown.` : "";
  byId("more-calls").textContent = callCount ? more : "No run matches the filter.";
}
