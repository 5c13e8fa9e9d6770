import { duration, isSimulated, outcomeOf } from "../../../report/index.js";
import type { RunRow, Snapshot } from "../protocol.js";
import { attemptCount, trailInWords } from "../words.js";
import { callLink } from "./call-link.js";
import { byId, element, redraw } from "./dom.js";
import { needsDates, timeOf } from "./times.js";
import { outcomeBadge, waterfall } from "./waterfall.js";

export const ROW_HEIGHT = 24;

function cells({ run, call }: RunRow, hasDates: boolean, fullMs: number): HTMLElement[] {
  const cell = (name: string, ...content: Parameters<typeof element>[2][]): HTMLElement =>
    element("span", { role: "gridcell", class: name }, ...content);
  return [
    cell("time", timeOf(run.startedAt, hasDates)),
    cell("policy", run.policy),
    cell("source", callLink(call, false)),
    cell("outcome", outcomeBadge(outcomeOf(run))),
    cell("tries", attemptCount(run)),
    cell("total", run.end ? duration(run.end.durationMs) : ""),
    cell(
      "timeline",
      waterfall(run, fullMs),
      isSimulated(run) && element("span", { class: "tag" }, "simulated"),
      element("span", { class: "trail" }, trailInWords(run)),
    ),
  ];
}

/** Rows are kept while they are in sight, so that a click is not lost to an update under the pointer. */
let rowsById = new Map<string, HTMLElement>();
let rowCount = 0;

export function drawRows(
  { rows, first, matching, span, summary }: Snapshot,
  selectedId: string | undefined,
): void {
  const container = byId("rows");
  const grid = byId("grid");
  // In steps, so that the bars do not move with every new run.
  const fullMs = 1.5 ** Math.ceil(Math.log((summary.p95Ms ?? 0) + 1) / Math.log(1.5));
  const previous = rowsById;
  rowsById = new Map(
    rows.map(({ run }) => [
      run.id,
      previous.get(run.id) ??
        element("div", { id: `row-${rowCount++}`, class: "row", role: "row", "data-run": run.id }),
    ]),
  );
  for (const child of [...container.children])
    if (!rowsById.has((child as HTMLElement).dataset.run ?? "")) child.remove();
  container.style.height = `${Math.max(1, matching) * ROW_HEIGHT}px`;
  grid.setAttribute("aria-rowcount", String(matching + 1));
  grid.removeAttribute("aria-activedescendant");

  const hasDates = needsDates(span);
  grid.classList.toggle("dated", hasDates);

  rows.forEach((data, index) => {
    const { run } = data;
    const row = rowsById.get(run.id)!;
    redraw(row, [data, hasDates, fullMs], () => cells(data, hasDates, fullMs));
    row.style.top = `${(first + index) * ROW_HEIGHT}px`;
    row.setAttribute("aria-rowindex", String(first + index + 2));
    row.setAttribute("aria-selected", String(run.id === selectedId));
    if (run.id === selectedId) grid.setAttribute("aria-activedescendant", row.id);
    if (container.children[index] !== row) container.insertBefore(row, container.children[index] ?? null);
  });
  if (!matching) container.append(element("p", { class: "quiet" }, "No run matches the filter."));
}
