import type { LogRecord, Site } from "../log/records.js";

/** The file log, which exists only on Node and only while `RECOURSE_LOG_DIR` is set. */
export interface HostLog {
  write(record: LogRecord): void;
  callSite(entry: CallableFunction): Site | undefined;
}
