import type { AdviceEdits, AdviceRequest } from "../../eslint-plugin/standalone/index.js";
import { type Advice, isWatched, type Run, runsByCall } from "../../report/index.js";
import type { CallIndex } from "./call-index.js";
import { isSamePlace, type Place } from "./locate.js";

/** A piece of advice on one of its calls, at the place of that call's options. */
export interface Advised extends AdviceEdits {
  advice: Advice;
  /** As `callKeyOf` gives it. */
  call: string;
  place: Place;
  /** It has no policy, and so no options yet. */
  isBare: boolean;
}

export type EditsIn = (place: Place, advice: AdviceRequest["advice"]) => Promise<AdviceEdits | undefined>;

/** What its edit sets, whatever its figures. */
export function adviceIdOf({ option, for: selector }: Advice): string {
  return `${option} ${selector}`;
}

export function hasEdit({ offers, takesFallbackModel, isBare }: Advised): boolean {
  return isBare || offers.length > 0 || takesFallbackModel === true;
}

/** The place of the latest run, unless another of the runs came from elsewhere. */
function placeOf(runs: Run[], index: Pick<CallIndex, "of">): Place | undefined {
  const places = runs.map((run) => index.of(run).place);
  const latest = places.at(-1);
  return places.every((place) => !place || isSamePlace(place, latest)) ? latest : undefined;
}

/** A limit is for all its calls together, so each has to be seen to take the same edit to the same policy. */
function isOneEdit(advised: Advised[], calls: number): boolean {
  const edits = new Set(advised.map(({ file, offers }) => JSON.stringify([file, offers])));
  return advised.length === calls && edits.size === 1;
}

/** The code can show that calls share their options where the log cannot, as after a file is renamed. */
function cutsOff({ advice, place }: Advised, runs: readonly Run[], index: Pick<CallIndex, "of">): boolean {
  const isSlower = ({ status, durationMs }: Run["attempts"][number]): boolean =>
    status === "success" && durationMs > advice.value!;
  return (
    advice.option === "timeout.attemptMs" &&
    runs.some((run) => run.attempts.some(isSlower) && isSamePlace(index.of(run).place, place))
  );
}

/** Finds each piece of advice in today's code, with the edits that would follow it. `runs` are oldest first. */
export async function adviceInCode(
  allAdvice: Advice[],
  runs: readonly Run[],
  index: Pick<CallIndex, "of">,
  editsIn: EditsIn,
): Promise<Advised[]> {
  if (!allAdvice.length) return [];
  const byCall = runsByCall(runs);
  const found: Advised[] = [];
  for (const advice of allAdvice) {
    const { kind, option, value, for: selector, isManual, calls } = advice;
    const advised: Advised[] = [];
    for (const call of calls) {
      const own = byCall.get(call) ?? [];
      const place = placeOf(own, index);
      if (!place) continue;
      const isBare = isWatched(own[0]!);
      const edits = isBare
        ? { isFollowed: false, file: place.file, text: place.text, offers: [] }
        : await editsIn(place, { kind, option, value, for: selector, isManual, index: place.index });
      if (edits) advised.push({ ...edits, advice, call, place, isBare });
    }
    const isSafe = isOneEdit(advised, calls.length) && !advised.some((one) => cutsOff(one, runs, index));
    found.push(...advised.map((one) => (isSafe ? one : { ...one, offers: [] })));
  }
  return found;
}
