import type { Demand } from "../limits/demand.js";
import { LinkedSet } from "./linked-set.js";

/** Requests within a factor of two of each other have the same class. */
function sizeClassOf({ tokens, guess }: Demand): number {
  return Math.ceil(Math.log2(1 + (tokens ?? guess?.inputTokens ?? Infinity)));
}

/** Waiters in order of arrival, among which a small one can be found without looking at all the large ones. */
export class Waiters<W extends { demand: Demand }> extends LinkedSet<W> {
  readonly #bySize = new Map<number, LinkedSet<W>>();

  override add(waiter: W): void {
    super.add(waiter);
    this.#peersOf(waiter).add(waiter);
  }

  override addAsOldest(waiter: W): void {
    super.addAsOldest(waiter);
    this.#peersOf(waiter).addAsOldest(waiter);
  }

  override delete(waiter: W): void {
    super.delete(waiter);
    this.#peersOf(waiter).delete(waiter);
  }

  oldestOfEachSize(): W[] {
    return [...this.#bySize.values()].flatMap(({ oldest }) => oldest ?? []);
  }

  #peersOf({ demand }: W): LinkedSet<W> {
    const sizeClass = sizeClassOf(demand);
    if (!this.#bySize.has(sizeClass)) this.#bySize.set(sizeClass, new LinkedSet());
    return this.#bySize.get(sizeClass)!;
  }
}
