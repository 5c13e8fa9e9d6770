import {
  type Advice,
  isWatched,
  repeatedIn,
  type Run,
  type Span,
  summarise,
  worstFirst,
} from "../../report/index.js";
import { type Advised, adviceIdOf, hasEdit } from "../calls/advised.js";
import type { CallLabel, CallRow } from "./protocol.js";
import { callInWords } from "./words.js";

const TREND_PARTS = 24;

/** What tells a row from another that leads to the same line today. */
function noteOn(run: Run, { line }: CallLabel): string | undefined {
  const loggedLine = (run.caller ?? run.site)?.line;
  if (isWatched(run)) return "with no policy";
  return loggedLine && loggedLine !== line ? `when on line ${loggedLine}` : undefined;
}

/** One row for each call, the worst first. All trends cover the same span, so that they can be compared. */
export function callRows(
  groups: Map<string, Run[]>,
  span: Span,
  { advice, advised }: { advice: Advice[]; advised: Advised[] },
  labelOf: (run: Run) => CallLabel,
): CallRow[] {
  const repeated = repeatedIn([...groups.values()].map((runs) => callInWords(labelOf(runs.at(-1)!))));
  const withEdit = (key: string, one: Advice): CallRow["advice"][number] =>
    advised.some((found) => found.advice === one && found.call === key && hasEdit(found))
      ? { ...one, editId: adviceIdOf(one) }
      : one;
  return [...groups]
    .map(([key, runs]): CallRow => {
      const call = labelOf(runs.at(-1)!);
      return {
        key,
        call,
        note: repeated.has(callInWords(call)) ? noteOn(runs.at(-1)!, call) : undefined,
        summary: summarise(runs, span, TREND_PARTS),
        advice: advice.filter(({ calls }) => calls.includes(key)).map((one) => withEdit(key, one)),
      };
    })
    .sort((a, b) => worstFirst(a.summary, b.summary));
}
