// A provider with a limit on requests and on tokens, which it counts and reports in one of several ways.
const MINUTE = 60_000;

/** Each gives what remains, the wait until an amount fits and until all is back, and takes an amount. */
export const COUNTERS = {
  "a bucket"(limit) {
    let [level, at] = [limit, 0];
    const left = (now) => Math.min(limit, level + (limit * (now - at)) / MINUTE);
    const waitFor = (amount, now) => Math.max(0, ((amount - left(now)) * MINUTE) / limit);
    return { left, waitFor, take: (amount, now) => ([level, at] = [left(now) - amount, now]) };
  },
  "fixed minutes"(limit) {
    const used = new Map();
    // The minutes do not begin when the job does.
    const minuteOf = (now) => Math.floor((now + 23_000) / MINUTE);
    const left = (now) => limit - (used.get(minuteOf(now)) ?? 0);
    const waitFor = (amount, now) => (amount > left(now) ? MINUTE - ((now + 23_000) % MINUTE) : 0);
    return { left, waitFor, take: (amount, now) => used.set(minuteOf(now), limit - left(now) + amount) };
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
    return { left, waitFor, take: (amount, at) => taken.push({ amount, at }) };
  },
};

const inOpenAiForm = (unit, limit, left, reset) => ({
  [`x-ratelimit-limit-${unit}`]: limit,
  [`x-ratelimit-remaining-${unit}`]: Math.floor(left),
  [`x-ratelimit-reset-${unit}`]: reset,
});

export const HEADERS = {
  none: () => ({}),
  OpenAI: (unit, limit, left, resetMs) => inOpenAiForm(unit, limit, left, `${Math.ceil(resetMs)}ms`),
  // Its requests are those of a day.
  Groq: (unit, limit, left, resetMs) =>
    unit === "requests"
      ? inOpenAiForm(unit, 14_400, 14_000, "40m0s")
      : inOpenAiForm(unit, limit, left, `${(resetMs / 1000).toFixed(2)}s`),
  Azure: (unit, limit, left, resetMs) => ({
    ...inOpenAiForm(unit, limit, left, Math.round(resetMs / 1000)),
    [`x-ratelimit-renewalperiod-${unit}`]: 60,
  }),
  Anthropic: (unit, limit, left, resetMs) => ({
    [`anthropic-ratelimit-${unit}-limit`]: limit,
    [`anthropic-ratelimit-${unit}-remaining`]:
      unit === "tokens" ? Math.round(left / 1000) * 1000 : Math.floor(left),
    [`anthropic-ratelimit-${unit}-reset`]: new Date(resetMs).toISOString(),
  }),
};

/** Gives a function that takes a request of so many tokens at a time, and gives the status and headers of its reply. */
export function limitedProvider(limits, { counts = "a bucket", headers: dialect = "none" } = {}) {
  const counters = Object.entries(limits).map(([unit, limit]) => ({
    unit,
    limit,
    ...COUNTERS[counts](limit),
  }));
  return (tokens, now) => {
    const amounts = { requests: 1, tokens };
    const waitMs = Math.max(...counters.map(({ unit, waitFor }) => waitFor(amounts[unit], now)));
    if (!waitMs) for (const { unit, take } of counters) take(amounts[unit], now);
    const headers = waitMs ? { "retry-after": Math.ceil(waitMs / 1000) } : {};
    for (const { unit, limit, left, waitFor } of counters)
      Object.assign(headers, HEADERS[dialect](unit, limit, left(now), waitFor(limit, now)));
    return { status: waitMs ? 429 : 200, headers };
  };
}
