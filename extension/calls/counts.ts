import type { Run } from "../../report/index.js";
import type { CallIndex, Place } from "./call-index.js";

/** The runs at one place, and a call that stands there. */
export interface Count {
  id: string;
  at: "place" | "callerPlace";
  runs: Run[];
}

/** A run through a protected client counts at its own call, and at the client. */
export function countsIn(file: string, runs: readonly Run[], index: CallIndex): Map<Place, Count> {
  const counts = new Map<Place, Count>();
  for (const run of runs) {
    const call = index.of(run);
    // As in `protectedFetch(llm)(url)`, which needs no second count.
    const isOneLine =
      call.place?.file === call.callerPlace?.file && call.place?.line === call.callerPlace?.line;
    for (const at of isOneLine ? (["place"] as const) : (["place", "callerPlace"] as const)) {
      const place = call[at];
      if (place?.file !== file) continue;
      if (!counts.has(place)) counts.set(place, { id: call.id, at, runs: [] });
      counts.get(place)!.runs.push(run);
    }
  }
  return counts;
}
