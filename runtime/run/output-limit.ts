import type { RunFailure } from "../classify/kinds.js";

/** A request's limit on output was chosen for the first model, and may be more than a fallback allows. */
export class OutputLimit {
  /** Set once the fallback has named a ceiling below the request's limit. */
  lowered: number | undefined;

  /** Where the request sets no limit, a provider may choose one, and too high for a model that it does not know. */
  constructor(readonly asked: number = Infinity) {}

  /** Says whether the request is worth sending again. */
  readonly mend = ({ outputCeiling = Infinity }: RunFailure): boolean => {
    if (this.lowered || outputCeiling >= this.asked) return false;
    this.lowered = outputCeiling;
    return true;
  };
}
