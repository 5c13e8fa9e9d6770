import type { BreakerRecord } from "../../../runtime/log/records.js";
import { breakerName } from "../../../report/index.js";
import type { Snapshot } from "../protocol.js";
import { byId, type Child, element, redraw } from "./dom.js";
import { TIMES } from "./times.js";

const STATES = { open: "✕ open", half_open: "◐ probing", closed: "✓ closed" };
/** A file says only how things stood when it ended. */
const PAST_STATES = { open: "✕ was open", half_open: "◐ was probing", closed: "✓ closed" };
/** More than this many, or longer names, would push the runs out of sight. */
const MAX_IN_SUMMARY = 2;
const MAX_LENGTH_IN_SUMMARY = 50;

let isListOpen = false;

function chip(breaker: BreakerRecord, isPast: boolean): HTMLElement {
  const { policy, state, time } = breaker;
  return element(
    "span",
    { class: `breaker ${state}`, title: `Policy ${policy}, since ${TIMES.full(time)}` },
    `${breakerName(breaker)} ${(isPast ? PAST_STATES : STATES)[state]}`,
  );
}

function fitInSummary(breakers: BreakerRecord[]): boolean {
  return (
    breakers.length <= MAX_IN_SUMMARY && breakers.map(breakerName).join("").length <= MAX_LENGTH_IN_SUMMARY
  );
}

/** For the summary: the breakers themselves, or a count that opens their list. */
export function breakersInBrief({ breakers, fileName }: Snapshot): Child[] {
  if (!breakers.length) return ["none open"];
  if (fitInSummary(breakers)) return breakers.map((breaker) => chip(breaker, Boolean(fileName)));
  const open = breakers.filter(({ state }) => state !== "closed").length;
  const text = `${open} of ${breakers.length} ${fileName ? "were " : ""}open`;
  const attributes = { id: "all-breakers", class: "link", "aria-controls": "breakers" };
  return [
    element("button", attributes, element("span", { class: open ? "breaker open" : "breaker" }, `${text} ▾`)),
  ];
}

function showList(): void {
  const button = document.getElementById("all-breakers");
  button?.setAttribute("aria-expanded", String(isListOpen));
  byId("breakers").hidden = !isListOpen || !button;
}

export function toggleBreakers(): void {
  isListOpen = !isListOpen;
  showList();
}

export function drawBreakers({ breakers, fileName }: Snapshot): void {
  redraw(byId("breakers"), [breakers, fileName], () => [
    element("div", {}, ...breakers.map((breaker) => chip(breaker, Boolean(fileName)))),
  ]);
  showList();
}
