// A job of 500 documents under 60 requests and 40,000 tokens a minute, in simulated time.
import Bottleneck from "bottleneck";
import PQueue from "p-queue";
import pRetry from "p-retry";
import { JOB_CLIENTS, LIMITS, playJob } from "../support/traffic/job.js";
import { COUNTERS } from "../support/traffic/limited-provider.js";
import { check } from "./report.js";

const SEEDS = [1, 2, 3, 4, 5];
const withGlobals = (makeClient) => Object.assign(makeClient, { needsGlobals: true });

const PEERS = {
  // One limiter counts one thing, so the tokens are its weights and the requests its gap.
  "Bottleneck and p-retry": withGlobals(({ ask, clock, onEnd }) => {
    const limiter = new Bottleneck({ minTime: 60_000 / LIMITS.requests, reservoir: LIMITS.tokens });
    let refill;
    const refillLater = () =>
      (refill = clock.setTimeout(
        () => (limiter.updateSettings({ reservoir: LIMITS.tokens }), refillLater()),
        60_000,
      ));
    refillLater();
    onEnd(() => clock.clearTimeout(refill));
    return (document) =>
      pRetry(() => limiter.schedule({ weight: document.estimate }, () => ask(document)), { retries: 4 });
  }),
  // It has no weights, so it can only be told the requests.
  "p-queue and p-retry": withGlobals(({ ask }) => {
    const queue = new PQueue({
      concurrency: 8,
      intervalCap: LIMITS.requests,
      interval: 60_000,
      strict: true,
    });
    return (document) => queue.add(() => pRetry(() => ask(document), { retries: 4 }));
  }),
};

async function worstOf(makeClient, job) {
  const results = [];
  for (const seed of SEEDS) results.push(await playJob(makeClient, { ...job, seed }));
  const most = (measure) => Math.max(...results.map(measure));
  return {
    lost: most(({ answered }) => 500 - answered),
    "429s": most(({ refused }) => refused),
    "times the floor": Number(most(({ timesFloor }) => timesFloor).toFixed(2)),
  };
}

console.log(`The worst of ${SEEDS.length} seeds.`);
for (const counts of Object.keys(COUNTERS)) {
  const rows = { rateLimit: await worstOf(JOB_CLIENTS.rateLimit, { counts }) };
  for (const [name, peer] of Object.entries(PEERS)) rows[name] = await worstOf(peer, { counts });
  rows["no option"] = await worstOf(JOB_CLIENTS.noOption, { counts });
  console.log(`\nThe provider counts with ${counts}:`);
  console.table(rows);
  const { lost, "429s": refused, "times the floor": timesFloor } = rows.rateLimit;
  check("with rateLimit, all succeed", !lost);
  check("with rateLimit, at most five 429s, within 1.15 times the floor", refused <= 5 && timesFloor <= 1.15);
  check("with no option, all succeed", !rows["no option"].lost);
}
