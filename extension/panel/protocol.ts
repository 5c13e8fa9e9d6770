import type { BreakerRecord } from "../../runtime/log/records.js";
import type { Advice, Run, Span, Summary } from "../../report/index.js";

/** An empty field lets everything through. */
export interface Filter {
  text?: string;
  outcome?: string;
  kind?: string;
  policy?: string;
  /** The runs of one row of the calls, by its key. With `at`, those at the place of the call with this id. */
  call?: { id: string; label: string; at?: "place" | "callerPlace" };
}

export type Tab = "runs" | "calls";

/** What the page is looking at. It keeps this across being hidden. */
export interface View {
  tab: Tab;
  filter: Filter;
  /** The file that the filter and the pause were set on. Absent for the live log. */
  file?: string;
  /** The first row in sight, and how many there is room for. */
  first: number;
  count: number;
  /** The run in that first row. It stays put while newer runs arrive above it. */
  anchorId?: string;
  selectedId?: string;
  isPaused: boolean;
  /** The page's, so that the filter sees times as they are shown. */
  timeZone?: string;
}

/** How a call is shown. */
export interface CallLabel {
  id: string;
  name?: string;
  /** Short, and absent if the log has no site. */
  path?: string;
  line?: number;
  /** False if `line` is where the call was when it ran, and it has not been found since. */
  isSure: boolean;
}

export interface RunRow {
  run: Run;
  call: CallLabel;
}

export interface CallRow {
  key: string;
  /** That of its latest run. */
  call: CallLabel;
  note?: string;
  summary: Summary;
  /** With an `editId` if there is an edit that follows it. */
  advice: (Advice & { editId?: string })[];
}

/** Only the rows in sight are ever sent. */
export interface Snapshot {
  /** Repeats the `sequence` of the view that it answers. */
  sequence: number;
  total: number;
  matching: number;
  first: number;
  /** Newest first. */
  rows: RunRow[];
  selected?: RunRow;
  /** Worst first, and only on their tab. `callCount` is how many there are. */
  calls: CallRow[];
  callCount: number;
  adviceCount: number;
  span: Span;
  summary: Summary;
  breakers: BreakerRecord[];
  policies: string[];
  kinds: string[];
  notices: string[];
  /** The name of the file being shown in place of the live log. */
  fileName?: string;
  isCapturing: boolean;
}

export type Action = "openLog" | "closeLog" | "watchApp" | "runDrill";

export type ToPanel =
  { kind: "snapshot"; snapshot: Snapshot } | { kind: "filter"; filter: Filter; file?: string };

/** The first `view` also says that the page is ready; nothing is sent before it. */
export type FromPanel =
  | { kind: "view"; view: View; sequence: number }
  | { kind: "reveal"; callId: string }
  | { kind: "fix"; callKey: string; editId: string }
  | { kind: "action"; action: Action };
