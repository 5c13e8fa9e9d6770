import { outcomeOf, type Report, type Run, successRate, Timeline } from "../../../report/index.js";
import { labelsOf, overviewOf, whyNoAdvice } from "../cells.js";
import { callTable } from "./calls.js";
import { failureChart, timelineChart } from "./charts.js";
import { Markup, markup } from "./markup.js";
import { RunList } from "./runs.js";
import { STYLES } from "./styles.js";

/** Shows `code` in backquotes as code. */
function withCode(text: string): (Markup | string)[] {
  return text.split("`").map((part, index) => (index % 2 ? markup`<code>${part}</code>` : part));
}

function adviceList(report: Report): Markup {
  const items = report.advice.map(
    ({ calls, evidence, remedy }) =>
      markup`<div class="advice"><h3>${labelsOf(calls, report)}</h3><p>${evidence}</p><p>${withCode(remedy)}</p></div>`,
  );
  return markup`<h2>Advice</h2>${items.length ? items : markup`<p>None. ${whyNoAdvice(report)}</p>`}`;
}

/** The report as one page, which has no script and loads nothing. */
export class Page {
  readonly #timeline = new Timeline();
  readonly #troubled = new RunList();
  readonly #clean = new RunList();

  add(run: Run): void {
    this.#timeline.add(run);
    const isClean = outcomeOf(run) === "success" && !run.attempts.some(({ kind }) => kind);
    (isClean ? this.#clean : this.#troubled).add(run);
  }

  render(report: Report, notices: string[]): string {
    return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>LLM calls</title>
<style>${new Markup(STYLES)}</style>
</head>
<body>
<h1>LLM calls</h1>
<p class="quiet">${overviewOf(report)}</p>
<p><strong>Success rate ${successRate(report)}</strong> <span class="quiet">The share of finished runs that got a live answer from a model. Aborted runs are not counted.</span></p>
${notices.map((notice) => markup`<p class="notice">${notice}</p>`)}
${adviceList(report)}
${callTable(report)}
${timelineChart(this.#timeline)}
${failureChart(report.failures)}
${this.#troubled.render("Runs that met trouble")}
${this.#clean.render("Runs that succeeded at once")}
</body>
</html>`.text;
  }
}
