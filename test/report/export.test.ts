import assert from "node:assert/strict";
import { LogModel, toCsv, toJsonLines } from "../../report/index.js";
import { simulate } from "../../runtime/adapters/testing.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";
import { onFakeClock } from "../support/policies.js";

function modelOf(text) {
  const model = new LogModel();
  for (const line of text.split("\n")) model.line(line);
  return model;
}

describe("exports", () => {
  const site = { file: "/app/a.js", line: 3, column: 1 };
  const model = modelOf(
    toLines([
      ...runRecords("a", {
        site: { ...site, script: "0123456789ab" },
        process: { host: "box", pid: 7, startedAt: 4 },
        target: "large",
        name: "chat",
        tags: { plan: "pro" },
        prompt: "secret",
        attempts: [
          failedAttempt("rate_limit", 429),
          { requestId: "@SUM(1)", target: "spare", model: "gpt-4o" },
        ],
      }),
      ...runRecords("b", {
        policy: '=HYPERLINK("x"),\n+1',
        status: "failed",
        attempts: [],
        end: { kind: "overloaded" },
      }),
      runRecords("c")[0],
      { v: 1, type: "breaker", time: 5, policy: "p", target: "t", tier: "primary", state: "open" },
    ]),
  );

  it("JSONL opens as the same runs and breakers, without fields that were not understood", () => {
    const text = toJsonLines(model.runs, model.breakers.values());
    const copy = modelOf(text);
    const { name, tags, attempts } = copy.run("a");
    assert.deepEqual([name, tags, attempts[1].target], ["chat", { plan: "pro" }, "spare"]);
    assert.deepEqual(
      [copy.runs, copy.breakers, copy.losses.badLines, text.includes("secret")],
      [model.runs, model.breakers, 0, false],
    );
  });

  it("CSV has a row for each attempt, and no formula", () => {
    assert.deepEqual(toCsv(model.runs).split("\r\n").slice(1), [
      "2027-01-15T08:00:00.000Z,a,support,/app/a.js:3,recovered,1190,1,large,failed,rate_limit,429,90,700,backoff,retry,,,,,,chat,large",
      "2027-01-15T08:00:00.790Z,a,support,/app/a.js:3,recovered,1190,2,large,success,,,400,0,,ok,,,'@SUM(1),,gpt-4o,chat,spare",
      `2027-01-15T08:00:00.000Z,b,"'=HYPERLINK(""x""),\n+1",,failed,0,,,,overloaded,,,,,,,,,,,,`,
      "2027-01-15T08:00:00.000Z,c,support,,in flight,,,,,,,,,,,,,,,,,",
      "",
    ]);
  });

  it("CSV marks a run that fell back for a simulated breaker, and not one from before", async () => {
    const { llm, records } = onFakeClock({ maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 9000 } });
    const ask = () => llm.run(() => "answer", { models: ["large", "small"] });
    await ask();
    simulate(llm, { kind: "server", times: 1 });
    await ask();
    await ask();
    const [head, ...rows] = toCsv(modelOf(toLines(records)).runs)
      .trim()
      .split("\r\n")
      .map((row) => row.split(","));
    assert.deepEqual(
      rows.map((row) => ["outcome", "tier", "simulated"].map((name) => row[head.indexOf(name)]).join()),
      ["success,large,", "fallback,large,1", "fallback,small,1", "fallback,small,1"],
    );
  });
});
