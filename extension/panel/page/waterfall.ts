import { attemptLabel, duration, type Outcome, type Run } from "../../../report/index.js";
import { GLYPHS } from "../words.js";
import { element } from "./dom.js";

export function outcomeBadge(outcome: Outcome, text: string = outcome): HTMLElement {
  return element(
    "span",
    { class: `badge ${outcome.replace(" ", "-")}` },
    element("span", { "aria-hidden": "true", class: "glyph" }, GLYPHS[outcome]),
    text,
  );
}

/** Attempts as bars and waits as lines. All rows share the scale `fullMs`, except those too long for it. */
export function waterfall({ startedAt, attempts, end }: Run, fullMs: number): HTMLElement {
  const total = Math.max(
    fullMs,
    end?.durationMs ?? 0,
    ...attempts.map(
      (attempt) => attempt.startedAt + attempt.durationMs + (end ? 0 : attempt.delayMs) - startedAt,
    ),
  );
  const segment = (kind: string, from: number, ms: number, title: string): HTMLElement => {
    const node = element("span", { class: `segment ${kind}`, title });
    const left = Math.max(0, Math.min(100, ((from - startedAt) / total) * 100));
    node.style.left = `min(${left}%, 100% - 5px)`;
    node.style.width = `${Math.min(100 - left, (ms / total) * 100)}%`;
    return node;
  };
  const waits = attempts.flatMap(({ startedAt: at, durationMs, delayMs, queuedMs = 0 }) => [
    queuedMs > 0 && segment("queue", at - queuedMs, queuedMs, `queued ${duration(queuedMs)}`),
    delayMs > 0 && segment("wait", at + durationMs, delayMs, `waited ${duration(delayMs)}`),
  ]);
  const bars = attempts.map((attempt) =>
    segment(
      attempt.status === "success" ? "answer" : "failure",
      attempt.startedAt,
      attempt.durationMs,
      `${attemptLabel(attempt)}, ${duration(attempt.durationMs)}`,
    ),
  );
  return element("span", { class: "waterfall", "aria-hidden": "true" }, ...waits, ...bars);
}
