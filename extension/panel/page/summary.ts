import type { BreakerRecord } from "../../../runtime/log/records.js";
import { bandsInWords, breakerName, duration, kindInWords, type Summary } from "../../../report/index.js";
import type { Snapshot } from "../protocol.js";
import { byId, clockTime, element, redraw } from "./dom.js";

const STATES = { open: "✕ open", half_open: "◐ probing", closed: "✓ closed" };

function figure(label: string, meaning: string, ...value: (Node | string)[]): HTMLElement {
  return element(
    "div",
    { class: "figure", title: meaning },
    element("div", { class: "quiet" }, label),
    element("div", { class: "value" }, ...value),
  );
}

function chart({ chart: { from, to, buckets }, bands }: Summary): HTMLElement {
  const highest = Math.max(
    1,
    ...buckets.map((bucket) => Object.values(bucket).reduce((sum, count) => sum + count)),
  );
  const columns = buckets.map((bucket, index) => {
    const parts = Object.entries(bucket)
      .filter(([, count]) => count)
      .map(([band, count]) => {
        const part = element("span", { class: band });
        part.style.height = `${(count / highest) * 100}%`;
        return part;
      });
    return element(
      "span",
      { title: `${clockTime(from + ((to - from) * index) / buckets.length)}: ${bandsInWords(bucket)}` },
      ...parts,
    );
  });
  return element(
    "span",
    { class: "chart", role: "img", "aria-label": `Outcomes over time: ${bandsInWords(bands)}` },
    ...columns,
  );
}

function breakerChip(breaker: BreakerRecord): HTMLElement {
  const { policy, state, time } = breaker;
  return element(
    "span",
    { class: `breaker ${state}`, title: `Policy ${policy}, since ${clockTime(time)}` },
    `${breakerName(breaker)} ${STATES[state]}`,
  );
}

export function drawSummary({ summary, breakers, total }: Snapshot): void {
  const { finished, bands, failures, chart: span } = summary;
  // Rounded down, so that a single failure never reads as 100%.
  const share = (count: number): string =>
    finished ? `${Math.floor((count / finished) * 1000) / 10}%` : "–";
  const kinds = failures.map(([kind, count]) => `${kindInWords(kind)} ${count}`);
  byId("summary").hidden = !total;
  redraw(byId("summary"), [summary, breakers], () => [
    figure(
      "Success rate",
      "Finished runs that got a live answer from a model. Aborted runs are not counted.",
      share(bands.clean + bands.rescued),
    ),
    figure(
      "Recovered",
      "Finished runs that got their answer only through a retry or a fallback.",
      share(bands.rescued),
    ),
    figure(
      "Lost to retries",
      "Time spent on failed attempts and waits, in runs that retried or queued.",
      duration(summary.timeLostMs),
    ),
    figure(
      "p50 / p95",
      "The total time of a run.",
      `${duration(summary.p50Ms)} / ${duration(summary.p95Ms)}`,
    ),
    figure(`${clockTime(span.from)} – ${clockTime(span.to)}`, "Outcomes over time.", chart(summary)),
    figure(
      "Breakers",
      "The last logged state of each breaker that has ever opened.",
      element("span", { class: "small" }, ...(breakers.length ? breakers.map(breakerChip) : ["all closed"])),
    ),
    figure(
      "Failed attempts",
      kinds.join(", "),
      element("span", { class: "small" }, kinds.join(" · ") || "none"),
    ),
  ]);
}
