import {
  applyFilter,
  type LogModel,
  lossesInWords,
  MAX_RUNS,
  plural,
  type Run,
  summarise,
} from "../../report/index.js";
import type { Snapshot, View } from "./protocol.js";

const MAX_ROWS = 200;
const MAX_CHOICES = 200;
const MAX_BREAKERS = 12;

type Content = Omit<Snapshot, "sequence" | "fileName" | "roots" | "isCapturing">;
type Overview = Omit<Content, "first" | "rows" | "selected"> & { runs: readonly Run[] };

function noticesOf({ losses, brokeOff }: LogModel): string[] {
  const notices = lossesInWords(losses);
  if (brokeOff) notices.push(`The log could not be read to its end: ${brokeOff}.`);
  if (losses.droppedRuns)
    notices.push(
      `Dropped the ${plural(losses.droppedRuns, "oldest run")}: at most ${MAX_RUNS.toLocaleString("en")} are kept.`,
    );
  return notices;
}

function overviewOf(model: LogModel, all: readonly Run[], view: View): Overview {
  const runs = applyFilter(all, view.filter);
  const policies = new Set<string>();
  const kinds = new Set<string>();
  for (const run of all) {
    policies.add(run.policy);
    for (const { kind } of run.attempts) if (kind) kinds.add(kind);
  }
  const breakers = [...model.breakers.values()]
    .reverse()
    .sort((a, b) => Number(a.state === "closed") - Number(b.state === "closed"));
  return {
    runs,
    total: all.length,
    matching: runs.length,
    summary: summarise(runs),
    breakers: breakers.slice(0, MAX_BREAKERS),
    policies: [...policies].slice(0, MAX_CHOICES).sort(),
    kinds: [...kinds].slice(0, MAX_CHOICES).sort(),
    notices: noticesOf(model),
  };
}

/** Cuts what the page shows out of a model. Scrolling reuses the last pass over all runs. */
export class Snapshots {
  #source: { model: LogModel; revision: number; runs: readonly Run[] } | undefined;
  #overview: { filter: string; value: Overview } | undefined;

  take(model: LogModel, view: View): Content {
    if (this.#source?.model !== model || (!view.isPaused && this.#source.revision !== model.revision)) {
      this.#source = { model, revision: model.revision, runs: [...model.runs] };
      this.#overview = undefined;
    }
    const filter = JSON.stringify(view.filter);
    if (this.#overview?.filter !== filter)
      this.#overview = { filter, value: overviewOf(model, this.#source.runs, view) };
    const { runs, ...overview } = this.#overview.value;

    const anchor = view.anchorId ? runs.lastIndexOf(model.run(view.anchorId)!) : -1;
    const first = Math.max(0, Math.min(anchor < 0 ? view.first : runs.length - 1 - anchor, runs.length - 1));
    const end = runs.length - first;
    const rows = runs.slice(Math.max(0, end - Math.min(view.count, MAX_ROWS)), end).reverse();
    return { ...overview, first, rows, selected: view.selectedId ? model.run(view.selectedId) : undefined };
  }
}
