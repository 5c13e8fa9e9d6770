import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { callKeyOf } from "../../report/index.js";
import { adviceInCode, hasEdit } from "../../extension/calls/advised.js";
import { Shown } from "../../extension/panel/shown.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";
import { cli } from "../support/cli.js";
import { advisedIn, callIndex, editsIn, modelOf, sourceOf, viewOf } from "../support/editor.js";
import { scratch, writeFiles } from "../support/files.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";

const HEAD = 'import { policy } from "llm-recourse";\nconst llm = policy();\n';
const HELPER = `${HEAD}export const ask = (name) => llm.run(call, { name });\nexport const own = () => llm.run(call, { name: "own" });\n`;
const AT = 1_800_000_000_000;
let count = 0;

/** The records of so many runs at a line of a file that had this text. `fieldsOf` gets each run's number. */
function runsAt(file, text, line, runs, fieldsOf) {
  const column = text.split("\n")[line - 1].indexOf("run(") + 1;
  const site = { file, line, column, script: scriptHashesOf(text)[0] };
  return Array.from({ length: runs }, (_, n) =>
    runRecords(`run-${++count}`, { at: AT + count * 1000, site, ...fieldsOf(n) }),
  ).flat();
}

const failing = (kind, httpStatus) => ({
  status: "failed",
  attempts: [failedAttempt(kind, httpStatus, { reason: "exhausted" })],
  end: { kind },
});

describe("advice on a line that serves several calls", () => {
  const hanging = (n) => ({
    name: "quick",
    attempts: [...(n % 20 ? [] : [failedAttempt("timeout", undefined, { durationMs: 600_000 })]), {}],
  });
  const slow = (name) => () => ({ name, attempts: [{ durationMs: 20_000 }] });
  async function offerBeside(siblingIn) {
    const folder = scratch({ "app.js": HELPER });
    const file = path.join(folder, "app.js");
    const { runs } = modelOf([...siblingIn(file), ...runsAt(file, HELPER, 3, 100, hanging)]);
    const { advised } = await advisedIn(folder, runs);
    return advised.flatMap(({ offers }) => offers.map(({ title }) => title)).join();
  }

  it("allows for each of them, however few its runs, and for no other", async () => {
    assert.deepEqual(
      [
        await offerBeside((file) => runsAt(file, HELPER, 3, 1, slow("slow"))),
        await offerBeside((file) => runsAt(file, `\n${HELPER}`, 4, 1, slow("slow"))),
        await offerBeside((file) => runsAt(file, HELPER, 4, 1, slow("own"))),
      ],
      ["Set timeout.attemptMs to 30000", "Set timeout.attemptMs to 30000", "Set timeout.attemptMs to 1000"],
    );
  });

  it("has no edit if a slower one ran before its file was renamed", async () => {
    const folder = scratch({ "old.js": HELPER });
    const [old, file, index] = [
      path.join(folder, "old.js"),
      path.join(folder, "app.js"),
      callIndex([folder]),
    ];
    const model = modelOf(runsAt(old, HELPER, 3, 1, slow("slow")));
    await index.update(model.runs);
    fs.renameSync(old, file);
    index.sources.rename(old, file);
    const { advised } = await advisedIn(
      folder,
      modelOf(runsAt(file, HELPER, 3, 100, hanging), model).runs,
      index,
    );
    assert.deepEqual(advised.map(hasEdit), [false]);
  });

  it("has no rate limit to give if the calls' policies are two of one name", async () => {
    const limit = { kind: "rate-limit", option: "rateLimit.requestsPerMinute", value: 60, for: "large" };
    const folder = scratch({ "a.js": HELPER, "b.js": HELPER });
    async function hasEdits(...files) {
      const { runs } = modelOf(
        files.flatMap((file, n) =>
          runsAt(path.join(folder, file), HELPER, 3, 1, () => ({ name: `call ${n}` })),
        ),
      );
      const index = callIndex([folder]);
      await index.update(runs);
      const advice = { ...limit, calls: runs.map(callKeyOf) };
      return (await adviceInCode([advice], runs, index, editsIn(folder))).map(hasEdit);
    }
    assert.deepEqual(
      [await hasEdits("a.js", "a.js"), await hasEdits("a.js", "b.js")],
      [
        [true, true],
        [false, false],
      ],
    );
  });

  it("is on no call if two have stood on its line", async () => {
    const [one, other] = ["a", "b"].map((call) => `function ${call}() { llm.run(${call}); }\n`);
    const folder = scratch();
    const [file, index, model] = [path.join(folder, "app.js"), callIndex([folder]), modelOf([])];
    const placesAfter = async (text, fieldsOf) => {
      writeFiles(folder, { "app.js": text });
      modelOf(runsAt(file, text, 3, 20, fieldsOf), model);
      const { advice, advised } = await advisedIn(folder, model.runs, index);
      return [advice.length, advised.length];
    };
    assert.deepEqual(await placesAfter(HEAD + one + other, () => failing("overloaded", 503)), [1, 1]);
    assert.deepEqual(await placesAfter(HEAD + other + one, () => ({})), [1, 0]);
  });
});

describe("the panel and the report", () => {
  const NAMED = `${HEAD}export const ask = () => llm.run(() => call(), { name: "ask" });\n`;
  const UNNAMED = `${HEAD}export const ask = () => llm.run(() => call());\n`;

  it("have the same calls and advice for one name in two files, and for a call that has moved", async () => {
    const folder = scratch({ "a.js": NAMED, "b.js": NAMED, "c.js": UNNAMED });
    const at = (name) => path.join(folder, name);
    const index = callIndex([folder]);
    const records = [
      ...runsAt(at("a.js"), NAMED, 3, 30, () => ({ name: "ask", ...failing("not_found", 404) })),
      ...runsAt(at("b.js"), NAMED, 3, 25, () => ({ name: "ask", status: "degraded", attempts: [] })),
      ...runsAt(at("c.js"), UNNAMED, 3, 22, () => failing("overloaded", 503)),
    ];
    await index.update(modelOf(records).runs);
    records.push(...runsAt(at("c.js"), `\n${UNNAMED}`, 4, 5, () => ({})));
    writeFiles(folder, { "c.js": `\n${UNNAMED}`, "log.jsonl": toLines(records) });

    const report = JSON.parse(cli(folder, ["report", "log.jsonl", "--format=json"]).stdout);
    const kindsOn = (call) =>
      report.advice.filter(({ calls }) => calls.includes(call)).map(({ kind }) => kind);
    const model = modelOf(records);
    const { advice, advised } = await advisedIn(folder, model.runs, index);
    const { calls } = new Shown().content(
      { ...sourceOf(model, index, advice), advised },
      viewOf({ tab: "calls" }),
    );
    const expected = [
      [30, ["dead-model", "no-fallback"]],
      [25, []],
      [22, ["no-fallback"]],
      [5, []],
    ];
    assert.deepEqual(
      report.calls.map(({ call, runs }) => [runs, kindsOn(call)]),
      expected,
    );
    assert.deepEqual(
      calls.map(({ summary, advice }) => [summary.runs, advice.map(({ kind }) => kind)]),
      expected,
    );

    assert.match(
      cli(folder, ["report", "log.jsonl"]).stdout,
      /^ask \(a\.js\) .*\nask \(b\.js\) .*\nc\.js:3 .*\nc\.js:4 /m,
    );
    assert.deepEqual(calls.map(({ call, note }) => [call.path, call.line, note]).slice(2), [
      ["c.js", 4, "when on line 3"],
      ["c.js", 4, undefined],
    ]);
    assert.deepEqual(
      calls[0].advice.map(({ editId }) => editId !== undefined),
      [false, true],
    );
    assert.deepEqual(advised.map(hasEdit), [false, true, true]);
  });

  it("count the time of a run whose only attempt timed out", () => {
    const attempts = [
      failedAttempt("timeout", undefined, { durationMs: 30_000, delayMs: 0, reason: "deadline" }),
    ];
    const records = runRecords("hung", { status: "failed", attempts });
    const { stdout } = cli(scratch({ "log.jsonl": toLines(records) }), ["report", ".", "--format=json"]);
    const { summary } = new Shown().content(sourceOf(modelOf(records), callIndex([])), viewOf());
    assert.deepEqual([JSON.parse(stdout).timeLostMs, summary.timeLostMs], [30_000, 30_000]);
  });
});
