import { duration, kindInWords, recoveryRate, successRate } from "../../../report/index.js";
import type { Snapshot } from "../protocol.js";
import { breakersInBrief } from "./breakers.js";
import { chart } from "./chart.js";
import { byId, type Child, element, redraw } from "./dom.js";
import { needsDates, timeOf } from "./times.js";

interface Figure {
  label: string;
  meaning: string;
  /** What `draw` depends on, if `draw` is not just this. */
  value: unknown;
  draw?: () => Child;
}

export function durationOrDash(ms: number | null): string {
  return ms === null ? "–" : duration(ms);
}

function figuresOf(snapshot: Snapshot): Figure[] {
  const { summary, span, breakers, fileName, matching } = snapshot;
  const { timeLostMs, p50Ms, p95Ms } = summary;
  const kinds = Object.entries(summary.failures).map(([kind, count]) => `${kindInWords(kind)} ${count}`);
  const small = (...content: Child[]): HTMLElement => element("span", { class: "small" }, ...content);
  return [
    {
      label: summary.simulated
        ? `Success rate, with ${summary.simulated.toLocaleString("en")} simulated`
        : "Success rate",
      meaning: "Finished runs that got a live answer from a model. Aborted runs are not counted.",
      value: successRate(summary),
    },
    {
      label: "Recovered",
      meaning: "Finished runs that got their answer only through a retry or a fallback.",
      value: recoveryRate(summary),
    },
    {
      label: "Time lost",
      meaning: "Time spent on failed attempts and waits.",
      value: duration(timeLostMs),
    },
    {
      label: "p50 / p95",
      meaning: "Half of the runs, and 19 of 20, take no longer than this in all.",
      value: `${durationOrDash(p50Ms)} / ${durationOrDash(p95Ms)}`,
    },
    {
      label: matching
        ? [span.from, span.to].map((time) => timeOf(time, needsDates(span))).join(" – ")
        : "Over time",
      meaning: "Outcomes over time.",
      value: [summary.trend, span],
      draw: () => chart(summary, span),
    },
    {
      label: "Breakers",
      meaning: fileName
        ? "The last state in this file of each breaker that has opened."
        : "Each breaker that has opened in a process that is still running.",
      value: [breakers, fileName],
      draw: () => small(...breakersInBrief(snapshot)),
    },
    {
      label: "Failed attempts",
      meaning: kinds.join(", "),
      value: kinds,
      draw: () => small(kinds.join(" · ") || "none"),
    },
  ];
}

/** Each figure is drawn by itself, so that a new run does not take a button from under the pointer. */
export function drawSummary(snapshot: Snapshot): void {
  const strip = byId("summary");
  strip.hidden = !snapshot.total;
  figuresOf(snapshot).forEach(({ label, meaning, value, draw = () => String(value) }, index) => {
    const figure = (strip.children[index] ??
      strip.appendChild(element("div", { class: "figure" }))) as HTMLElement;
    figure.title = meaning;
    redraw(figure, [label, value], () => [
      element("div", { class: "quiet" }, label),
      element("div", { class: "value" }, draw()),
    ]);
  });
}
