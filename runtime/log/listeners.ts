import { detach } from "../shape.js";
import type { Attempt, LogRecord } from "./records.js";

/** A listener's means to be round each call, under this key. A symbol, since it is bundled apart from the policy. */
export const AROUND: unique symbol = Symbol.for("llm-recourse.around");
export type Around = <T>(runId: string, attempt: Attempt, call: () => T) => T;

export type Listener = (record: LogRecord) => unknown;

export interface Listening {
  /** Absent when nobody listens, so that no record is built. */
  emit?: (record: LogRecord) => void;
  around?: Around;
}

export function listeningOf(
  onEvent: Listener | readonly Listener[] = [],
  log: { write: Listener } | undefined,
): Listening {
  const listeners = [onEvent].flat() as (Listener & { [AROUND]?: Around })[];
  if (!log && !listeners.length) return {};
  return {
    emit(record) {
      log?.write(record);
      for (const listener of listeners) detach(() => listener(record));
    },
    around: listeners.find((listener) => listener[AROUND])?.[AROUND],
  };
}
