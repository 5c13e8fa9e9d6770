// Each case runs the real runtime on a virtual clock, reads its log, follows the advice, and runs it again.
import assert from "node:assert/strict";
import { RecordReader, ReportBuilder, RunCollector } from "../../report/index.js";
import { simulate } from "../../runtime/adapters/testing.js";
import { policy, repair } from "../../runtime/index.js";
import { seeded } from "../support/fake-clock.js";
import { COUNTERS, limitedProvider } from "../support/traffic/limited-provider.js";
import { VirtualClock } from "../support/traffic/virtual-clock.js";

const httpError = (status, headers = {}) => Object.assign(new Error(`HTTP ${status}`), { status, headers });

/** `app` gets `{ llm, clock, random }`, and gives the function that makes run number `n`. */
async function reportOf(app, { runs = 200, gapMs = () => 500, options = {} } = {}) {
  const builder = new ReportBuilder();
  const reader = new RecordReader(new RunCollector((run) => builder.add(run)));
  const clock = new VirtualClock();
  const onEvent = (record) => reader.line(JSON.stringify(record));
  const llm = policy({ clock, random: seeded(1), onEvent, ...options });
  const call = app({ llm, clock, random: seeded(2) });
  for (let n = 0, at = 0; n < runs; at += gapMs(n++)) clock.setTimeout(() => call(n).catch(() => {}), at);
  await clock.runOut();
  const report = builder.report();
  assert.equal(report.runs, runs);
  return report;
}

const kindsOf = ({ advice }) => advice.map(({ kind }) => kind);

/** An app whose every `nth` run fails on its first model, whatever is tried. */
const failingEvery =
  (nth, status, options = {}) =>
  ({ llm, clock }) =>
  (n) =>
    llm.run(
      async () => {
        await clock.sleep(300);
        if (n % nth === nth - 1) throw httpError(status);
        return "answer";
      },
      { name: "triage", ...options },
    );
const spare = (call) => ({ fallbacks: [{ name: "spare", target: "other", call }] });
const working = spare(async () => "answer");
const failing = (status) => spare(() => Promise.reject(httpError(status)));

describe("advice", function () {
  this.timeout(120_000);

  describe("on a call with no fallback", () => {
    it("helps when it is followed", async () => {
      const before = await reportOf(failingEvery(10, 503));
      assert.deepEqual(
        before.advice.map(({ kind, calls, option, evidence }) => [kind, calls, option, evidence]),
        [
          [
            "no-fallback",
            ["triage"],
            "fallbacks",
            "20 of 200 runs failed with no other model to try (overloaded 20).",
          ],
        ],
      );
      const after = await reportOf(failingEvery(10, 503, working));
      assert.deepEqual([before.outcomes.failed, after.outcomes.failed, after.advice], [20, 0, []]);
    });

    it("has no edit for an embedding, which no other model can stand in for", async () => {
      const { advice } = await reportOf(failingEvery(10, 503, { models: ["text-embedding-3-small"] }));
      assert.deepEqual([advice[0].kind, advice[0].isManual], ["no-fallback", true]);
    });

    it("is not given for bad requests, for a call that degrades, for rare failures or for few runs", async () => {
      assert.deepEqual(kindsOf(await reportOf(failingEvery(10, 400))), []);
      assert.deepEqual(kindsOf(await reportOf(failingEvery(10, 503, { degrade: () => "sorry" }))), []);
      assert.deepEqual(kindsOf(await reportOf(failingEvery(150, 503), { runs: 900 })), []);
      assert.deepEqual(kindsOf(await reportOf(failingEvery(2, 503), { runs: 19 })), []);
    });
  });

  describe("on a fallback that has never worked", () => {
    for (const [status, remedy] of [
      [401, /Mend its key/],
      [404, /Correct its model's id/],
      [503, /another provider/],
    ]) {
      it(`names its ${status}, and helps when it is followed`, async () => {
        const before = await reportOf(failingEvery(10, 503, failing(status)));
        assert.deepEqual(kindsOf(before), ["dead-fallback"]);
        assert.match(before.advice[0].evidence, /^The fallback "spare" has never answered/);
        assert.match(before.advice[0].remedy, remedy);
        const after = await reportOf(failingEvery(10, 503, working));
        assert.deepEqual([before.outcomes.failed, after.outcomes.failed], [20, 0]);
      });
    }

    it("is not given if it has answered once, or if the request is at fault", async () => {
      let calls = 0;
      const once = spare(async () => (++calls === 7 ? "answer" : Promise.reject(httpError(503))));
      assert.deepEqual(kindsOf(await reportOf(failingEvery(10, 503, once))), []);
      assert.deepEqual(kindsOf(await reportOf(failingEvery(10, 400, failing(400)))), []);
    });

    it("is given in an outage too, when runs begin with the fallback", async () => {
      for (const status of [404, 400, 500]) {
        const isDown = (clock) => clock.now() > 20_000 && clock.now() < 200_000;
        const outage =
          ({ llm, clock }) =>
          () =>
            llm.run(async () => (isDown(clock) ? Promise.reject(httpError(503)) : "answer"), failing(status));
        assert.deepEqual(
          kindsOf(await reportOf(outage, { runs: 300, gapMs: () => 1000 })),
          ["dead-fallback"],
          `${status}`,
        );
      }
    });
  });

  describe("on a first model that has never worked", () => {
    it("is given although a fallback hides it, and helps when it is followed", async () => {
      const before = await reportOf(failingEvery(1, 404, working));
      assert.deepEqual(
        before.advice.map(({ kind, remedy }) => [kind, remedy]),
        [["dead-model", "Correct its model's id, or replace it."]],
      );
      const after = await reportOf(failingEvery(Infinity, 404, working));
      assert.deepEqual([before.outcomes.success, after.outcomes.success, after.advice], [0, 200, []]);
    });

    it("is not given for an outage", async () => {
      assert.deepEqual(kindsOf(await reportOf(failingEvery(1, 503, working))), []);
    });
  });

  describe("on hangs", () => {
    const hanging =
      (share, timeout) =>
      ({ llm, clock, random }) =>
      () =>
        llm.run(
          () =>
            random() < share
              ? new Promise(() => {})
              : clock.sleep(1000 + random() * 2000).then(() => "answer"),
          { timeout },
        );

    it("gives a limit near the slowest answer, which cuts the wait and loses no answer", async () => {
      const before = await reportOf(hanging(0.08, { attemptMs: 120_000 }));
      const [{ kind, option, value, remedy }, ...others] = before.advice;
      assert.deepEqual([kind, option, others], ["hangs", "timeout.attemptMs", []]);
      assert.ok(value > 3000 && value <= 4500, `${value}`);
      assert.match(remedy, new RegExp(`attemptMs: ${value} .* cut off no answer`));
      const after = await reportOf(hanging(0.08, { attemptMs: value }));
      assert.ok(before.p95Ms > 120_000 && after.p95Ms < 10_000, `${before.p95Ms} and ${after.p95Ms}`);
      assert.deepEqual([after.outcomes.failed, after.advice], [0, []]);
    });

    it("is a hedge beside a fallback, which cuts off none of its slow answers", async () => {
      const app =
        (hedgeAfterMs) =>
        ({ llm, clock }) =>
        (n) =>
          llm.run(() => (n % 150 === 149 ? new Promise(() => {}) : clock.sleep(500).then(() => "answer")), {
            timeout: { attemptMs: 120_000 },
            hedgeAfterMs,
            ...spare(() => clock.sleep(20_000).then(() => "answer")),
          });
      const before = await reportOf(app(), { runs: 600 });
      assert.deepEqual(
        before.advice.map(({ option, value }) => [option, value]),
        [["hedgeAfterMs", 1000]],
      );
      const after = await reportOf(app(1000), { runs: 600 });
      assert.deepEqual([after.outcomes.failed, after.outcomes.fallback, after.advice], [0, 4, []]);
      assert.deepEqual([before.timeLostMs, after.timeLostMs], [480_000, 4000]);
    });

    it("has no edit where they come in a spell, which a short limit would not outlast", async () => {
      const app =
        (attemptMs) =>
        ({ llm, clock }) =>
        () =>
          llm.run(
            () => (clock.now() > 30_000 && clock.now() < 50_000 ? new Promise(() => {}) : clock.sleep(500)),
            { timeout: { attemptMs } },
          );
      const before = await reportOf(app(120_000));
      const [{ value, isManual, remedy }] = before.advice;
      assert.deepEqual([before.outcomes.failed, isManual], [0, true]);
      assert.match(remedy, /come in spells/);
      assert.ok((await reportOf(app(value))).outcomes.failed > 0);
    });

    it("has no edit where another call is slower, and the log has no lines to say if they share one", async () => {
      const beside = (otherMs) => (world) => (n) =>
        n % 10
          ? hanging(0.08, { attemptMs: 120_000 })(world)()
          : world.llm.run(() => world.clock.sleep(otherMs), { name: "other" });
      const isManual = async (otherMs) => (await reportOf(beside(otherMs))).advice[0].isManual;
      assert.deepEqual([await isManual(20_000), await isManual(500)], [true, undefined]);
    });

    it("leaves room for the few requests that always take long", async () => {
      const app =
        (attemptMs) =>
        ({ llm, clock, random }) =>
        (n) =>
          llm.run(
            () =>
              random() < 0.03
                ? new Promise(() => {})
                : clock.sleep(n % 130 === 129 ? 30_000 : 1000).then(() => "answer"),
            { timeout: { attemptMs } },
          );
      const [{ value }] = (await reportOf(app(120_000), { runs: 600 })).advice;
      assert.deepEqual([value, (await reportOf(app(value), { runs: 600 })).outcomes.failed], [45_000, 0]);
    });

    it("is given where a gateway ends them with a 502", async () => {
      const report = await reportOf(
        ({ llm, clock, random }) =>
          () =>
            llm.run(async () => {
              const hangs = random() < 0.05;
              await clock.sleep(hangs ? 100_000 : 1000);
              return hangs ? Promise.reject(httpError(502)) : "answer";
            }),
      );
      assert.deepEqual(
        report.advice.map(({ kind, value }) => [kind, value]),
        [["hangs", 1500]],
      );
    });

    it("is not given for long streams whose reader leaves", async () => {
      const report = await reportOf(({ llm, clock }) => async (n) => {
        async function* words() {
          for (let count = 0; count < (n % 20 ? 3 : 100); count++) {
            await clock.sleep(400);
            yield { object: "chat.completion.chunk", choices: [{ index: 0, delta: { content: "word" } }] };
          }
          yield {
            object: "chat.completion.chunk",
            choices: [{ index: 0, delta: {}, finish_reason: "stop" }],
          };
        }
        const read = [];
        for await (const word of llm.stream(words)) if (read.push(word) > 80) break;
      });
      assert.deepEqual([report.outcomes.aborted, report.advice], [10, []]);
    });

    it("is not given on too few answers", async () => {
      assert.deepEqual(kindsOf(await reportOf(hanging(0.2, { attemptMs: 120_000 }), { runs: 40 })), []);
    });
  });

  describe("on bad format", () => {
    /** A model that gets one question in five wrong, until it is shown its mistake. */
    const careless =
      (adapt) =>
      ({ llm }) =>
      (n) =>
        llm.run(async ({ input }) => (n % 5 || input.includes("Sure!") ? "{}" : "Sure!"), {
          input: "Answer in JSON.",
          validate: (text) => JSON.parse(text),
          adapt,
        });

    it("helps when it is followed", async () => {
      const before = await reportOf(careless());
      assert.deepEqual(
        before.advice.map(({ kind, option }) => [kind, option]),
        [["bad-format", "adapt.format"]],
      );
      assert.match(before.advice[0].evidence, /^40 of 200 runs .* 40 of those never got a good one/);
      const after = await reportOf(careless({ format: repair() }));
      assert.deepEqual([before.outcomes.failed, after.outcomes.failed, after.advice], [40, 0, []]);
    });
  });

  describe("on 429s", () => {
    const limited =
      (limits, counts, tokensOf = () => 100) =>
      ({ llm, clock }) => {
        const reply = limitedProvider(limits, { counts });
        return (n) =>
          llm.run(
            async () => {
              const { status, headers } = reply(tokensOf(n), clock.now());
              await clock.sleep(200);
              if (status !== 200) throw httpError(status, { "retry-after": String(headers["retry-after"]) });
              return { usage: { prompt_tokens: tokensOf(n), completion_tokens: 0 } };
            },
            { target: "openai", tokens: tokensOf(n) },
          );
      };
    const shedding =
      (shareAt) =>
      ({ llm, clock, random }) =>
      () =>
        llm.run(
          async () => (random() < shareAt(clock.now()) ? Promise.reject(httpError(429)) : "answer"),
          working,
        );
    const rateAdvice = ({ advice }) => advice.filter(({ kind }) => kind === "rate-limit");

    async function assertHelps(app, traffic, unit, limit) {
      const before = await reportOf(app, traffic);
      const [{ option, value, for: selector, delayMs, isManual }] = rateAdvice(before);
      assert.deepEqual([option, selector, isManual], [`rateLimit.${unit}`, "openai", undefined]);
      assert.ok(Math.abs(value - limit) <= limit * 0.1, `${value}`);
      const after = await reportOf(app, {
        ...traffic,
        options: { rateLimit: [{ for: selector, [unit]: value }] },
      });
      assert.ok(after.p95Ms <= delayMs && after.p95Ms > delayMs / 2, `${after.p95Ms} of ${delayMs}`);
      const refused = [before, after].map(({ failures }) => failures.rate_limit ?? 0);
      assert.ok(refused[1] <= refused[0] / 10, `${refused}`);
      assert.deepEqual([after.outcomes.failed, after.advice], [0, []]);
    }

    for (const counts of Object.keys(COUNTERS)) {
      it(`measures a limit on requests that is counted by ${counts}, and helps when it is followed`, () =>
        assertHelps(
          limited({ requests: 60 }, counts),
          { runs: 800, gapMs: () => 600 },
          "requestsPerMinute",
          60,
        ));
    }

    describe("beside other calls", () => {
      const OPENAI = "http://127.0.0.1:1/v1";
      /** A job that is over its limit of 60, and a call with these options in every tenth run. */
      async function adviceWith(job, other) {
        const app = ({ llm, clock }) => {
          const reply = limitedProvider({ requests: 60 });
          const refusing = async () =>
            reply(1, clock.now()).status === 200 ? 1 : Promise.reject(httpError(429));
          return (n) =>
            n % 10
              ? llm.run(refusing, { name: "job", ...job })
              : llm.run(() => 1, { name: "chat", ...other });
        };
        const [advice] = rateAdvice(await reportOf(app, { runs: 800, gapMs: () => 600 }));
        return [advice.for?.replace(/#\w+/, "#"), advice.isManual ?? false];
      }
      const CASES = {
        "is for the model that was refused": [
          { target: [OPENAI, "large"] },
          { target: [OPENAI, "small"] },
          ["large", false],
        ],
        "is for one of `models`": [{ models: ["large"] }, { models: ["small"] }, ["large", false]],
        "is for the target, if another has the same model": [
          { target: [OPENAI, "large"] },
          { target: ["http://127.0.0.2:1/v1", "large"] },
          ["127.0.0.1:1 # large", false],
        ],
        "has no edit if only a key's hash would pick it": [{ target: [OPENAI] }, {}, [undefined, true]],
        "has no edit if no selector tells them apart": [{}, {}, [undefined, true]],
        "has no edit if its target's name may be another's vendor": [
          { target: "openai" },
          { target: [OPENAI, "small"] },
          [undefined, true],
        ],
        "has no edit if a call that was never refused would queue": [
          { target: "llm" },
          { target: "llm" },
          ["llm", true],
        ],
        "has no edit if its runs have run out of time": [
          { models: ["large"], timeout: { totalMs: 900 } },
          {},
          ["large", true],
        ],
      };
      for (const [title, [job, other, expected]] of Object.entries(CASES))
        it(title, async () => assert.deepEqual(await adviceWith(job, other), expected));
    });

    it("measures a limit on tokens, where the requests' sizes vary", () => {
      const tokensOf = (n) => (n < 200 ? 1000 : n < 600 ? 500 : 250);
      const traffic = { runs: 1400, gapMs: (n) => tokensOf(n) * 1.4 };
      return assertHelps(
        limited({ tokens: 30_000 }, "fixed minutes", tokensOf),
        traffic,
        "tokensPerMinute",
        30_000,
      );
    });

    it("measures a limit on tokens, where the number of requests is level too", async () => {
      const tokensOf = (n) => 200 + ((n * n * 7919) % 1601);
      const report = await reportOf(limited({ tokens: 60_000 }, "a bucket", tokensOf), {
        runs: 1500,
        gapMs: () => 750,
      });
      assert.deepEqual(
        rateAdvice(report).map(({ option }) => option),
        ["rateLimit.tokensPerMinute"],
      );
    });

    it("gives no number where random traffic meets random 429s, which a limit would only slow down", async () => {
      const random = seeded(5);
      const report = await reportOf(
        shedding(() => 0.15),
        { runs: 1500, gapMs: () => -1000 * Math.log(1 - random()) },
      );
      assert.deepEqual(
        rateAdvice(report).map(({ value }) => value),
        [undefined],
      );
    });

    it("gives no number from a log of under five minutes, and helps when the stated limit is set", async () => {
      const app = limited({ requests: 60 }, "a bucket");
      const burst = { runs: 150, gapMs: () => 10 };
      const before = await reportOf(app, burst);
      assert.deepEqual(
        rateAdvice(before).map(({ option, value }) => [option, value]),
        [["rateLimit", undefined]],
      );
      const after = await reportOf(app, { ...burst, options: { rateLimit: { requestsPerMinute: 60 } } });
      assert.deepEqual([after.failures, after.outcomes.success, after.advice], [{}, 150, []]);
    });

    it("is not given where 429s come at any pace, or all in one spell", async () => {
      const quickening = { runs: 1500, gapMs: (n) => 200_000 / (n + 100) + 50 };
      assert.deepEqual(
        rateAdvice(
          await reportOf(
            shedding(() => 0.3),
            quickening,
          ),
        ),
        [],
      );
      const spell = (now) => (now > 120_000 && now < 360_000 ? 1 : 0);
      assert.deepEqual(rateAdvice(await reportOf(shedding(spell), { runs: 1200 })), []);
    });
  });

  it("is not given on a healthy log, which has some failures of every kind", async () => {
    const report = await reportOf(
      ({ llm, clock, random }) =>
        () =>
          llm.run(
            async () => {
              const luck = random();
              await clock.sleep(400 + random() ** 4 * 6000);
              if (luck < 0.04) throw httpError(luck < 0.025 ? 429 : 503);
              return luck < 0.043 ? "Sure!" : "{}";
            },
            { validate: (text) => JSON.parse(text) },
          ),
      { runs: 3000 },
    );
    assert.deepEqual(Object.keys(report.failures), ["rate_limit", "overloaded", "format"]);
    assert.deepEqual(report.advice, []);
  });

  it("takes no simulated failure for evidence", async () => {
    for (const kind of ["rate_limit", "overloaded", "format"]) {
      const report = await reportOf(({ llm }) => async (n) => {
        if (n === 100) simulate(llm, { kind });
        return llm.run(async () => "answer");
      });
      assert.deepEqual([report.simulated, report.advice], [100, []], kind);
    }
  });
});
