import type { Attempt, LogRecord, Site } from "../log/records.js";

/** The diagnostics channel on which `drill` and `watch` take a policy's log over. Its message is a `LogOffer`. */
export const LOG_CHANNEL = "llm-recourse:log:v1";

export interface LogOffer {
  log: HostLog | undefined;
}

export interface ObservedAttempt {
  runId: string;
  attempt: Attempt;
  /** The selectors that pick its tier, and that its requests do not show. */
  selectors: string[];
}

/** What `drill` and `watch` have preloaded into the process. */
export interface Observer {
  /** The application's line that has led here, through any number of `await`s. */
  caller(): Site | undefined;
  /** Makes an attempt's call, so that its requests are known to be that attempt's. */
  within<T>(attempt: ObservedAttempt, call: () => T): T;
}

/** The log, which exists only on Node: while `RECOURSE_LOG_DIR` is set, and under `drill` and `watch`. */
export interface HostLog {
  write(record: LogRecord): void;
  callSite(entry: CallableFunction): Site | undefined;
  observer?: Observer;
}
