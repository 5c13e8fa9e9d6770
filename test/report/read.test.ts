import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { FolderTail, LogModel, outcomeOf, readLogFile } from "../../report/index.js";
import { scratch, writeFiles } from "../support/files.js";

const end = (runId) =>
  JSON.stringify({
    v: 1,
    type: "run",
    time: 5,
    policy: "é",
    runId,
    status: "success",
    attempts: 2,
    durationMs: 1,
  });

describe("reading logs", () => {
  it("gives the same runs with a BOM, CRLF, blank lines and no last newline, and counts other lines", async () => {
    const text = `\uFEFF${end("a")}\r\n\r\nnpm warn\r\n{"v":1,"type":"later"}\r\n${"x".repeat(70_000)}\r\n${end("b")}`;
    const { runs, losses } = await readLogFile(path.join(scratch({ "a.jsonl": text }), "a.jsonl"));
    assert.deepEqual(
      [runs.map(outcomeOf), runs[0].policy, losses.badLines, losses.longLines],
      [["recovered", "recovered"], "é", 1, 1],
    );
  });

  it("follows a late folder, a half-written line, a rename and a truncation, losing and doubling nothing", async () => {
    const folder = path.join(scratch(), "later", "logs");
    const model = new LogModel();
    const tail = new FolderTail(folder, {
      line: (text) => model.line(text),
      longLine: assert.fail,
      problem: assert.fail,
      changed() {},
    });
    const ids = () => tail.scan().then(() => model.runs.map(({ id }) => id).join(""));
    assert.equal(await ids(), "");
    writeFiles(folder, { "a.jsonl": `${end("a")}\n${end("b").slice(0, 20)}` });
    assert.equal(await ids(), "a");
    fs.appendFileSync(path.join(folder, "a.jsonl"), `${end("b").slice(20)}\n`);
    fs.renameSync(path.join(folder, "a.jsonl"), path.join(folder, "b.jsonl"));
    assert.equal(await ids(), "ab");
    writeFiles(folder, { "b.jsonl": `${end("c")}\n` });
    assert.deepEqual([await ids(), model.losses.badLines], ["abc", 0]);
  });
});
