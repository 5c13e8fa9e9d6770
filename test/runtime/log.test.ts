import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { fileLog } from "../../runtime/log/file-log.js";
import { apiKey, CLIENTS, PROMPT } from "../support/clients.js";
import { answer, failure } from "../support/fake-provider.js";
import { readRecords, scratch, scratchApp } from "../support/files.js";
import { httpError, onFakeClock, quick, scripted, useProviders } from "../support/policies.js";
import { runNode } from "../support/processes.js";

const APP = `import { policy } from "llm-recourse";
const llm = policy({ name: "app", backoff: { baseMs: 1 } });
console.log(await llm.run(({ attempt }) => (attempt > 1 ? "done" : Promise.reject({ status: 503 }))));
process.exit(0);`;

describe("the attempt log", () => {
  const provide = useProviders();

  it("has a start, each attempt and an end, under one id", async () => {
    const { llm, clock, records } = onFakeClock({ name: "support" });
    const time = clock.now();
    await clock.finish(
      llm.run(
        scripted(httpError(429, { "retry-after": "2", "x-request-id": "req_1" }), {
          usage: { prompt_tokens: 7, completion_tokens: 3 },
        }),
      ),
    );
    const stamp = { v: 1, policy: "support", runId: records[0].runId };
    const attempt = { ...stamp, type: "attempt", tier: "primary", durationMs: 0 };
    assert.deepEqual(JSON.parse(JSON.stringify(records)), [
      { ...stamp, type: "start", time },
      {
        ...attempt,
        time,
        number: 1,
        status: "failed",
        kind: "rate_limit",
        httpStatus: 429,
        startedAt: time,
        delayMs: 2250,
        delaySource: "retry_after",
        retryAfterMs: 2000,
        reason: "retry",
        requestId: "req_1",
      },
      {
        ...attempt,
        time: time + 2250,
        number: 2,
        status: "success",
        startedAt: time + 2250,
        delayMs: 0,
        reason: "ok",
        inputTokens: 7,
        outputTokens: 3,
      },
      { ...stamp, type: "run", time: time + 2250, status: "success", attempts: 2, durationMs: 2250 },
    ]);
  });

  it("is not harmed by a listener that throws or rejects", async () => {
    for (const onEvent of [() => assert.fail(), async () => assert.fail()])
      assert.equal(await quick({ onEvent }).run(() => "fine"), "fine");
  });

  it("names a run's target, but not a key that is used as one", async () => {
    const { llm, records } = onFakeClock({ maxAttempts: 1, breaker: { threshold: 1 } });
    for (const target of [
      "meta-llama/Llama-4-Maverick-17B-128E",
      "acme sk-proj-Ab12-cd34",
      "AIzaSyA-0123456789abcdefghijklmnopq",
    ])
      await llm.track(scripted(httpError(503)), { target });
    assert.deepEqual(
      [...new Set(records.map(({ target }) => target))],
      ["meta-llama/Llama-4-Maverick-17B-128E", "acme ***", "***"],
    );
  });

  it("holds no key, prompt or output, whatever the error or the SDK", async () => {
    const records = [];
    const llm = quick({
      maxAttempts: 1,
      breaker: { threshold: 1, resetAfterMs: 0 },
      onEvent: (record) => records.push(record),
    });
    const secret = `${apiKey} ${PROMPT}`;
    const leaky = httpError(
      500,
      { authorization: apiKey, "x-request-id": apiKey },
      { message: secret, url: secret, code: secret, cause: new Error(secret) },
    );
    await llm.track(scripted(leaky), {
      input: PROMPT,
      cache: { store: new Map(), key: PROMPT },
      degrade: () => PROMPT,
    });
    await llm.track(() => PROMPT, { validate: JSON.parse });
    for (const client of Object.values(CLIENTS)) {
      const provider = await provide(
        [failure(500, { message: secret, code: secret }), answer(secret)],
        client.protocol,
      );
      for (let call = 0; call < 2; call++) await llm.track(({ signal }) => client.call(provider.url, signal));
    }
    assert.ok(records.length > 100);
    assert.doesNotMatch(JSON.stringify(records), /sk-fake|private|prompt/);
  });
});

describe("RECOURSE_LOG_DIR", () => {
  const provide = useProviders();

  it("has the whole path of a site in a nameless function, whatever its brackets", async () => {
    const script = "my (odd) dir/main.cjs";
    const folder = scratchApp({
      [script]: 'setTimeout(() => [1].map(() => require("llm-recourse").policy().run(() => 1)));',
    });
    await runNode(folder, script, { RECOURSE_LOG_DIR: "logs" });
    assert.equal(readRecords(path.join(folder, "logs"))[0].site.file, path.join(folder, script));
  });

  it("gets a complete log, with the call site, although the process exits at once", async () => {
    const folder = scratchApp({ "my (odd) dir/main.js": APP });
    await Promise.all(
      [1, 2].map(() => runNode(folder, "my (odd) dir/main.js", { RECOURSE_LOG_DIR: "logs/nested" })),
    );
    const logs = path.join(folder, "logs/nested");
    const records = readRecords(logs);
    assert.equal(fs.readdirSync(logs).length, 2);
    assert.equal(
      records.map(({ type }) => type).join(),
      "start,attempt,attempt,run,start,attempt,attempt,run",
    );
    assert.equal(new Set(records.map(({ runId }) => runId)).size, 2);
    assert.deepEqual(records[3].site, {
      file: path.join(folder, "my (odd) dir/main.js"),
      line: 3,
      column: 23,
      script: createHash("sha256").update(APP).digest("hex").slice(0, 12),
    });
    const processes = records.map(({ process }) => process);
    assert.equal(new Set(processes.map(({ pid }) => pid)).size, 2);
    assert.ok(
      records.every(({ process, time }) => process.host === os.hostname() && process.startedAt <= time),
    );
  });

  it("gives the TypeScript line under tsx", async () => {
    const folder = scratchApp({ "main.ts": `type Id = string;\ninterface Unused {\n  id: Id;\n}\n${APP}` });
    await runNode(folder, "main.ts", { RECOURSE_LOG_DIR: "logs" }, ["--import=tsx"]);
    const [{ site }] = readRecords(path.join(folder, "logs"));
    assert.deepEqual([site.file, site.line], [path.join(folder, "main.ts"), 7]);
  });

  it("gives the line that calls through a protectedFetch, or else the line that made that", async () => {
    const provider = await provide([answer()]);
    const folder = scratchApp({
      "main.js": `import OpenAI from "openai";
        import { policy, protectedFetch } from "llm-recourse";
        const openai = new OpenAI({ baseURL: "${provider.url}", apiKey: "fake", fetch: protectedFetch(policy()) });
        await openai.chat.completions.create({ model: "m", messages: [] });
        await openai.responses.create({ model: "m", input: "" });
        openai.responses.create({ model: "m", input: "" });`,
    });
    await runNode(folder, "main.js", { RECOURSE_LOG_DIR: "logs" });
    const starts = readRecords(path.join(folder, "logs")).filter(({ type }) => type === "start");
    assert.equal(starts[0].site.file, path.join(folder, "main.js"));
    assert.deepEqual(
      starts.map(({ site, client }) => [site.line, client?.line]),
      [
        [4, 3],
        [5, 3],
        [3, undefined],
      ],
    );
  });

  it("warns once and fails no call when it cannot be written", async () => {
    const { stdout, stderr } = await runNode(scratchApp({ "main.js": APP }), "main.js", {
      RECOURSE_LOG_DIR: "main.js/logs",
    });
    assert.equal(stdout, "done\n");
    assert.match(stderr, /^llm-recourse: cannot write to RECOURSE_LOG_DIR.*ENOTDIR.*\n$/);
  });

  it("gets nothing, and no stack is taken, when it is unset", async () => {
    const folder = scratchApp({ "main.js": `Error.captureStackTrace = () => process.exit(3);\n${APP}` });
    await runNode(folder, "main.js");
    assert.deepEqual(fs.readdirSync(folder), ["main.js", "node_modules", "package.json"]);
  });

  it("rotates under its cap, leaves other files alone, and survives being deleted", () => {
    const folder = scratch({ "mine.jsonl": "keep" });
    const write = fileLog(folder);
    for (let number = 0; number < 700; number++) write({ number, padding: "x".repeat(100_000) });
    const sizes = fs.readdirSync(folder).map((name) => fs.statSync(path.join(folder, name)).size);
    assert.ok(
      sizes.length > 9 &&
        Math.max(...sizes) <= 5 * 2 ** 20 &&
        sizes.reduce((sum, size) => sum + size) <= 50 * 2 ** 20,
    );
    assert.equal(fs.readFileSync(path.join(folder, "mine.jsonl"), "utf8"), "keep");
    fs.rmSync(folder, { recursive: true });
    write({ number: "after" });
    assert.deepEqual(
      readRecords(folder).map(({ number }) => number),
      ["after"],
    );
  });

  it("stays under its cap with fifty writers", () => {
    const folder = scratch();
    const writers = Array.from({ length: 50 }, () => fileLog(folder));
    let largest = 0;
    for (let round = 0; round < 50; round++) {
      for (const write of writers) write({ padding: "x".repeat(30_000) });
      const sizes = fs.readdirSync(folder).map((name) => fs.statSync(path.join(folder, name)).size);
      largest = Math.max(
        largest,
        sizes.reduce((sum, size) => sum + size),
      );
    }
    assert.ok(largest > 40 * 2 ** 20 && largest <= 50 * 2 ** 20, `${largest} bytes`);
  });

  for (const blocks of [0, 2]) {
    it(`keeps the logs that are there, and only whole records, when the disk has ${blocks} blocks left`, async function () {
      if (process.platform === "win32") this.skip();
      const earlier = "recourse-1-earlier.jsonl";
      const folder = scratchApp({
        [`logs/${earlier}`]: '{"type":"earlier"}\n',
        "main.js": `import { policy } from "llm-recourse";
          const llm = policy();
          for (let count = 0; count < 600; count++) await llm.run(() => "ok");`,
      });
      // Writes beyond this limit fail as they do on a full disk.
      const script = `ulimit -f ${blocks}; RECOURSE_LOG_DIR=logs "$0" main.js`;
      const { stderr } = await promisify(execFile)("sh", ["-c", script, process.execPath], { cwd: folder });
      const logs = path.join(folder, "logs");
      assert.match(stderr, /^llm-recourse: cannot write to RECOURSE_LOG_DIR.*EFBIG.*\n$/);
      assert.deepEqual([fs.readdirSync(logs).length, readRecords(logs)[0].type], [blocks ? 2 : 1, "earlier"]);
    });
  }
});

describe("RECOURSE_FAULTS", () => {
  const folder = () =>
    scratchApp({
      "main.js": `import { policy } from "llm-recourse";
        let sent = 0;
        const seen = [];
        for (const draw of [0.1, 0.55, 0.9]) {
          const [attempt] = (await policy({ maxAttempts: 1, random: () => draw }).track(() => sent++)).attempts;
          seen.push([attempt.kind, attempt.simulated]);
        }
        console.log(JSON.stringify({ sent, seen }));`,
    });

  it("fails that share of attempts before they are sent, marks them, and warns once", async () => {
    const { stdout, stderr } = await runNode(folder(), "main.js", {
      RECOURSE_FAULTS: "rate_limit:0.5, timeout:0.1",
    });
    assert.deepEqual(JSON.parse(stdout), {
      sent: 1,
      seen: [
        ["rate_limit", true],
        ["timeout", true],
        [null, null],
      ],
    });
    assert.match(stderr, /^llm-recourse: RECOURSE_FAULTS=.* makes attempts fail on purpose\n$/);
  });

  for (const wrong of ["ratelimit:0.5", "timeout", "timeout:50"]) {
    it(`ignores "${wrong}", and says so`, async () => {
      const { stdout, stderr } = await runNode(folder(), "main.js", { RECOURSE_FAULTS: wrong });
      assert.equal(JSON.parse(stdout).sent, 3);
      assert.match(stderr, /is ignored: write kind:share/);
    });
  }
});
