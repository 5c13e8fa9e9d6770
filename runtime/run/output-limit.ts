import type { RunFailure } from "../classify/kinds.js";

/** A request's limit on output was chosen for the first model, and may be more than a fallback allows. */
export class OutputLimit {
  /** Set once the fallback has named a ceiling below the request's limit. */
  lowered: number | undefined;

  constructor(readonly asked: number | undefined) {}

  /** Says whether the request is worth sending again. */
  readonly mend = ({ outputCeiling = Infinity }: RunFailure): boolean => {
    if (this.lowered || outputCeiling >= (this.asked ?? 0)) return false;
    this.lowered = outputCeiling;
    return true;
  };
}
