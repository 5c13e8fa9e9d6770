// What the bare openai 6 and Anthropic SDKs do with a list of replies. test/runtime/floor.test.ts checks it against both.
import fc from "fast-check";

const ATTEMPTS = 3;

const hint = fc.oneof(
  fc.constant({}),
  fc.nat(300).map((seconds) => ({ "retry-after": String(seconds) })),
  fc.nat(3).map((seconds) => ({ "retry-after": String(seconds) })),
  fc.nat(300_000).map((ms) => ({ "retry-after-ms": String(ms) })),
);
const advice = fc.constantFrom({}, {}, {}, {}, { "x-should-retry": "true" }, { "x-should-retry": "false" });
const status = fc.oneof(
  fc.constantFrom(408, 409, 429, 429, 429, 500, 503, 529),
  fc.integer({ min: 500, max: 599 }),
  fc.integer({ min: 400, max: 498 }).filter((code) => code !== 407 && code !== 421),
);

/** An answer, a broken connection, or an error with any status and any hint that is short enough to obey. */
export const anyReply = fc.oneof(
  { weight: 2, arbitrary: fc.constant({ status: 200, headers: {} }) },
  { weight: 1, arbitrary: fc.constant({ isReset: true, headers: {} }) },
  {
    weight: 7,
    arbitrary: fc.tuple(status, hint, advice).map(([code, ...headers]) => ({
      status: code,
      headers: Object.assign({}, ...headers),
    })),
  },
);

function isRetried({ isReset, status, headers }) {
  if (isReset || status === 200) return Boolean(isReset);
  const advised = headers["x-should-retry"];
  return advised ? advised === "true" : [408, 409, 429].includes(status) || status >= 500;
}

/** The shortest and the longest wait before each request after the first. The two differ only on a hint of 0. */
export function sdkWaits(replies, sdk = "openai") {
  const waits = [];
  while (waits.length < ATTEMPTS - 1 && isRetried(replies[waits.length])) {
    const { headers } = replies[waits.length];
    const hintMs = Number(headers["retry-after-ms"] ?? headers["retry-after"] * 1000);
    const backoffMs = 500 * 2 ** waits.length;
    const isObeyed = sdk === "openai" ? hintMs >= 0 : hintMs > 0;
    waits.push(isObeyed ? [hintMs, hintMs] : [0.75 * backoffMs, backoffMs]);
  }
  return waits;
}
