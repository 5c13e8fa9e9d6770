// A provider with a limit on requests and on tokens, which it counts in one of several ways.
const MINUTE = 60_000;

/** Each gives the wait until an amount fits, and takes an amount. */
export const COUNTERS = {
  "a bucket"(limit) {
    let [level, at] = [limit, 0];
    const left = (now) => Math.min(limit, level + (limit * (now - at)) / MINUTE);
    const waitFor = (amount, now) => Math.max(0, ((amount - left(now)) * MINUTE) / limit);
    return { waitFor, take: (amount, now) => ([level, at] = [left(now) - amount, now]) };
  },
  "fixed minutes"(limit) {
    const used = new Map();
    // The minutes do not begin when the job does.
    const minuteOf = (now) => Math.floor((now + 23_000) / MINUTE);
    const left = (now) => limit - (used.get(minuteOf(now)) ?? 0);
    const waitFor = (amount, now) => (amount > left(now) ? MINUTE - ((now + 23_000) % MINUTE) : 0);
    return { waitFor, take: (amount, now) => used.set(minuteOf(now), limit - left(now) + amount) };
  },
  "a sliding minute"(limit) {
    let taken = [];
    const left = (now) =>
      taken.reduce((rest, { amount, at }) => rest - (at + MINUTE > now ? amount : 0), limit);
    function waitFor(amount, now) {
      taken = taken.filter(({ at }) => at + MINUTE > now);
      if (amount <= left(now)) return 0;
      return taken.find(({ at }) => amount <= left(at + MINUTE)).at + MINUTE - now;
    }
    return { waitFor, take: (amount, at) => taken.push({ amount, at }) };
  },
};

/** Gives a function that takes a request of so many tokens at a time, and gives the status and headers of its reply. */
export function limitedProvider(limits, { counts = "a bucket" } = {}) {
  const counters = Object.entries(limits).map(([unit, limit]) => ({
    unit,
    ...COUNTERS[counts](limit),
  }));
  return (tokens, now) => {
    const amounts = { requests: 1, tokens };
    const waitMs = Math.max(...counters.map(({ unit, waitFor }) => waitFor(amounts[unit], now)));
    if (!waitMs) for (const { unit, take } of counters) take(amounts[unit], now);
    const headers = waitMs ? { "retry-after": Math.ceil(waitMs / 1000) } : {};
    return { status: waitMs ? 429 : 200, headers };
  };
}
