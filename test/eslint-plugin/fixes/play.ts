import { answer, failure, noAnswer } from "../../support/fake-provider.js";
import { until } from "../../support/until.js";

export const BUSY = failure(503, {
  headers: { "retry-after-ms": "5", "x-amzn-errortype": "ServiceUnavailableException" },
});
const USED_UP = failure(429, {
  code: "insufficient_quota",
  message: "You exceeded your current quota.",
  headers: { "x-amzn-errortype": "ThrottlingException" },
});

/** Plays each kind of trouble against one fixed program, and gives what its caller and the provider saw. */
export async function play({ ask }, provider, script, { takesNoSignal, good = answer() }) {
  const meet = async (replies, stop = new AbortController().signal) => {
    script.splice(0, Infinity, ...replies);
    provider.requests.length = 0;
    const outcome = await ask(stop).then(
      () => "answered",
      (error) => (error.isOwn ? "its own error" : error.cause),
    );
    return [outcome, provider.requests.length];
  };
  const seen = { blip: await meet([BUSY, good]), quota: await meet([USED_UP]) };
  if (!takesNoSignal) {
    const controller = new AbortController();
    const ended = meet([noAnswer], controller.signal);
    const [request] = await until("a request", () => provider.requests.length && provider.requests);
    controller.abort();
    const [outcome, requests] = await ended;
    seen.cancelled = outcome !== "answered" && requests === 1 && (await request.wasCancelled);
  }
  return { ...seen, outage: await meet([BUSY]) };
}
