import { subscribe } from "node:diagnostics_channel";
import {
  type HostLog,
  LOG_CHANNEL,
  type LogOffer,
  type ObservedAttempt,
  type Observer,
} from "../../runtime/host/host.js";
import type { AttemptId } from "../events.js";
import type { Recorder } from "./recorder.js";
import { siteOf } from "./frames.js";
import { Scope } from "./scope.js";
import { currentStep, originAt } from "./trail.js";

/** Hears of the runs of every policy in the process, and knows which attempt a request belongs to. */
export class Policies {
  /** The innermost first, since a run may be made within another. */
  readonly #attempts = new Scope<ObservedAttempt[]>();

  readonly #observer: Observer = {
    caller() {
      const step = currentStep();
      return step && siteOf(step.frames[0]);
    },
    within: (attempt, call) => this.#attempts.run([attempt, ...this.attempts], call),
  };

  constructor(readonly recorder: Recorder) {
    subscribe(LOG_CHANNEL, (message) => {
      const offer = message as LogOffer;
      offer.log = this.#around(offer.log);
    });
  }

  get attempts(): ObservedAttempt[] {
    return this.#attempts.value ?? [];
  }

  get within(): AttemptId | undefined {
    const [innermost] = this.attempts;
    return innermost && { runId: innermost.runId, number: innermost.attempt.number };
  }

  #around(log: HostLog | undefined): HostLog {
    return {
      observer: this.#observer,
      callSite: (entry) => log?.callSite(entry),
      write: (record) => {
        log?.write(record);
        const start = record.type === "start" && { origin: originAt(currentStep()), within: this.within };
        this.recorder.write({ type: "policy", record, ...start });
      },
    };
  }
}
