import { outcomeOf, type Run } from "../runs/run.js";
import { type Band, BANDS, noBands } from "../runs/bands.js";

const MAX_BARS = 60;

export interface Bar {
  from: number;
  bands: Record<Band, number>;
}

/** Outcomes over time. The log's span is not known beforehand, so the bars are merged in pairs as it grows. */
export class Timeline {
  barMs = 125;
  #bars = new Map<number, Record<Band, number>>();
  #first = Infinity;
  #last = -Infinity;

  add(run: Run): void {
    const band = BANDS[outcomeOf(run)];
    if (!band) return;
    this.#first = Math.min(this.#first, run.startedAt);
    this.#last = Math.max(this.#last, run.startedAt);
    while (this.#indexOf(this.#last) - this.#indexOf(this.#first) >= MAX_BARS) this.#widen();
    this.#barAt(this.#indexOf(run.startedAt))[band]++;
  }

  /** From the first run to the last, with empty bars between. */
  bars(): Bar[] {
    const first = this.#indexOf(this.#first);
    return Array.from({ length: this.#bars.size && this.#indexOf(this.#last) - first + 1 }, (_, offset) => ({
      from: (first + offset) * this.barMs,
      bands: this.#bars.get(first + offset) ?? noBands(),
    }));
  }

  #indexOf(time: number): number {
    return Math.floor(time / this.barMs);
  }

  #barAt(index: number): Record<Band, number> {
    if (!this.#bars.has(index)) this.#bars.set(index, noBands());
    return this.#bars.get(index)!;
  }

  #widen(): void {
    const narrow = this.#bars;
    this.#bars = new Map();
    this.barMs *= 2;
    for (const [index, bands] of narrow) {
      const wide = this.#barAt(Math.floor(index / 2));
      for (const band of Object.keys(bands) as Band[]) wide[band] += bands[band];
    }
  }
}
