import {
  BAND_NAMES,
  bandsInWords,
  duration,
  kindInWords,
  LAST_TIME,
  plural,
  type Timeline,
} from "../../../report/index.js";
import { utcTime } from "../cells.js";
import { type Markup, markup } from "./markup.js";

export function percent(part: number, whole: number): string {
  return `${Math.min(100, (part / (whole || 1)) * 100).toFixed(2)}%`;
}

export function timelineChart(timeline: Timeline): Markup | undefined {
  const bars = timeline.bars();
  if (!bars.length) return undefined;
  const highest = Math.max(
    ...bars.map(({ bands }) => Object.values(bands).reduce((sum, count) => sum + count)),
  );
  const columns = bars.map(({ from, bands }) => {
    const parts = Object.entries(bands)
      .filter(([, count]) => count)
      .map(
        ([band, count]) => markup`<span class="${band}" style="height: ${percent(count, highest)}"></span>`,
      );
    return markup`<div title="${utcTime(from)}: ${bandsInWords(bands)}">${parts}</div>`;
  });
  const keys = Object.entries(BAND_NAMES).map(
    ([band, name]) => markup`<span class="key ${band}">${name}</span> `,
  );
  return markup`<h2>Outcomes over time</h2>
<p>${keys}<span class="quiet">Each bar is ${duration(timeline.barMs)}, and the highest has ${plural(highest, "run")}.</span></p>
<div class="timeline" role="img" aria-label="Outcomes over time">${columns}</div>
<div class="axis quiet"><span>${utcTime(bars[0]!.from)}</span><span>${utcTime(Math.min(bars.at(-1)!.from + timeline.barMs, LAST_TIME))} UTC</span></div>`;
}

export function failureChart(failures: Record<string, number>): Markup | undefined {
  const kinds = Object.entries(failures);
  if (!kinds.length) return undefined;
  const highest = Math.max(...Object.values(failures));
  const rows = kinds.map(
    ([kind, count]) =>
      markup`<span>${kindInWords(kind)}</span><span class="count">${count.toLocaleString("en")}</span><span class="bar" style="width: ${percent(count, highest)}"></span>`,
  );
  return markup`<h2>Failed attempts by kind</h2><div class="kinds">${rows}</div>`;
}
