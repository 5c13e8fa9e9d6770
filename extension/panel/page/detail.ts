import type { Attempt } from "../../../runtime/log/records.js";
import {
  factsInWords,
  labelsInWords,
  outcomeOf,
  queueInWords,
  reasonInWords,
  resultInWords,
  type Run,
  servedInWords,
  skipInWords,
} from "../../../report/index.js";
import type { RunRow } from "../protocol.js";
import { callLink } from "./call-link.js";
import { byId, element, redraw } from "./dom.js";
import { TIMES } from "./times.js";
import { outcomeBadge } from "./waterfall.js";

function attemptItem(run: Run, attempt: Attempt, next: Attempt | undefined): HTMLElement {
  const isAnswer = attempt.status === "success";
  const queue = queueInWords(attempt);
  return element(
    "li",
    { class: isAnswer ? "answered" : "unanswered" },
    queue && element("div", { class: "quiet" }, queue),
    element(
      "div",
      {},
      element("strong", {}, `${resultInWords(run, attempt)} `),
      attempt.simulated && element("span", { class: "tag" }, "simulated"),
    ),
    element("div", { class: "quiet" }, factsInWords(run, attempt)),
    element("div", {}, reasonInWords(attempt, next)),
  );
}

export function drawDetail(row: RunRow | undefined): void {
  const detail = byId("detail");
  detail.hidden = !row;
  if (!row) return;
  const { run, call } = row;
  redraw(detail, row, () => [
    element(
      "header",
      {},
      outcomeBadge(outcomeOf(run)),
      callLink(call, true),
      element("button", { id: "close", "aria-label": "Close the details" }, "✕"),
    ),
    element("p", {}, servedInWords(run)),
    element(
      "ol",
      {},
      ...run.attempts.map((attempt, index) => attemptItem(run, attempt, run.attempts[index + 1])),
    ),
    ...(run.end?.skipped ?? []).map((skip) => element("p", {}, skipInWords(run, skip))),
    element("p", { class: "quiet" }, `${TIMES.full(run.startedAt)} · ${labelsInWords(run)}`),
  ]);
}
