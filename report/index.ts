// Reading attempt logs, summing them up and advising on them: the only file here that other folders import.
// The package declares no side effects, so the panel's page gets none of the files that need Node.

export { type Advice, MIN_RUNS } from "./advice/advice.js";
export { RunCollector } from "./figures/collector.js";
export { type CallFigures, type Report, ReportBuilder } from "./figures/report.js";
export { recoveryRate, type Span, spanOf, successRate, summarise, type Summary } from "./figures/summary.js";
export { type Figures, worstFirst } from "./figures/tally.js";
export { Timeline } from "./figures/timeline.js";
export { LAST_TIME } from "./read/fields.js";
export { type Losses, RecordReader } from "./read/record-reader.js";
export { FolderTail } from "./read/tail.js";
export { EXPECTED_LOG, readWholeLog } from "./read/whole-log.js";
export { type Band, BAND_NAMES, BANDS, bandsInWords } from "./runs/bands.js";
export { toCsv, toJsonLines } from "./runs/export.js";
export { readLogFile } from "./runs/log-file.js";
export { breakerKey, type Cleared, LogModel, MAX_RUNS } from "./runs/model.js";
export {
  callKeyOf,
  callOf,
  isSimulated,
  isWatched,
  NO_POLICY,
  type Outcome,
  outcomeOf,
  OUTCOMES,
  type Run,
  runsByCall,
  siteKey,
  tierName,
} from "./runs/run.js";
export * from "./runs/words.js";
