// A job of documents of mixed size under a limit, in simulated time.
import { policy } from "../../../runtime/index.js";
import { seeded } from "../fake-clock.js";
import { limitedProvider } from "./limited-provider.js";
import { withGlobals } from "./simulate.js";
import { VirtualClock } from "./virtual-clock.js";

export const LIMITS = { requests: 60, tokens: 40_000 };
export const rateLimit = { requestsPerMinute: LIMITS.requests, tokensPerMinute: LIMITS.tokens };

/** Most have a few hundred tokens, one in ten several thousand, and one in fifty up to 20,000. */
function makeDocument(random) {
  const draw = random();
  const input = Math.round((draw < 0.02 ? 20_000 : draw < 0.12 ? 5000 : 700) * (0.4 + 0.6 * random()));
  // Text has from 3.3 to 4.7 characters a token, and the estimate is the usual quarter of them.
  const length = Math.round(input * (3.3 + 1.4 * random()));
  const output = Math.round(50 + 150 * random());
  return { input, output, length, estimate: Math.ceil(length / 4) + 150 };
}

/** Each gives the function that gets one document answered. */
export const JOB_CLIENTS = {
  rateLimit: ({ clock, random, ask }) => {
    const llm = policy({ clock, random, rateLimit });
    return (document) => llm.run(() => ask(document), { tokens: document.estimate });
  },
  noOption: ({ clock, random, ask }) => {
    const llm = policy({ clock, random });
    return (document) => llm.run(() => ask(document));
  },
};

/**
 * All documents start at once, unless there are `workers`. The floor is the time that
 * the limit allows no client to beat: the first minute's share goes at once.
 */
export async function playJob(makeClient, { count = 500, workers = count, seed = 1, ...provider } = {}) {
  const clock = new VirtualClock();
  const random = seeded(seed);
  const documents = Array.from({ length: count }, () => makeDocument(random));
  const costOf = ({ input, output }) => input + output;
  const reply = limitedProvider(LIMITS, provider);
  const result = { answered: 0, requests: 0, refused: 0, tookMs: 0 };

  async function exchange(document) {
    await clock.sleep(20 + 60 * random());
    const { status, headers } = reply(costOf(document), clock.now());
    result.requests++;
    if (status !== 200) result.refused++;
    await clock.sleep(status === 200 ? 1000 + 20 * document.output : 50);
    const usage = { input_tokens: document.input, output_tokens: document.output };
    return { status, headers, body: status === 200 ? { usage } : {} };
  }
  async function ask(document) {
    const { status, headers, body } = await exchange(document);
    if (status !== 200) throw Object.assign(new Error(`HTTP ${status}`), { status, headers });
    return body;
  }

  async function play() {
    let end;
    const onEnd = (listener) => (end = listener);
    const client = makeClient({ clock, random: seeded(seed + 1), ask, onEnd });
    const left = documents.values();
    async function work() {
      for (const document of left)
        await client(document).then(
          () => result.answered++,
          () => {},
        );
      result.tookMs = clock.now();
    }
    void Promise.all(Array.from({ length: workers }, work)).then(() => end?.());
    await clock.runOut();
  }
  await (makeClient.needsGlobals ? withGlobals(clock, seeded(seed + 1), play) : play());

  const tokens = documents.reduce((sum, document) => sum + costOf(document), 0);
  const floorMs = 60_000 * (Math.max(count / LIMITS.requests, tokens / LIMITS.tokens) - 1);
  return { ...result, timesFloor: result.tookMs / floorMs };
}
