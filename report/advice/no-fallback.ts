import { type FailureKind, isTransient } from "../../runtime/classify/kinds.js";
import { Counts } from "../figures/counts.js";
import type { Run } from "../runs/run.js";
import { kindsInWords, partOf } from "../runs/words.js";
import { type Advisor, type CallAdvice, isFrequent, reachInWords } from "./advice.js";
import { laneOf } from "./lanes.js";

const MAX_FIELDS = 3;
const OUT_OF_TIME: unknown[] = ["deadline", "aborted"];
const ADD =
  "Run `llm-recourse fix --fallback <provider>:<model>`, or Add a Fallback Model in the editor, which gives another provider's model to every call that it can reach.";
const FOR_A_RUN = "`llm.run` also takes a second model in `models`, or another provider in `fallbacks`.";
const FOR_EMBEDDINGS =
  "Another model's vectors would not fit, so add the same model at another key or region.";

/** Whether another model could have answered the same request. */
function isProvidersFault(kind: FailureKind): boolean {
  return isTransient(kind) || ["auth", "quota", "not_found"].includes(kind);
}

function hasSeveralTiers({ attempts, end }: Run): boolean {
  const first = (attempts[0] ?? end!.skipped?.[0])?.tier;
  const isAnother = ({ tier }: { tier: string }): boolean => tier !== first;
  return (
    end!.status === "fallback" ||
    attempts.some(isAnother) ||
    Boolean(end!.skipped?.some((skip) => isAnother(skip) && !skip.field))
  );
}

/** A call that has one tier, and often fails for a reason that another would not share. */
export class NoFallback implements Advisor {
  readonly #kinds = new Counts();
  readonly #uncarried = new Counts();
  #failed = 0;
  #hasFallback = false;
  #isBelowClient = false;
  #isEmbedding = false;

  see(run: Run): void {
    const { status, kind, simulated } = run.end!;
    this.#hasFallback ||= status === "degraded" || hasSeveralTiers(run);
    if (status !== "failed" || simulated || !kind || !isProvidersFault(kind)) return;
    const last = run.attempts.at(-1);
    // No fallback can continue a thread, so neither remedy would help.
    if (run.end!.skipped?.some(({ field }) => field === "thread")) return;
    // Nor can a stream that has delivered content, or a run that has hung until its time was up.
    if (last?.reason === "interrupted" || (kind === "timeout" && OUT_OF_TIME.includes(last?.reason))) return;
    this.#isBelowClient ||= last?.requestModel !== undefined;
    this.#isEmbedding ||= /embed/i.test(last ? laneOf(run, last).model : "");
    this.#kinds.add(kind);
    for (const { field } of run.end!.skipped ?? []) if (field) this.#uncarried.add(field);
    this.#failed++;
  }

  advise(runs: number, others: number): CallAdvice[] {
    if (this.#hasFallback || !isFrequent(this.#failed, runs)) return [];
    const fields = Object.keys(this.#uncarried.toObject()).slice(0, MAX_FIELDS).join(", ");
    const byHand = fields
      ? `Its fallback was passed over, since it could not take the request's ${fields}. Leave that out, or add a fallback of the same API.`
      : this.#isEmbedding && FOR_EMBEDDINGS;
    const remedy = byHand || (this.#isBelowClient ? ADD : `${ADD} ${FOR_A_RUN}`);
    return [
      {
        kind: "no-fallback",
        evidence: `${partOf(this.#failed, runs, "run")} failed with no other model to try (${kindsInWords(this.#kinds.toObject())}).`,
        remedy: `${remedy} \`degrade\` gives an answer of last resort.${reachInWords(others, "which would fall back too")}`,
        option: "fallbacks",
        ...(byHand && { isManual: true }),
      },
    ];
  }
}
