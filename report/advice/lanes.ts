import type { Attempt } from "../../runtime/log/records.js";
import type { Run } from "../runs/run.js";

/** The requests that one `rateLimit` would count together: those of one policy to one model of one target. */
export interface Lane {
  policy: string;
  /** Empty if the log has no name for it. */
  target: string;
  /** The model, or else the tier. Empty for a first tier whose model is not known. */
  model: string;
  isModelKnown: boolean;
}

/** As in "api.openai.com #3fa9c01b22 gpt-5". */
const MODEL_OF_CLIENT = /#\w{10}.* (\S+)$/;
/** A name that the log has blanked or cut short picks nothing. */
const WHOLE_NAME = /^[\w .:#/@+-]{1,199}$/;
/** It may be a vendor's, which also picks requests at hosts that do not show it. */
const BARE_WORD = /^[a-z]+$/;

export function laneOf(run: Run, attempt: Attempt): Lane {
  const { tier, requestModel, target = run.target ?? "" } = attempt;
  // A fallback with no target of its own is logged under the run's, whose model is not the fallback's.
  const ofTarget = tier === "primary" || attempt.target ? MODEL_OF_CLIENT.exec(target)?.[1] : undefined;
  const model = requestModel ?? ofTarget ?? (attempt.model === tier ? tier : undefined);
  return {
    policy: run.policy,
    target,
    model: model ?? (tier === "primary" ? "" : tier),
    isModelKnown: Boolean(model),
  };
}

/** The selector that picks this lane and no other of its policy: its model if that will do. */
export function selectorFor(lane: Lane, all: Lane[]): string | undefined {
  const others = all.filter((other) => other !== lane && other.policy === lane.policy);
  const picksAnother = (selector: string): boolean => {
    const mayBeVendor = BARE_WORD.test(selector) && (!lane.isModelKnown || selector !== lane.model);
    return others.some(
      ({ target, model }) =>
        [model, target, ...target.split(" ")].includes(selector) || (mayBeVendor && /[#.]/.test(target)),
    );
  };
  // With no model, a client's name would pick all of its models, and only until its key is changed.
  if (!lane.model && lane.target.includes("#")) return undefined;
  return [lane.model, lane.target].find((selector) => WHOLE_NAME.test(selector) && !picksAnother(selector));
}
