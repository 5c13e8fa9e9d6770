import assert from "node:assert/strict";
import path from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import pino from "pino";
import { FolderTail, LogModel, readLogFile, readWholeLog } from "../../report/index.js";
import { scratch } from "../support/files.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";

const RECORDS = [
  ...runRecords("a", { name: "résumé {1}", attempts: [failedAttempt("rate_limit", 429), {}] }),
  ...runRecords("b", {
    status: "failed",
    attempts: [failedAttempt("auth", 401, { reason: "not_retryable" })],
  }),
];
const iso = (ms) => new Date(ms).toISOString();
const each = (wrap) => RECORDS.map((record) => `${wrap(JSON.stringify(record), record)}\n`).join("");
const inDocker = (line) => JSON.stringify({ log: `${line}\n`, stream: "stdout", time: iso(0) });

function throughPino(log, options = {}) {
  let text = "";
  const logger = pino(options, { write: (line) => (text += line) });
  for (const record of RECORDS) log(logger, record);
  return text;
}

const FORMS = {
  "kubectl's timestamps": each((line) => `2027-01-15T08:00:00.123456789Z ${line}`),
  "kubectl's pod names": each((line) => `[pod/web-5d/app] ${line}`),
  "docker compose's names and colours": each((line) => `\u001b[36mweb-1  | \u001b[0m${line}\u001b[0m`),
  "labels in braces in front": each((line) => `{"app":"web"} {pod="a"} ${line}`),
  "Docker's envelope": each(inDocker),
  "a key of pino's line": throughPino((logger, llm) => logger.info({ llm }, "attempt")),
  "pino's own line": throughPino((logger, record) => logger.info(record)),
  "pino's message": throughPino((logger, record) => logger.info(`llm ${JSON.stringify(record)}`)),
  "a logger's line that has a v and a type": each((_, llm) => JSON.stringify({ v: 1, type: "app", llm })),
  "a logger's key, in Docker's envelope": each((_, llm) => inDocker(JSON.stringify({ level: 30, llm }))),
  "ISO times": each((_, record) => JSON.stringify({ ...record, time: iso(record.time) })),
  "sorted keys and spaces": each((_, record) =>
    JSON.stringify(record, Object.keys(record).sort(), 1).replaceAll("\n", ""),
  ),
  "a JSON array": JSON.stringify(RECORDS),
  "an indented array with a BOM and CRLF": `\uFEFF\r\n${JSON.stringify(RECORDS, null, 2).replaceAll("\n", "\r\n")}\r\n`,
  "an array of envelopes": JSON.stringify(RECORDS.map((jsonPayload) => ({ severity: "INFO", jsonPayload }))),
  "an array on each line": each((line) => `[${line}]`),
  "a logger's fields behind": each((line) => `info: ${line} {"timestamp":"${iso(0)}"}`),
  "the events of CloudWatch": JSON.stringify(
    { events: RECORDS.map((record) => ({ message: JSON.stringify(record) })), nextToken: "x" },
    null,
    4,
  ),
  "CR alone": toLines(RECORDS).replaceAll("\n", "\r"),
  gzip: gzipSync(toLines(RECORDS)),
  "a gzipped array": gzipSync(JSON.stringify(RECORDS)),
  "two gzip files joined": Buffer.concat(
    [RECORDS.slice(0, 2), RECORDS.slice(2)].map((part) => gzipSync(toLines(part))),
  ),
  "the newest record first": toLines(RECORDS.toReversed()),
};

const open = (content) => readLogFile(path.join(scratch({ "app.log": content }), "app.log"));
const byId = ({ runs }) => Object.fromEntries(runs.map((run) => [run.id, run]));

describe("a log as production gives it", () => {
  for (const [form, content] of Object.entries(FORMS)) {
    it(`gives the same runs with ${form}`, async () => {
      const model = await open(content);
      assert.deepEqual(byId(model), byId(await open(toLines(RECORDS))));
      assert.deepEqual([model.runs.length, model.losses.badLines, model.brokeOff], [2, 0, undefined]);
    });
  }

  it("gives the same runs when it arrives a few bytes at a time", async () => {
    for (const [form, content] of Object.entries(FORMS)) {
      const bytes = Buffer.from(content);
      const chunks = Array.from({ length: Math.ceil(bytes.length / 3) }, (_, n) =>
        bytes.subarray(n * 3, n * 3 + 3),
      );
      const model = new LogModel();
      await readWholeLog(Readable.from(chunks), model.reader);
      assert.deepEqual(byId(model), byId(await open(toLines(RECORDS))), form);
    }
  });

  it("is understood in the live folder too", async () => {
    const model = new LogModel();
    const sink = {
      line: (text) => model.line(text),
      longLine: assert.fail,
      problem: assert.fail,
      changed() {},
    };
    await new FolderTail(scratch({ "a.jsonl": FORMS["Docker's envelope"] }), sink).scan();
    assert.equal(model.runs.length, 2);
  });

  it("counts the application's other lines, and takes none of them for a record", async () => {
    const others = ['GET /v1 "v" 200', '{"level":30,"v":1,"msg":"started"}', '{"v":1,"type":"run"', "[1,2]"];
    const model = await open(`${others.join("\n")}\n${toLines(RECORDS)}`);
    assert.deepEqual([model.runs.length, model.losses.badLines], [2, 4]);
  });

  it("reads lines after a first line that is an array of the application's", async () => {
    for (const first of ["[]", "[ { id: 1 } ]", '["a"]', "[\n  { id: 1 }\n]"])
      assert.equal((await open(`${first}\n${toLines(RECORDS)}`)).runs.length, 2, first);
  });

  const many = Array.from({ length: 400 }, (_, id) => runRecords(`run-${id}`)).flat();
  const CUT = {
    "an array": [JSON.stringify(many).slice(0, -2000), /array is cut short/],
    "an array that lacks its last bracket": [JSON.stringify(many).slice(0, -1), /array is cut short/],
    "a gzip file": [gzipSync(toLines(many)).subarray(0, -100), /unexpected end/],
  };
  for (const [form, [content, cause]] of Object.entries(CUT)) {
    it(`keeps what came before the cut in ${form}, and names the cause`, async () => {
      const model = await open(content);
      assert.match(model.brokeOff, cause);
      assert.ok(model.runs.length > 300, `${model.runs.length} runs`);
    });
  }

  it("reads an array that is far larger than an item may be", async () => {
    const records = Array.from({ length: 6000 }, (_, id) => runRecords(`run-${id}`)).flat();
    const model = await open(JSON.stringify(records));
    assert.deepEqual([model.runs.length, model.brokeOff], [6000, undefined]);
  });

  it("takes the times of a test's clock for milliseconds", async () => {
    const { runs } = await open(toLines(runRecords("a", { at: 5000 })));
    assert.deepEqual([runs[0].startedAt, runs[0].end.time], [5000, 5400]);
  });

  it("says what was expected of a file with no record", async () => {
    for (const content of ["", "npm warn\n", "[]", Buffer.from(toLines(RECORDS), "utf16le")])
      await assert.rejects(
        open(content),
        /app\.log holds no record\. Expected UTF-8 text with one JSON record a line/,
      );
  });
});
