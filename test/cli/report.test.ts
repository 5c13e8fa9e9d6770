import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { CHROMIUM, openBrowser } from "../support/browser.js";
import { cli } from "../support/cli.js";
import { ROOT, scratch } from "../support/files.js";
import { failedAttempt, runRecords, toLines } from "../support/logs.js";

const site = (line) => ({ file: "/srv/app/jobs.ts", line, column: 3 });
const lastFailure = (kind, status, more) =>
  failedAttempt(kind, status, { reason: "exhausted", delayMs: 0, ...more });
const RECORDS = [
  ...Array.from({ length: 18 }, (_, n) =>
    runRecords(`ok-${n}`, {
      name: "chat",
      site: site(n + 1),
      attempts: [{ durationMs: 10 * (n + 1), outputTokens: 7 }],
    }),
  ),
  runRecords("recovered", {
    name: "chat",
    site: site(20),
    attempts: [failedAttempt("format", 200, { inputTokens: 30, outputTokens: 12 }), { inputTokens: 50 }],
  }),
  runRecords("flawed", {
    name: "chat",
    site: site(20),
    attempts: [{ kind: "incomplete_output", durationMs: 5000 }],
  }),
  runRecords("aborted", {
    name: "chat",
    site: site(20),
    status: "aborted",
    attempts: [{ status: "aborted", reason: "aborted", durationMs: 90_000, outputTokens: 9 }],
  }),
  runRecords("failed", {
    site: site(40),
    status: "failed",
    attempts: [failedAttempt("rate_limit", 429), lastFailure("overloaded", 503)],
  }),
  runRecords("fallback", {
    site: site(40),
    status: "fallback",
    attempts: [lastFailure("overloaded", 503), { tier: "small" }],
  }),
  runRecords("cached", { target: "openai", status: "cached", attempts: [] }),
  runRecords("degraded", { target: "openai", status: "degraded", attempts: [] }),
  runRecords("killed", { name: "chat", site: site(20) }).slice(0, 1),
].flat();

const report = (files, args, options) => cli(scratch(files), ["report", ...args], options);
const json = (files, args = ["."], options = {}) =>
  JSON.parse(report(files, [...args, "--format=json"], options).stdout);

describe("llm-recourse report", () => {
  it("gives the figures of each call, by name or else by line, the worst first", () => {
    const { runs, attempts, badLines, unfinished, outcomes, calls, advice } = json({
      "a.jsonl": `starting\n${toLines(RECORDS)}`,
    });
    assert.deepEqual([runs, attempts, badLines, unfinished, advice], [25, 26, 1, 1, []]);
    assert.deepEqual(outcomes, {
      success: 19,
      recovered: 1,
      fallback: 1,
      cached: 1,
      degraded: 1,
      failed: 1,
      aborted: 1,
    });
    assert.deepEqual(
      calls.map((call) => [
        call.call,
        call.runs,
        call.p50Ms,
        call.p95Ms,
        call.timeLostMs,
        call.tokensLost,
        call.failures,
        call.flaws,
      ]),
      [
        ["policy support, openai", 2, 0, 0, 0, 0, {}, {}],
        ["/srv/app/jobs.ts:40", 2, 490, 880, 970, 0, { overloaded: 2, rate_limit: 1 }, {}],
        ["chat", 21, 100, 1190, 790, 42, { format: 1 }, { incomplete_output: 1 }],
      ],
    );
  });

  it("prints them as a table", () => {
    const { status, stdout, stderr } = report({ "a.jsonl": toLines(RECORDS) }, ["a.jsonl"]);
    assert.deepEqual([status, stderr], [0, ""]);
    assert.match(
      stdout,
      /^25 runs and 26 attempts, from 2027-01-15 08:00:00 .* 1 more run has no end in the log/,
    );
    assert.match(stdout, /^chat +21 +19 +1 +0 +0 +0 +0 +1 +1 +100 ms +1\.2 s +790 ms +42$/m);
    assert.match(stdout, /jobs\.ts:40 +overloaded 2, rate limit 1$/m);
    assert.match(stdout, /Flawed answers that were returned\n +chat +cut short 1/);
  });

  it("gives the same figures from folders, gzip and standard input, and counts a repeated record once", () => {
    const figures = ({ runs, attempts, outcomes, calls }) => ({
      runs,
      attempts,
      outcomes,
      calls: calls.map((call) => ({ ...call, site: 0 })),
    });
    const expected = figures(json({ "a.jsonl": toLines(RECORDS) }));
    const ofType = (isAttempt) => toLines(RECORDS.filter(({ type }) => (type === "attempt") === isAttempt));
    const split = {
      "logs/a.log": ofType(false),
      "logs/old/a.log.1.gz": gzipSync(ofType(true)),
      "logs/notes.md": "x",
    };
    assert.deepEqual(figures(json(split, ["logs"])), expected);
    assert.deepEqual(figures(json({}, ["-"], { input: gzipSync(toLines(RECORDS.toReversed())) })), expected);
    assert.deepEqual(figures(json({ "a.jsonl": toLines(RECORDS), "b.json": RECORDS })), expected);
  });

  it("counts every run and attempt past the limits on calls and on runs that are open at once", function () {
    this.timeout(120_000);
    const runs = Array.from({ length: 60_000 }, (_, n) => runRecords(`r${n}`, { name: `call ${n % 1500}` }));
    const long = runRecords("long", { attempts: [...Array(299).fill(failedAttempt("server", 500)), {}] });
    const found = json({
      "a.jsonl": toLines([...runs.map((run) => run[1]), ...long, ...runs.map((run) => run[2])]),
    });
    assert.deepEqual([found.runs, found.attempts, found.calls.length], [60_001, 60_300, 1001]);
    assert.equal(
      found.calls.reduce((sum, call) => sum + call.runs, 0),
      60_001,
    );
  });

  it("exits with 2 and the cause when there is nothing to report on", () => {
    for (const [files, args, cause] of [
      [
        { "a.log": "listening on 3000\n" },
        ["a.log"],
        /^a\.log holds no record\. Expected UTF-8 text with one JSON/,
      ],
      [{}, ["-"], /^Standard input holds no record/],
      [{}, ["a.log"], /^a\.log does not exist/],
      [{ "a.md": "" }, ["."], /holds no log/],
      [{ "a.log": '{"v":2,"type":"run"}' }, ["."], /newer format/],
      [{}, [], /missing required argument/],
      [{}, ["-", "--format=sarif"], /Allowed choices are text, json, html/],
    ]) {
      const { status, stdout, stderr } = report(files, args, { input: "" });
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, cause);
    }
  });

  it("names a file that is empty or broken, and reports on the rest", () => {
    const { runs, notices } = json({
      "a.jsonl": toLines(RECORDS),
      "b.log": "",
      "c.gz": gzipSync("x").subarray(0, 5),
    });
    assert.deepEqual(
      [runs, notices],
      [25, ["b.log holds no record.", "c.gz could not be read: unexpected end of file."]],
    );
  });

  it("passes over a JSON array whose one item is larger than its memory", () => {
    const rows = `[{"rows":[${Array(1e6).fill('{"a":1,"b":"xyz"}')}]}]`;
    const env = { NODE_OPTIONS: "--max-old-space-size=48" };
    const { runs, notices } = json({ "a.jsonl": toLines(RECORDS), "rows.json": rows }, ["."], { env });
    assert.deepEqual(
      [runs, notices],
      [25, ["rows.json could not be read: an item of its JSON array is larger than 1 MiB."]],
    );
  });

  it("gives the same figures when a logger has put its own time on the records, in seconds", () => {
    const at = 1_800_000_000_650;
    const records = runRecords("a", { at, attempts: [failedAttempt("rate_limit", 429), {}] });
    for (const inSeconds of [(ms) => Math.floor(ms / 1000), (ms) => ms / 1000]) {
      const log = toLines(records.map((record) => ({ ...record, time: inSeconds(record.time) })));
      const { from, timeLostMs } = json({ "a.jsonl": log });
      assert.deepEqual([from, timeLostMs], [at, 790]);
    }
  });

  it("gives a page with totals, success rates, lines, vendors and simulated runs, which fits a phone", async function () {
    if (!CHROMIUM && !process.env.CI) this.skip();
    this.timeout(120_000);
    const drilled = runRecords("drilled", {
      name: "triage",
      site: site(70),
      target: "api.openai.com",
      status: "fallback",
      attempts: [{ tier: "spare", target: "api.anthropic.com" }],
      end: { simulated: true },
    });
    const html = report({ "a.jsonl": toLines([...RECORDS, ...drilled]) }, [".", "--format=html"]).stdout;
    const { browser, page } = await openBrowser({ width: 375, height: 700 });
    try {
      await page.setContent(html);
      const textOf = (selector, hasText) => page.locator(selector, { hasText }).innerText();
      // 22 live answers in 25 runs: the aborted one and the one with no end are left out.
      assert.match(await textOf("tr", "All calls"), /^All calls\s+88%\s+26\s/);
      assert.match(await textOf("tr", "triage"), /^triage\s+\/srv\/app\/jobs\.ts:70\s[^]*100%/);
      assert.match(await textOf("summary", "triage"), /simulated[^]*api\.anthropic\.com/);
      assert.equal(await page.locator("summary", { hasText: "simulated" }).count(), 1);
      for (const width of [375, 768, 1280]) {
        await page.setViewportSize({ width, height: 700 });
        const outOfSight = await page
          .locator("td, summary > *")
          .evaluateAll(
            (parts) => parts.filter((part) => part.getBoundingClientRect().right > innerWidth).length,
          );
        assert.equal(outOfSight, 0, `at ${width} px`);
      }
    } finally {
      await browser.close();
    }
  });

  describe("with markup and control characters in the log", () => {
    const TEXT = '"><img src=x onerror=alert(1)></style>\u001b[2J\u009b1m\n::error::x\u202e';
    const dead = { tier: TEXT, requestId: TEXT, target: TEXT };
    const log = toLines(
      Array.from({ length: 30 }, (_, n) => [
        ...runRecords(`a${n}`, {
          name: TEXT,
          policy: TEXT,
          status: "failed",
          end: { kind: TEXT },
          attempts: [lastFailure(TEXT, 503, { reason: TEXT }), lastFailure("rate_limit", 429, dead)],
        }),
        ...runRecords(`b${n}`, {
          site: { file: TEXT, line: 1 },
          policy: TEXT,
          at: 1_800_000_000_000 + n * 900,
          attempts: [{ ...dead, status: TEXT }],
        }),
      ]).flat(),
    );

    for (const format of ["text", "json", "html"]) {
      it(`lets none through as ${format}`, () => {
        const { stdout } = report({ "a.jsonl": log }, [".", `--format=${format}`]);
        assert.match(stdout, /has never answered/);
        assert.doesNotMatch(stdout, /(?!\n)\p{Cc}|\u202e|^\s*::/mu);
      });
    }

    it("keeps the names whole in JSON", () => assert.equal(json({ "a.jsonl": log }).calls[0].name, TEXT));

    it("gives a page that shows it as text, loads nothing, and has the charts and the runs", async function () {
      if (!CHROMIUM && !process.env.CI) this.skip();
      this.timeout(120_000);
      const html = report({ "a.jsonl": log + toLines(RECORDS) }, [".", "--format=html"]).stdout;
      const { browser, page } = await openBrowser();
      try {
        const events = [];
        for (const event of ["request", "dialog", "console"]) page.on(event, () => events.push(event));
        await page.setContent(html);
        assert.equal(await page.locator("img, script, [onerror], [src], [href]").count(), 0);
        assert.match(
          await page.locator("tbody th").first().innerText(),
          /^"><img src=x onerror=alert\(1\)><\/style>\\u001b/,
        );
        assert.equal(await page.locator("details").count(), 60 + 26);
        assert.ok((await page.locator(".timeline .failed").first().boundingBox()).height > 20);

        const run = page.locator("details", { hasText: "fallback small" });
        await run.locator("summary").click();
        assert.match(
          await run.innerText(),
          /503 overloaded in 90 ms\. Stopped: its attempts were used up\. Fell back to small\./,
        );
        assert.deepEqual(events, []);
        fs.mkdirSync(path.join(ROOT, ".cache/screenshots"), { recursive: true });
        await page.screenshot({ path: path.join(ROOT, ".cache/screenshots/report.png") });
      } finally {
        await browser.close();
      }
    });
  });
});
