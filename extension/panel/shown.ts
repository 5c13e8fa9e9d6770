import type { BreakerRecord } from "../../runtime/log/records.js";
import {
  type Advice,
  type Cleared,
  type LogModel,
  lossesInWords,
  MAX_RUNS,
  plural,
  type Run,
  runsByCall,
  spanOf,
  summarise,
} from "../../report/index.js";
import type { Advised } from "../calls/advised.js";
import type { Call, CallIndex } from "../calls/call-index.js";
import { callRows } from "./by-call.js";
import { applyFilter, breakersOf, isFiltering } from "./filter.js";
import { labelOf } from "./labels.js";
import type { CallLabel, RunRow, Snapshot, View } from "./protocol.js";

const MAX_ROWS = 200;
const MAX_CHOICES = 200;
const CHART_PARTS = 40;

export interface Source {
  model: LogModel;
  breakers: BreakerRecord[];
  advice: Advice[];
  advised: Advised[];
  index: Pick<CallIndex, "of" | "withId" | "revision">;
  roots: string[];
}

/** A log at one moment. Nothing in it changes as further records arrive. */
interface Moment extends Pick<Source, "model" | "breakers" | "advice" | "advised"> {
  revision: number;
  time: number;
  runs: readonly Run[];
  notices: string[];
}

type Content = Omit<Snapshot, "sequence" | "fileName" | "isCapturing">;
type Overview = Omit<Content, "first" | "rows" | "selected"> & { runs: readonly Run[] };

function momentOf({ model, breakers, advice, advised }: Source): Moment {
  const { losses, brokeOff, revision } = model;
  const notices = lossesInWords(losses);
  if (brokeOff) notices.push(`The log could not be read to its end: ${brokeOff}.`);
  if (losses.droppedRuns)
    notices.push(
      `Dropped the ${plural(losses.droppedRuns, "oldest run")}: at most ${MAX_RUNS.toLocaleString("en")} are kept.`,
    );
  const runs = model.runs.map((run) => (run.end ? run : { ...run, attempts: [...run.attempts] }));
  return { model, revision, time: Date.now(), runs, breakers, advice, advised, notices };
}

function choicesIn(runs: readonly Run[]): Pick<Overview, "policies" | "kinds"> {
  const policies = new Set<string>();
  const kinds = new Set<string>();
  for (const { policy, attempts, end } of runs) {
    policies.add(policy);
    if (end?.kind) kinds.add(end.kind);
    for (const { kind } of attempts) if (kind) kinds.add(kind);
  }
  return {
    policies: [...policies].slice(0, MAX_CHOICES).sort(),
    kinds: [...kinds].slice(0, MAX_CHOICES).sort(),
  };
}

function labeller(roots: string[]): (call: Call) => CallLabel {
  const labels = new Map<Call, CallLabel>();
  return (call) => labels.get(call) ?? labels.set(call, labelOf(call, roots)).get(call)!;
}

function overviewOf(moment: Moment, view: View, { index, roots }: Source): Overview {
  const label = labeller(roots);
  const runs = applyFilter(moment.runs, view, index, label);
  const span = spanOf(runs);
  const breakers = isFiltering(view) ? breakersOf(runs, moment.breakers) : moment.breakers;
  const needsCalls = view.tab === "calls" || moment.advice.length > 0;
  const groups = runsByCall(needsCalls ? runs : []);
  return {
    runs,
    total: moment.runs.length,
    matching: runs.length,
    span,
    summary: summarise(runs, span, CHART_PARTS),
    calls:
      view.tab === "calls"
        ? callRows(groups, span, moment, (run) => label(index.of(run))).slice(0, MAX_ROWS)
        : [],
    callCount: groups.size,
    adviceCount: moment.advice.filter(({ calls }) => calls.some((key) => groups.has(key))).length,
    breakers: breakers.toSorted((a, b) => Number(a.state === "closed") - Number(b.state === "closed")),
    notices: moment.notices,
    ...choicesIn(moment.runs),
  };
}

/** What the panel shows. Its rows, its figures, an export and Clear all take their runs from here. */
export class Shown {
  #moment: Moment | undefined;
  /** Scrolling reuses the last pass over all runs. */
  #overview: { moment: Moment; key: string; value: Overview } | undefined;

  overview(source: Source, view: View): Overview {
    const { model, advice, index } = source;
    const isOld = this.#moment?.revision !== model.revision || this.#moment.advice !== advice;
    if (this.#moment?.model !== model || (isOld && !view.isPaused)) this.#moment = momentOf(source);
    const moment = this.#moment;
    const key = JSON.stringify([view.filter, view.tab, index.revision]);
    if (this.#overview?.moment !== moment || this.#overview.key !== key)
      this.#overview = { moment, key, value: overviewOf(moment, view, source) };
    return this.#overview.value;
  }

  content(source: Source, view: View): Content {
    const { runs, ...overview } = this.overview(source, view);
    const indexOf = (id: string | undefined): number =>
      id ? runs.findLastIndex((run) => run.id === id) : -1;
    const rowOf = (run: Run): RunRow => ({ run, call: labelOf(source.index.of(run), source.roots) });
    const anchor = indexOf(view.anchorId);
    const first = Math.max(0, Math.min(anchor < 0 ? view.first : runs.length - 1 - anchor, runs.length - 1));
    const end = runs.length - first;
    const rows = runs.slice(Math.max(0, end - Math.min(view.count, MAX_ROWS)), end).reverse();
    const selected = runs[indexOf(view.selectedId)];
    return { ...overview, first, rows: rows.map(rowOf), selected: selected && rowOf(selected) };
  }

  /** Takes what is shown out of the view, and says what the log has to leave out from now on. */
  clear(source: Source, view: View): Cleared {
    const cleared = new Set(this.overview(source, view).runs);
    const moment = this.#moment!;
    const before = isFiltering(view) ? 0 : moment.time;
    const rest = before ? { notices: [] } : {};
    this.#moment = { ...moment, ...rest, runs: moment.runs.filter((run) => !cleared.has(run)) };
    return {
      before,
      runIds: [...cleared].filter(({ startedAt }) => startedAt >= before).map(({ id }) => id),
    };
  }
}
