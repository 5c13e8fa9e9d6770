import type { Attempt } from "../../../runtime/log/records.js";
import {
  duration,
  kindInWords,
  queueInWords,
  reasonInWords,
  type Run,
  servedInWords,
  skipInWords,
  tierName,
} from "../../../report/index.js";
import { byId, element, redraw, sourceLink } from "./dom.js";
import { outcomeBadge } from "./waterfall.js";

function factsOf({
  httpStatus,
  durationMs,
  inputTokens,
  outputTokens,
  requestId,
  model,
  tier,
}: Attempt): string {
  const tokens = [
    inputTokens !== undefined && `${inputTokens} in`,
    outputTokens !== undefined && `${outputTokens} out`,
  ]
    .filter(Boolean)
    .join(", ");
  return [
    model !== tier && model,
    httpStatus && `HTTP ${httpStatus}`,
    duration(durationMs),
    tokens && `tokens ${tokens}`,
    requestId,
  ]
    .filter(Boolean)
    .join(" · ");
}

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
      element(
        "strong",
        {},
        `${attempt.number}. ${tierName(run, attempt.tier)}: ${isAnswer ? "success" : kindInWords(attempt.kind ?? attempt.status)} `,
      ),
      attempt.simulated && element("span", { class: "tag" }, "simulated"),
    ),
    element("div", { class: "quiet" }, factsOf(attempt)),
    element("div", {}, reasonInWords(attempt, next)),
  );
}

export function drawDetail(run: Run | undefined, roots: readonly string[]): void {
  const detail = byId("detail");
  detail.hidden = !run;
  if (!run) return;
  redraw(detail, run, () => [
    element(
      "header",
      {},
      outcomeBadge(run),
      sourceLink(run, roots, true),
      element("button", { id: "close", "aria-label": "Close the details" }, "✕"),
    ),
    element("p", {}, servedInWords(run)),
    element(
      "ol",
      {},
      ...run.attempts.map((attempt, index) => attemptItem(run, attempt, run.attempts[index + 1])),
    ),
    ...(run.end?.skipped ?? []).map((skip) => element("p", {}, skipInWords(run, skip))),
    element(
      "p",
      { class: "quiet" },
      `${new Date(run.startedAt).toLocaleString()} · policy ${run.policy} · run ${run.id}`,
    ),
  ]);
}
