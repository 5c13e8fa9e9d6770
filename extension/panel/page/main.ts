import type { Action, Filter, FromPanel, Snapshot, Tab, ToPanel, View } from "../protocol.js";
import { drawBreakers, toggleBreakers } from "./breakers.js";
import { drawCalls } from "./calls.js";
import { drawDetail } from "./detail.js";
import { byId } from "./dom.js";
import { drawRows, ROW_HEIGHT } from "./rows.js";
import { drawSummary } from "./summary.js";
import { drawToolbar } from "./toolbar.js";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPanel): void;
  getState(): View | undefined;
  setState(view: View): void;
};

const SPARE_ROWS = 10;

const host = acquireVsCodeApi();
const grid = byId("grid");
const search = byId<HTMLInputElement>("text");
let view: View = {
  ...{ tab: "runs", filter: {}, first: 0, count: 50, isPaused: false },
  ...host.getState(),
  timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
};
let shown: Snapshot | undefined;
let sequence = 0;
/** A row that the keyboard has moved to, to be selected once it has arrived. */
let wantedRow: number | undefined;

function request(changes: Partial<View> = {}): void {
  view = { ...view, ...changes, count: Math.ceil(window.innerHeight / ROW_HEIGHT) + SPARE_ROWS };
  host.setState(view);
  host.postMessage({ kind: "view", view, sequence: ++sequence });
}

function setFilter(filter: Filter): void {
  request({ filter, first: 0, anchorId: undefined });
}

function showRunsOf(id: string, label: string): void {
  view.tab = "runs";
  setFilter({ ...view.filter, call: { id, label } });
}

function firstInSight(): number {
  return Math.floor(grid.scrollTop / ROW_HEIGHT);
}

function draw(snapshot: Snapshot): void {
  if (snapshot.sequence !== sequence) return;
  shown = snapshot;
  drawToolbar(snapshot, view);
  drawSummary(snapshot);
  drawBreakers(snapshot);
  if (view.tab === "calls") return drawCalls(snapshot);
  drawRows(snapshot, view.selectedId);
  drawDetail(snapshot.selected);
  if (snapshot.first !== view.first || (sequence === 1 && snapshot.first))
    grid.scrollTop = snapshot.first * ROW_HEIGHT + (grid.scrollTop % ROW_HEIGHT);
  else if (!view.first && firstInSight()) grid.scrollTop = 0;
  view.first = snapshot.first;

  const selectedId =
    wantedRow === undefined ? view.selectedId : snapshot.rows[wantedRow - snapshot.first]?.run.id;
  const anchorId = snapshot.first ? snapshot.rows[0]?.run.id : undefined;
  wantedRow = undefined;
  if (selectedId !== view.selectedId || anchorId !== view.anchorId) request({ selectedId, anchorId });
}

function moveSelection(key: string): boolean {
  if (!shown) return false;
  const page = Math.max(1, Math.floor(grid.clientHeight / ROW_HEIGHT) - 1);
  const inSight = shown.rows.findIndex(({ run }) => run.id === view.selectedId);
  const from = wantedRow ?? shown.first + inSight;
  const to = {
    ArrowDown: from + 1,
    ArrowUp: from - 1,
    PageDown: from + page,
    PageUp: from - page,
    Home: 0,
    End: Infinity,
  }[key];
  if (to === undefined) return false;
  wantedRow = Math.max(0, Math.min(to, shown.matching - 1));
  grid.scrollTop = Math.min(wantedRow, Math.max(firstInSight(), wantedRow - page + 1)) * ROW_HEIGHT;
  request({ first: firstInSight(), anchorId: undefined });
  return true;
}

function closeDetail(): void {
  request({ selectedId: undefined });
  grid.focus();
}

window.addEventListener("message", ({ data }: MessageEvent<ToPanel>) => {
  if (data.kind === "snapshot") return draw(data.snapshot);
  search.value = data.filter.text ?? "";
  view.file = data.file;
  view.isPaused = false;
  if (data.filter.call) view.tab = "runs";
  setFilter(data.filter);
});
window.addEventListener("resize", () => request());
grid.addEventListener(
  "scroll",
  () => firstInSight() !== view.first && request({ first: firstInSight(), anchorId: undefined }),
);
grid.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && shown?.selected)
    host.postMessage({ kind: "reveal", callId: shown.selected.call.id });
  else if (moveSelection(event.key)) event.preventDefault();
});
byId("main").addEventListener("keydown", ({ key }) => key === "Escape" && closeDetail());
document.addEventListener("click", ({ target }) => {
  const { id, dataset } = (target as HTMLElement).closest<HTMLElement>("button, [data-run]") ?? document.body;
  if (dataset.reveal) host.postMessage({ kind: "reveal", callId: dataset.reveal });
  else if (dataset.fix) host.postMessage({ kind: "fix", callKey: dataset.call!, editId: dataset.fix });
  else if (dataset.call) showRunsOf(dataset.call, dataset.label!);
  else if (dataset.tab) request({ tab: dataset.tab as Tab });
  else if (dataset.action) host.postMessage({ kind: "action", action: dataset.action as Action });
  else if (dataset.run) request({ selectedId: dataset.run });
  else if (id === "close") closeDetail();
  else if (id === "pause") request({ isPaused: !view.isPaused });
  else if (id === "call") setFilter({ ...view.filter, call: undefined });
  else if (id === "all-breakers") toggleBreakers();
});
byId("toolbar").addEventListener("input", ({ target }) => {
  const { id, value } = target as HTMLInputElement;
  setFilter({ ...view.filter, [id]: value });
});

search.value = view.filter.text ?? "";
request();
