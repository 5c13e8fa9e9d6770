import type { Run } from "../runs/run.js";
import { partOf } from "../runs/words.js";
import { type Advisor, type CallAdvice, isFrequent, reachInWords } from "./advice.js";

/** Answers that are often in the wrong format, while the model is never told so. */
export class BadFormat implements Advisor {
  #affected = 0;
  #unmended = 0;
  #adapts = false;

  see({ attempts, end }: Run): void {
    // Under `protectedFetch`, and in the middle of a stream, the kind means a broken response body, which no prompt mends.
    const bad = attempts.filter(
      ({ kind, reason, simulated, requestModel }) =>
        kind === "format" && !simulated && !requestModel && reason !== "interrupted",
    );
    if (!bad.length) return;
    this.#affected++;
    this.#adapts ||= bad.some(({ reason }) => reason === "adapt");
    if (end!.kind === "format" || bad.some(({ status }) => status === "success")) this.#unmended++;
  }

  advise(runs: number, others: number): CallAdvice[] {
    if (this.#adapts || !isFrequent(this.#affected, runs)) return [];
    return [
      {
        kind: "bad-format",
        evidence: `${partOf(this.#affected, runs, "run")} got an answer in the wrong format, and ${this.#unmended.toLocaleString("en")} of those never got a good one. The model was never told what was wrong.`,
        remedy:
          "If the model is at fault, and not a proxy, pass the prompt as the `input` of `llm.run`, and set `adapt: { format: repair() }`. The middleware has no `adapt`." +
          reachInWords(others, "whose bad answers would be shown to the model too"),
        option: "adapt.format",
      },
    ];
  }
}
