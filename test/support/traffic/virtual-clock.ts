/** Time for a whole simulation. Unlike `FakeClock`, it stays quick with thousands of timers pending. */
export class VirtualClock {
  #time = 0;
  #pending = 0;
  /** The timers that are due at each millisecond. */
  #due = new Map();

  now = () => this.#time;

  setTimeout = (callback, ms = 0) => {
    const at = this.#time + Math.max(1, Math.ceil(ms));
    const timer = { callback, unref: () => timer };
    if (!this.#due.has(at)) this.#due.set(at, []);
    this.#due.get(at).push(timer);
    this.#pending++;
    return timer;
  };

  clearTimeout = (timer) => {
    if (!timer?.callback) return;
    timer.callback = undefined;
    this.#pending--;
  };

  sleep = (ms) => new Promise((resolve) => this.setTimeout(resolve, ms));

  /** Counting up is quicker in busy traffic, and a search after a lull. */
  #nextTime() {
    for (let ms = 1; ms <= this.#due.size; ms++) if (this.#due.has(this.#time + ms)) return this.#time + ms;
    return [...this.#due.keys()].reduce((a, b) => Math.min(a, b));
  }

  /** Lets time pass until no timer is left. */
  async runOut() {
    await promisesSettled();
    while (this.#pending) {
      this.#time = this.#nextTime();
      const timers = this.#due.get(this.#time);
      this.#due.delete(this.#time);
      for (const timer of timers) {
        const { callback } = timer;
        if (!callback) continue;
        this.clearTimeout(timer);
        callback();
        await promisesSettled();
      }
    }
  }
}

/** From within a promise, Node runs the next tick only when no promise is left to settle. */
const promisesSettled = () => new Promise((resolve) => process.nextTick(resolve));
