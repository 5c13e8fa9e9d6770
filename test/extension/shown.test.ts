import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { LogStore } from "../../extension/log/store.js";
import { Shown } from "../../extension/panel/shown.js";
import { LogModel, outcomeOf } from "../../report/index.js";
import { callIndex, modelOf, sourceOf, viewOf } from "../support/editor.js";
import { scratch } from "../support/files.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";
import { httpError, onFakeClock, scripted } from "../support/policies.js";
import { until } from "../support/until.js";

const AT = Date.UTC(2020, 2, 4, 9, 5, 31);
const breaker = (tier, more) => ({
  v: 1,
  type: "breaker",
  time: AT,
  policy: "support",
  target: "default",
  tier,
  state: "open",
  ...more,
});
const RECORDS = [
  ...runRecords("a", { at: AT, name: "chat", tags: { plan: "pro" }, attempts: [{ model: "gpt-4o-2024" }] }),
  ...runRecords("b", {
    at: AT + 86_400_000,
    site: { file: "/srv/jobs/invoice.js", line: 31, column: 1 },
    status: "failed",
    attempts: [failedAttempt("network", undefined, { tier: "large", requestModel: "claude-x" })],
    end: { kind: "network" },
  }),
  breaker("large"),
  breaker("other"),
];
const idsOf = (runs) => runs.map(({ id }) => id).join("");

function panelOn(model) {
  const [shown, index] = [new Shown(), callIndex([])];
  return {
    overview: (view) => shown.overview(sourceOf(model, index), viewOf(view)),
    clear(view) {
      const cleared = shown.clear(sourceOf(model, index), viewOf(view));
      model.clear(cleared);
      return cleared;
    },
  };
}

describe("what the panel shows", () => {
  it("is found by any of its words", () => {
    const { overview } = panelOn(modelOf(RECORDS));
    const MATCHES = {
      "gpt-4o-2024": "a",
      "claude-x": "b",
      "Network Error": "b",
      "plan pro": "a",
      "jobs/invoice.js:31?": "b",
      "Mar 4, 09:05": "a",
      "live answer": "a",
      support: "ab",
      "✓success 1 400 ms ok": "a",
      "✕failed": "b",
      nothing: "",
    };
    const found = Object.keys(MATCHES).map((text) => idsOf(overview({ filter: { text } }).runs));
    assert.deepEqual(found, Object.values(MATCHES));
  });

  it("has the figures, calls and breakers of the runs that match", () => {
    const { summary, calls, breakers } = panelOn(modelOf(RECORDS)).overview({
      tab: "calls",
      filter: { outcome: "failed" },
    });
    assert.deepEqual(
      [summary.runs, calls.map(({ call }) => call.path), breakers.map(({ tier }) => tier)],
      [1, ["jobs/invoice.js"], ["large"]],
    );
  });

  it("stands still while paused, even in a run that was in flight", () => {
    const [start, ...rest] = runRecords("c", { at: AT + 1 });
    const model = modelOf([...RECORDS, start]);
    const { overview } = panelOn(model);
    overview();
    modelOf([...rest, ...runRecords("d"), breaker("late")], model);
    const { runs, breakers } = overview({ isPaused: true, tab: "calls" });
    assert.deepEqual(
      [runs.map(outcomeOf), runs[1].attempts, breakers.length],
      [["success", "in flight", "failed"], [], 2],
    );
    assert.equal(idsOf(overview().runs), "acbd");
  });

  it("is all that Clear removes, also when the log is read again", () => {
    const model = modelOf(RECORDS);
    const { overview, clear } = panelOn(model);
    const cleared = clear({ filter: { outcome: "failed" } });
    const again = new LogModel();
    again.clear(cleared);
    assert.deepEqual([idsOf(overview().runs), idsOf(modelOf(RECORDS, again).runs)], ["a", "a"]);

    modelOf(runRecords("later", { at: Date.now() + 60_000 }), model);
    clear({ isPaused: true });
    assert.deepEqual([idsOf(overview({ isPaused: true }).runs), idsOf(overview().runs)], ["", "later"]);
  });

  it("loses a run whole if that is cleared in flight", () => {
    const records = runRecords("a", {
      at: Date.now() - 100,
      attempts: [failedAttempt("overloaded", 503), {}],
    });
    const model = modelOf(records.slice(0, 2));
    const again = new LogModel();
    again.clear(panelOn(model).clear());
    assert.deepEqual([modelOf(records.slice(2), model).runs, modelOf(records, again).runs], [[], []]);
  });
});

describe("the state of a process", () => {
  let store;
  afterEach(() => store.dispose());

  function follow(records) {
    const folder = scratch({ "a.jsonl": toLines(records) });
    store = new LogStore(folder, { before: 0, runIds: [] });
    return folder;
  }
  const state = () => `${store.live.runs.map(outcomeOf)} / ${store.liveBreakers.map(({ state }) => state)}`;
  const left = (process, time = Date.now()) => [
    runRecords("a", { at: time, process })[0],
    breaker("large", { time, process }),
  ];

  it("ends with it", async () => {
    const child = spawn(process.execPath, ["-e", "process.stdin.resume()"]);
    const own = { host: os.hostname(), pid: process.pid, startedAt: Date.now() };
    follow([
      ...left({ ...own, pid: child.pid }),
      breaker("large", { time: Date.now() + 1, process: own, state: "closed" }),
    ]);
    try {
      await until("the run", () => state() === "in flight / open");
    } finally {
      child.kill();
      await once(child, "exit");
    }
    await until("its end", () => state() === "unfinished / closed");
  });

  it("has a breaker for each of two policies with one name", async () => {
    const options = { maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 9000 } };
    const [first, second] = [onFakeClock(options), onFakeClock(options)];
    for (const { llm } of [first, second]) await llm.track(scripted(httpError(503)));
    await second.clock.advance(9000);
    await second.llm.run(() => "answer");
    const own = { host: os.hostname(), pid: process.pid, startedAt: Date.now() };
    const records = [...first.records, ...second.records].filter(({ type }) => type === "breaker");
    follow(records.map((record) => ({ ...record, process: own })));
    await until("the log", () => store.liveBreakers.length);
    assert.equal(state(), " / closed,open");
  });

  it("is not cleared with its runs", async () => {
    follow([...left(undefined), breaker("other", { time: Date.now(), state: "closed" })]);
    await until("the run", () => state() === "in flight / closed,open");
    store.clear({ before: Date.now() + 1, runIds: [] });
    assert.equal(state(), " / open");
  });

  it("goes by its silence where the process cannot be looked at", async () => {
    const elsewhere = { host: "a container", pid: 2 ** 22 + 1, startedAt: 1 };
    follow(left(elsewhere));
    await until("a recent run", () => state() === "in flight / open");
    store.dispose();
    follow(left(undefined, Date.now() - 3_600_000));
    await until("an old run", () => state() === "unfinished / ");
  });

  it("has ended in a file, and clearing the file leaves the live log", async () => {
    const folder = follow(left(undefined));
    await until("the run", () => state() === "in flight / open");
    fs.copyFileSync(path.join(folder, "a.jsonl"), path.join(folder, "copy.log"));
    await store.open(path.join(folder, "copy.log"));
    assert.deepEqual(store.shown.runs.map(outcomeOf), ["unfinished"]);
    store.clear({ before: Date.now() + 1, runIds: [] });
    assert.deepEqual([store.shown.runs, state(), store.cleared.before], [[], "in flight / open", 0]);
  });
});
