import type { Outcome } from "./run.js";

/** How an outcome is drawn in the chart: first try, answered after trouble, a stand-in, or no answer. */
export type Band = "clean" | "rescued" | "substitute" | "failed";

export const BAND_NAMES: Record<Band, string> = {
  clean: "first try",
  rescued: "recovered or fallback",
  substitute: "cached or degraded",
  failed: "failed",
};

/** A run that has not ended, or was aborted, has no band. */
export const BANDS: Partial<Record<Outcome, Band>> = {
  success: "clean",
  recovered: "rescued",
  fallback: "rescued",
  cached: "substitute",
  degraded: "substitute",
  failed: "failed",
};

export function bandsInWords(bands: Record<Band, number>): string {
  return Object.entries(BAND_NAMES)
    .map(([band, name]) => `${bands[band as Band]} ${name}`)
    .join(", ");
}

export function noBands(): Record<Band, number> {
  return { clean: 0, rescued: 0, substitute: 0, failed: 0 };
}
