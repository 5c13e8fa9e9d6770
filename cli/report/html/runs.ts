import {
  BANDS,
  callOf,
  duration,
  isSimulated,
  kindInWords,
  otherTargetOf,
  outcomeOf,
  plural,
  queueInWords,
  reasonInWords,
  type Run,
  servedInWords,
  skipInWords,
  tierName,
} from "../../../report/index.js";
import type { Attempt } from "../../../runtime/log/records.js";
import { labelOf, utcTime } from "../cells.js";
import { percent } from "./charts.js";
import { type Markup, markup } from "./markup.js";

const MAX_RUNS = 500;
const MAX_ATTEMPTS = 100;
const ATTEMPT_COLOURS = new Map([
  ["success", "clean"],
  ["failed", "failed"],
]);

/** Each attempt's place within its own run. */
function waterfall({ startedAt, attempts, end }: Run): Markup {
  const span =
    end?.durationMs ??
    Math.max(...attempts.map((attempt) => attempt.startedAt + attempt.durationMs - startedAt));
  const bars = attempts.map(
    (attempt) =>
      markup`<span class="${ATTEMPT_COLOURS.get(attempt.status)}" style="left: ${percent(attempt.startedAt - startedAt, span)}; width: ${percent(attempt.durationMs, span)}"></span>`,
  );
  return markup`<span class="waterfall">${bars}</span>`;
}

/** Such as "spare (api.anthropic.com)". */
function destinationOf(run: Run, attempt: Attempt): string {
  const target = otherTargetOf(run, attempt);
  return `${tierName(run, attempt.tier)}${target ? ` (${target})` : ""}`;
}

function attemptList(run: Run): Markup {
  const items = run.attempts.map((attempt, index) => {
    const { httpStatus, kind, status, durationMs, simulated, requestId } = attempt;
    const result = [httpStatus, kind ? kindInWords(kind) : status, simulated && "(simulated)"]
      .filter(Boolean)
      .join(" ");
    return markup`<li value="${attempt.number}">${queueInWords(attempt)} ${destinationOf(run, attempt)}: ${result} in ${duration(durationMs)}. ${reasonInWords(attempt, run.attempts[index + 1])} <span class="quiet">${requestId}</span></li>`;
  });
  return markup`<ol>${items}</ol>`;
}

function row(run: Run): Markup {
  const outcome = outcomeOf(run);
  const skips = (run.end?.skipped ?? []).map((skip) => `${skipInWords(run, skip)} `);
  const tag = isSimulated(run) && markup` <span class="tag">simulated</span>`;
  const answer = outcome === "fallback" && run.attempts.find(({ reason }) => reason === "ok");
  const source = answer && markup`<span class="note">Answered by ${destinationOf(run, answer)}</span>`;
  return markup`<details><summary>
<span class="quiet">${utcTime(run.startedAt)}</span><span>${labelOf({ call: callOf(run), site: run.caller ?? run.site })}${tag}${source}</span>
<span class="key ${BANDS[outcome]}">${outcome}</span><span>${run.end && duration(run.end.durationMs)}</span>${waterfall(run)}
</summary>${attemptList(run)}<p>${skips}${servedInWords(run)}</p></details>
`;
}

/** The latest of any number of runs. */
export class RunList {
  #runs: Run[] = [];
  #count = 0;

  add(run: Run): void {
    this.#count++;
    this.#runs.push(
      run.attempts.length > MAX_ATTEMPTS ? { ...run, attempts: run.attempts.slice(0, MAX_ATTEMPTS) } : run,
    );
    if (this.#runs.length >= 2 * MAX_RUNS) this.#runs = this.#latest();
  }

  render(title: string): Markup | undefined {
    if (!this.#count) return undefined;
    const extent = this.#count > MAX_RUNS ? `The latest ${MAX_RUNS} of ` : "";
    return markup`<h2>${title}</h2>
<p class="quiet">${extent}${plural(this.#count, "run")}, newest first. Select one for its attempts.</p>
${this.#latest().map(row)}`;
  }

  #latest(): Run[] {
    return this.#runs.sort((a, b) => b.startedAt - a.startedAt).slice(0, MAX_RUNS);
  }
}
