import type { Run } from "../../report/index.js";
import type { CallIndex } from "./call-index.js";
import type { Place } from "./locate.js";

/** The runs at one place, and a call that stands there. */
export interface Count {
  place: Place;
  id: string;
  at: "place" | "callerPlace";
  runs: Run[];
}

/** A run through a protected client counts at its own call, and at the client. */
export function countsIn(file: string, runs: readonly Run[], index: CallIndex): Count[] {
  const counts = new Map<number, Count>();
  for (const run of runs) {
    const call = index.of(run);
    // As in `protectedFetch(llm)(url)`, which needs no second count.
    const isOneLine =
      call.place?.file === call.callerPlace?.file && call.place?.line === call.callerPlace?.line;
    for (const at of isOneLine ? (["place"] as const) : (["place", "callerPlace"] as const)) {
      const place = call[at];
      if (place?.file !== file) continue;
      if (!counts.has(place.index)) counts.set(place.index, { place, id: call.id, at, runs: [] });
      counts.get(place.index)!.runs.push(run);
    }
  }
  return [...counts.values()];
}
