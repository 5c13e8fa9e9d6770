const settle = () => new Promise((resolve) => setImmediate(resolve));

/** A clock whose time moves only when a test says so. */
export class FakeClock {
  time = 1_700_000_000_000;
  timers = new Set();

  now() {
    return this.time;
  }

  setTimeout(callback, ms) {
    const timer = { at: this.time + ms, callback };
    this.timers.add(timer);
    return timer;
  }

  clearTimeout(timer) {
    this.timers.delete(timer);
  }

  sleep(ms) {
    return new Promise((resolve) => this.setTimeout(resolve, ms));
  }

  async #fireNext(limit) {
    await settle();
    let next;
    for (const timer of this.timers) if (!next || timer.at < next.at) next = timer;
    if (!next || next.at > limit) return false;
    this.timers.delete(next);
    this.time = Math.max(this.time, next.at);
    next.callback();
    return true;
  }

  async advance(ms) {
    const limit = this.time + ms;
    while (await this.#fireNext(limit));
    this.time = limit;
  }

  /** Lets time pass until `promise` settles. It fails if nothing is left that could settle it. */
  async finish(promise) {
    let isSettled = false;
    const mark = () => (isSettled = true);
    promise.then(mark, mark);
    await settle();
    while (!isSettled) {
      const fired = await this.#fireNext(Infinity);
      await settle();
      if (!fired && !isSettled) throw new Error("The promise is stuck: no timer is pending");
    }
    return promise;
  }
}

/** mulberry32, a small seeded generator. */
export function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}
