import { bandsInWords, type Span, type Summary } from "../../../report/index.js";
import { element } from "./dom.js";
import { needsDates, timeOf } from "./times.js";

/** Outcomes over time, as stacked columns. */
export function chart({ trend, bands }: Summary, span: Span): HTMLElement {
  const { from, to } = span;
  const highest = Math.max(
    1,
    ...trend.map((counts) => Object.values(counts).reduce((sum, count) => sum + count)),
  );
  const columns = trend.map((counts, index) => {
    const parts = Object.entries(counts)
      .filter(([, count]) => count)
      .map(([band, count]) => {
        const part = element("span", { class: band });
        part.style.height = `${(count / highest) * 100}%`;
        return part;
      });
    const time = timeOf(from + ((to - from) * index) / trend.length, needsDates(span));
    return element("span", { title: `${time}: ${bandsInWords(counts)}` }, ...parts);
  });
  return element(
    "span",
    { class: "chart", role: "img", "aria-label": `Outcomes over time: ${bandsInWords(bands)}` },
    ...columns,
  );
}
