import type { BreakerRecord } from "../../runtime/log/records.js";
import {
  attemptLabel,
  callKeyOf,
  duration,
  factsInWords,
  isSimulated,
  kindInWords,
  labelsInWords,
  outcomeOf,
  queueInWords,
  reasonInWords,
  resultInWords,
  type Run,
  servedInWords,
  siteKey,
  skipInWords,
} from "../../report/index.js";
import type { Call, CallIndex } from "../calls/call-index.js";
import { isSamePlace } from "../calls/locate.js";
import type { CallLabel, View } from "./protocol.js";
import { attemptCount, callInWords, GLYPHS, type TimeWords, timeWords, trailInWords } from "./words.js";

/** Those of runs that have ended, and so no longer change. */
const knownWords = new WeakMap<Run, string>();

/** All that a run's row and its details say, and the log's own codes. */
function wordsOf(run: Run, times: TimeWords): string {
  const known = knownWords.get(run);
  if (known) return known;
  const { attempts, end } = run;
  const words = [
    times.full(run.startedAt),
    // No space comes between them when they are copied.
    GLYPHS[outcomeOf(run)] + outcomeOf(run),
    attemptCount(run),
    trailInWords(run),
    end && duration(end.durationMs),
    isSimulated(run) && "simulated",
    servedInWords(run),
    labelsInWords(run),
    run.name,
    run.target,
    siteKey(run),
    ...(end?.skipped ?? []).map((skip) => skipInWords(run, skip)),
    ...attempts.flatMap((attempt, index) => [
      attemptLabel(attempt),
      queueInWords(attempt),
      resultInWords(run, attempt),
      factsInWords(run, attempt),
      reasonInWords(attempt, attempts[index + 1]),
      attempt.tier,
      attempt.target,
      attempt.kind,
      attempt.kind && kindInWords(attempt.kind),
    ]),
  ];
  const text = words.filter(Boolean).join(" ").toLowerCase();
  if (end) knownWords.set(run, text);
  return text;
}

export function isFiltering({ filter }: View): boolean {
  const { text, ...choices } = filter;
  return Boolean(text?.trim()) || Object.values(choices).some(Boolean);
}

export function applyFilter(
  runs: readonly Run[],
  view: View,
  index: Pick<CallIndex, "of" | "withId">,
  labelOf: (call: Call) => CallLabel,
): readonly Run[] {
  if (!isFiltering(view)) return runs;
  const { text = "", outcome, kind, policy, call } = view.filter;
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const times = timeWords(view.timeZone);
  const place = call?.at && index.withId(call.id)?.[call.at];
  const isWanted = (run: Run): boolean => {
    if (!call?.at) return callKeyOf(run) === call?.id;
    const other = index.of(run);
    return other.id === call.id || isSamePlace(place, other.place) || isSamePlace(place, other.callerPlace);
  };

  return runs.filter((run) => {
    if (outcome && outcomeOf(run) !== outcome) return false;
    if (policy && run.policy !== policy) return false;
    if (call && !isWanted(run)) return false;
    if (kind && run.end?.kind !== kind && !run.attempts.some((attempt) => attempt.kind === kind))
      return false;
    if (!words.length) return true;
    const shown = `${wordsOf(run, times)} ${callInWords(labelOf(index.of(run))).toLowerCase()}`;
    return words.every((word) => shown.includes(word));
  });
}

/** The breakers of the tiers that these runs have tried or passed over. */
export function breakersOf(runs: readonly Run[], breakers: BreakerRecord[]): BreakerRecord[] {
  if (!breakers.length) return breakers;
  const met = new Set<string>();
  for (const { policy, target, attempts, end } of runs) {
    for (const attempt of attempts) met.add(`${policy}\n${attempt.tier}\n${attempt.target ?? target ?? ""}`);
    for (const { tier } of end?.skipped ?? []) met.add(`${policy}\n${tier}\n${target ?? ""}`);
  }
  // A run whose target has no name in the log may have met any.
  return breakers.filter(
    ({ policy, tier, target }) => met.has(`${policy}\n${tier}\n${target}`) || met.has(`${policy}\n${tier}\n`),
  );
}
