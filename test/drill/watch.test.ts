import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { BIN } from "../support/cli.js";
import { answer, failure, noAnswer, startProvider } from "../support/fake-provider.js";
import { readRecords, scratch, scratchApp } from "../support/files.js";
import { markedLines, NODE, start, stopAll, underWatch } from "./support/command.js";
import { startProbeServer } from "./support/probe-server.js";

const ofType = (records, wanted) => records.filter(({ type }) => type === wanted);

/** A line for each value that differs, since a diff of the whole would be too long to be shown. */
function differences(watched, plain, at = "") {
  if (isDeepStrictEqual(watched, plain)) return [];
  if (![watched, plain].every((value) => value instanceof Object))
    return [`${at} is ${JSON.stringify(watched)}, not ${JSON.stringify(plain)}`];
  return Object.keys({ ...watched, ...plain }).flatMap((key) =>
    differences(watched[key], plain[key], `${at}/${key}`),
  );
}

describe("watch", function () {
  this.timeout(120_000);
  after(stopAll);

  describe("changes nothing about a request", () => {
    let server, plain, watched, log;

    before(async () => {
      server = await startProbeServer();
      const app = scratch({
        "probes.mjs": fs.readFileSync(path.join(import.meta.dirname, "support/probes.mjs")),
      });
      log = scratch();
      const probe = async (command) => {
        const env = { SERVER_URL: server.url, RECOURSE_LOG_DIR: log };
        const { code, stdout, stderr } = await start(app, command, env).ended;
        assert.equal(code, 0, stderr);
        return { seen: JSON.parse(stdout), sent: server.take() };
      };
      plain = await probe([NODE, "probes.mjs"]);
      watched = await probe(underWatch([NODE, "probes.mjs"]));
    });

    after(() => server.close());

    it("in what the app gets: bytes, fields, chunks, aborts and errors", () => {
      assert.doesNotMatch(JSON.stringify(plain.seen), /"broke"/);
      assert.deepEqual(differences(watched.seen, plain.seen), []);
      for (const route of ["fetch", "http"]) {
        assert.equal(watched.seen[`${route}: a cancelled stream`], "cancelled");
        assert.equal(watched.seen[`${route}: chunk by chunk`].length, 5);
      }
    });

    it("in what the server gets: headers, their order and case, and bytes", () => {
      assert.ok(plain.sent.length > 30);
      assert.deepEqual(watched.sent, plain.sent);
    });

    it("though it has seen them, by fetch and by node:http, to their end", () => {
      const records = readRecords(log);
      const attempts = ofType(records, "attempt");
      assert.equal(attempts.filter(({ kind }) => kind === "rate_limit").length, 2);
      assert.ok(attempts.length >= 25, `${attempts.length} attempts`);
      assert.equal(ofType(records, "run").length, ofType(records, "start").length);
    });
  });

  describe("changes nothing about the process", () => {
    /** What a shell would see of the script, run plainly and under watch. `act` is called once it is ready. */
    async function bothWays(script, act?) {
      const [app, command] = [
        scratch({ "app.cjs": script }),
        [NODE, "app.cjs", "--format=x", "a b", "$HOME", ""],
      ];
      const run = async (args) => {
        const running = start(app, args, { RECOURSE_LOG_DIR: scratch() });
        if (act) await running.printed(/^ready$/m).then(() => act(running));
        const { code, signal, stdout, stderr } = await running.ended;
        return { status: code ?? 128 + os.constants.signals[signal], stdout, stderr };
      };
      const [plain, watched] = await Promise.all([run(command), run(underWatch(command))]);
      assert.deepEqual([watched.status, watched.stdout], [plain.status, plain.stdout]);
      assert.ok(watched.stderr.includes(plain.stderr), watched.stderr);
      return [plain.status, plain.stdout];
    }

    const WAITS = 'console.log("ready"); setInterval(() => {}, 1000);';
    // It takes its time, during which the same signal must not come again.
    const tidiesUp = (signal) => `process.on("${signal}", () => {
      console.log("tidying");
      setTimeout(() => process.exit(7), 300);
    }); ${WAITS}`;

    it("in its arguments, input, output and exit code", async () => {
      const script = `console.log(JSON.stringify(process.argv.slice(2)));
        console.error("ready");
        process.stdin.pipe(process.stdout);
        process.exitCode = 42;`;
      assert.deepEqual(await bothWays(script, ({ child }) => child.stdin.end("Grüße\nno newline")), [
        42,
        '["--format=x","a b","$HOME",""]\nGrüße\nno newline',
      ]);
    });

    it("in the NODE_OPTIONS that it was given", async () => {
      const script =
        'console.log(require("node:net").Socket.prototype.connect.toString().includes("outsideHostIn"))';
      assert.deepEqual(await bothWays(script), [0, "true\n"]);
    });

    it("in an unhandled rejection", async () => {
      assert.deepEqual(await bothWays('Promise.reject("Oops")'), [1, ""]);
    });

    it("on a SIGINT to its process group", async () => {
      assert.deepEqual(await bothWays(WAITS, (app) => app.signalAll("SIGINT")), [130, "ready\n"]);
    });

    it("on a SIGINT to its process group, with a handler that exits by itself", async () => {
      // The first process is held up, or a signal that it passes on might merge with the original.
      const interrupt = async ({ child, signalAll }) => {
        child.kill("SIGSTOP");
        signalAll("SIGINT");
        await sleep(100);
        child.kill("SIGCONT");
      };
      assert.deepEqual(await bothWays(tidiesUp("SIGINT"), interrupt), [7, "ready\ntidying\n"]);
    });

    for (const [input, redirect] of [
      ["the keyboard", ""],
      ["a file", "< app.cjs"],
    ])
      it(`on Ctrl+C in a terminal, with input from ${input}`, async function () {
        // The flags are those of util-linux, whose `script` gives a command a terminal.
        if (process.platform !== "linux") this.skip();
        const line = `exec ${underWatch([NODE, "app.cjs"])
          .map((word) => `'${word}'`)
          .join(" ")} ${redirect}`;
        const app = scratch({ "app.cjs": tidiesUp("SIGINT") });
        const terminal = start(app, ["script", "-qefc", line, os.devNull], {
          SHELL: "/bin/sh",
          RECOURSE_LOG_DIR: scratch(),
        });
        await terminal.printed(/ready/);
        terminal.child.stdin.write("\x03");
        const { code, stdout } = await terminal.ended;
        assert.deepEqual([code, stdout.match(/tidying/g)], [7, ["tidying"]]);
      });

    it("on a SIGINT to the one process, with a handler that exits by itself", async () => {
      assert.deepEqual(await bothWays(tidiesUp("SIGINT"), ({ child }) => child.kill("SIGINT")), [
        7,
        "ready\ntidying\n",
      ]);
    });

    it("on a SIGUSR2, with which nodemon restarts", async () => {
      assert.deepEqual(await bothWays(tidiesUp("SIGUSR2"), ({ child }) => child.kill("SIGUSR2")), [
        7,
        "ready\ntidying\n",
      ]);
    });

    it("on a SIGTERM to the one process", async () => {
      assert.deepEqual(await bothWays(WAITS, ({ child }) => child.kill("SIGTERM")), [143, "ready\n"]);
    });

    it("on a SIGTERM, with a handler that exits by itself", async () => {
      assert.deepEqual(await bothWays(tidiesUp("SIGTERM"), ({ child }) => child.kill("SIGTERM")), [
        7,
        "ready\ntidying\n",
      ]);
    });
  });

  describe("writes a log", () => {
    const APP = `import { policy, protectedFetch } from "llm-recourse";
import axios from "axios";
import http from "node:http";
import OpenAI from "openai";

const url = process.env.VENDOR_URL;
const openai = new OpenAI({ baseURL: url + "/v1", apiKey: "private-key" });
const llm = policy({ name: "support" });
const guarded = openai.withOptions({ fetch: protectedFetch(llm) }); // line: client
const ask = (model) => ({ model, messages: [{ role: "user", content: "private-prompt " + model }] });

await openai.chat.completions.create(ask("flaky")); // line: retried
await openai.chat.completions.create(ask("down")).catch(() => {}); // line: failed
for (const round of [1, 2]) await openai.chat.completions.create(ask("well")); // line: repeated
for (const round of [1, 2]) await openai.chat.completions.create(ask("gone")).catch(() => {}); // line: refused
const stream = await openai.chat.completions.create({ ...ask("well"), stream: true }); // line: streamed
for await (const chunk of stream);
await guarded.chat.completions.create(ask("flaky-guarded")); // line: guarded
await llm.run(({ signal }) => openai.chat.completions.create(ask("flaky-run"), { signal, maxRetries: 0 })); // line: run
await openai.chat.completions.create(ask("silent"), { timeout: 200, maxRetries: 0 }).catch(() => {}); // line: sdkTimeout
await axios.post(url + "/v1/chat/completions", ask("silent"), { timeout: 200 }).catch(() => {}); // line: axiosTimeout
const user = new AbortController();
setTimeout(() => user.abort(), 200);
await openai.chat.completions.create(ask("silent"), { signal: user.signal }).catch(() => {}); // line: aborted
await axios.post(url + "/old/chat/completions", ask("well")); // line: redirected
await fetch(url + "/v1/chat/completions", { method: "POST", body: JSON.stringify(ask("well")) }); // line: unread
await openai.chat.completions.create({ ...ask("well"), model: "private-prompt in the wrong place" });
await openai.chat.completions.create({ ...ask("well"), model: "AIzaprivate-0123456789abcdef0123456789abcdef" });

await (await fetch(url + "/orders", { method: "POST", body: '{"model":"bicycle"}' })).text();
await (await fetch(url + "/v1/models")).text();
http.request(url + "/api/users", { method: "POST" }, (response) => response.resume().on("end", process.exit)).end("{}");
`;
    const LINES = markedLines(APP);
    let vendor, app, log, records;

    const runsAt = (name) => ofType(records, "run").filter(({ site }) => site?.line === LINES[name]);
    /** For each run of this line: its policy, its status, and the kind or status of each attempt. */
    const storyOf = (name) =>
      runsAt(name).map((run) => [
        run.policy,
        run.status,
        ...ofType(records, "attempt")
          .filter(({ runId }) => runId === run.runId)
          .map(({ kind, status }) => kind ?? status),
      ]);

    before(async () => {
      vendor = await startProvider(({ path, json: { model = "" } }) => {
        if (path.startsWith("/old/")) return { status: 307, headers: { location: "/v1/chat/completions" } };
        if (model === "silent") return noAnswer;
        const count = vendor.requests.filter(({ json }) => json.model === model).length;
        if (model === "gone") return failure(404, { code: "model_not_found" });
        const fails = model === "down" || (model.startsWith("flaky") && count < 3);
        return fails ? failure(503, { headers: { "retry-after-ms": "5" } }) : answer("private-answer");
      });
      app = scratchApp({ "app.js": APP });
      const temporary = scratch();
      const env = { VENDOR_URL: vendor.url, TMPDIR: temporary };
      const { code, stdout, stderr } = await start(app, underWatch([NODE, "app.js"]), env).ended;
      assert.deepEqual([code, stdout], [0, ""], stderr);
      log = fs
        .readdirSync(temporary)
        .map((name) => path.join(temporary, name))
        .find((folder) => stderr.includes(folder));
      assert.ok(log, `It does not say where the log is: ${stderr}`);
      records = readRecords(log);
    });

    after(() => vendor.close());

    it("with one run for each SDK call, and its hidden retries as attempts", () => {
      assert.deepEqual(storyOf("retried"), [["none", "success", "overloaded", "overloaded", "success"]]);
      assert.deepEqual(storyOf("failed"), [["none", "failed", "overloaded", "overloaded", "overloaded"]]);
      assert.deepEqual(storyOf("streamed"), [["none", "success", "success"]]);
      assert.deepEqual(
        [runsAt("retried")[0].attempts, runsAt("retried")[0].site.file],
        [3, path.join(app, "app.js")],
      );
    });

    it("with a run each for two calls that ask the same", () => {
      assert.deepEqual(storyOf("repeated"), Array(2).fill(["none", "success", "success"]));
      assert.deepEqual(storyOf("refused"), Array(2).fill(["none", "failed", "not_found"]));
    });

    it("with a client's own timeout as a failure, and the user's abort as none", () => {
      for (const name of ["sdkTimeout", "axiosTimeout"])
        assert.deepEqual(storyOf(name), [["none", "failed", "timeout"]], name);
      assert.deepEqual(storyOf("aborted"), [["none", "aborted", "aborted"]]);
    });

    it("with one success for a redirect that is followed, and for an answer that is never read", () => {
      for (const name of ["redirected", "unread"])
        assert.deepEqual(storyOf(name), [["none", "success", "success"]], name);
    });

    it("with a protected call once, on the line that calls", () => {
      for (const name of ["guarded", "run"])
        assert.deepEqual(
          storyOf(name),
          [["support", "success", "overloaded", "overloaded", "success"]],
          name,
        );
      assert.equal(runsAt("guarded")[0].client.line, LINES.client);
    });

    it("with no other request, and no prompt, answer or key", () => {
      const calls = vendor.requests.filter(({ path }) => path === "/v1/chat/completions");
      assert.deepEqual(
        [vendor.requests.length - calls.length, ofType(records, "attempt").length],
        [4, calls.length],
      );
      assert.doesNotMatch(JSON.stringify(records), /private-|bicycle|simulated/);
    });

    it("that report reads", async () => {
      const { stdout } = await start(app, [NODE, BIN, "report", "--format=json", log]).ended;
      const { runs, attempts, outcomes, unfinished, badLines, calls } = JSON.parse(stdout);
      assert.deepEqual(
        { runs, attempts, failed: outcomes.failed, unfinished, badLines, calls: calls.length },
        { runs: 16, attempts: 24, failed: 5, unfinished: 0, badLines: 0, calls: 14 },
      );
    });
  });
});
