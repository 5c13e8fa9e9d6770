import type { BreakerRecord } from "../../runtime/log/records.js";
import type { Filter, Run, Summary } from "../../report/index.js";

/** What the page is looking at. It keeps this across being hidden. */
export interface View {
  filter: Filter;
  /** The first row in sight, and how many there is room for. */
  first: number;
  count: number;
  /** The run in that first row. It stays put while newer runs arrive above it. */
  anchorId?: string;
  selectedId?: string;
  isPaused: boolean;
}

/** Only the rows in sight are ever sent. */
export interface Snapshot {
  /** Repeats the `sequence` of the view that it answers. */
  sequence: number;
  total: number;
  matching: number;
  first: number;
  /** Newest first. */
  rows: Run[];
  selected?: Run;
  summary: Summary;
  breakers: BreakerRecord[];
  policies: string[];
  kinds: string[];
  notices: string[];
  /** The name of the file being shown in place of the live log. */
  fileName?: string;
  /** For shortening paths. */
  roots: string[];
  isCapturing: boolean;
}

export type Action = "openLog" | "closeLog" | "runDrill";

export type ToPanel = { kind: "snapshot"; snapshot: Snapshot } | { kind: "filter"; filter: Filter };

/** The first `view` also says that the page is ready; nothing is sent before it. */
export type FromPanel =
  | { kind: "view"; view: View; sequence: number }
  | { kind: "reveal"; runId: string }
  | { kind: "action"; action: Action };
