import { crc32 } from "node:zlib";

/**
 * For a cross of cases that is too slow to play whole. Gives a function that picks one of a list, and another
 * for the next call or test. A test gets the same picks when it runs alone. `EVERY_VARIANT=1` picks them all.
 */
export function useVariants() {
  let title, picks;
  beforeEach(function () {
    [title, picks] = [this.currentTest.fullTitle(), new Map()];
  });
  return (all) => {
    if (process.env.EVERY_VARIANT) return all;
    const key = title + JSON.stringify(all);
    picks.set(key, (picks.get(key) ?? crc32(key) >>> 8) + 1);
    return [all[picks.get(key) % all.length]];
  };
}
