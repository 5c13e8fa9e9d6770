import assert from "node:assert/strict";
import fs from "node:fs";
import { BIN, cli } from "../support/cli.js";
import { answer, startProvider } from "../support/fake-provider.js";
import { scratch, scratchApp, writeFiles } from "../support/files.js";
import { markedLines, NODE, reportOf, start, stopAll, underDrill } from "./support/command.js";

const post = (model, path = "/v1/chat/completions") =>
  `fetch(\`\${process.env.URL}${path}\`, { method: "POST", body: JSON.stringify({ model: "${model}", prompt: "A task for ${model}" }) })`;

const APP = `export async function title() {
  return ${post("small")};
}
export async function chat() {
  return ${post("large")};
}
export async function digest() {
  return ${post("small")};
}
await title();
await chat();
console.log("the app's own output");
process.exitCode = 7;
`;

describe("llm-recourse drill", () => {
  let provider, env, endless;
  const app = scratchApp({ "src/app.js": APP, "test/unused.test.js": `await ${post("small")};` });
  const drill = (args, folder = app, command = [NODE, "src/app.js"], more = {}) =>
    start(folder, [NODE, BIN, "drill", ...args, "--", ...command], { ...env, ...more }).ended;
  const drillScript = (args, script, more?) =>
    drill(["--format=json", ...args], scratchApp({ "main.js": script }), [NODE, "main.js"], more);

  before(async () => {
    provider = await startProvider([answer()]);
    env = { URL: provider.url, GITHUB_WORKSPACE: "" };
    // It takes ten seconds of waiting, which the other tests can use.
    const retry = `for (;;) {\n  const response = await ${post("m")};\n  if (response.ok) break;\n}`;
    endless = drillScript(["server", "--patience=0.5", "--allow=main.js"], retry);
  });
  after(() => (stopAll(), provider.close()));

  it("prints each call's verdict and the next step, apart from the command's own output", async () => {
    const { code, stdout, stderr } = await drill(["overloaded@small"]);
    assert.equal(code, 1);
    assert.equal(stderr, "the app's own output\n");
    assert.equal(
      stdout.replace(/\d+ ms|[\d.]+ s\b/, "20 ms").replace(provider.url.slice(7), "HOST"),
      `src/app.js:2  failed     1 request in 20 ms
src/app.js:5  untouched  went to large at HOST
src/app.js:8  not run

src/app.js:2
  Give it a fallback at another vendor: "llm-recourse fix --fallback <provider>:<model>".

The drill overloaded@small failed. 3 calls: 1 failed, 1 untouched, 1 not run. The command exited with 7.
`,
    );
  });

  it("passes once each failed call is allowed, by its line or its name, and says which --allow names none", async () => {
    const ended = await drill([
      "auth",
      "--format=json",
      "--allow=src/app.js:2",
      "--allow=chat",
      "--allow=src/app.js:3",
    ]);
    const { passed, exitCode, calls, notices } = reportOf(ended);
    assert.deepEqual([ended.code, passed, exitCode], [0, true, 7]);
    assert.deepEqual(
      calls.map(({ name, verdict, allowed }) => [name, verdict, allowed]),
      [
        ["title", "failed", true],
        ["chat", "failed", true],
        ["digest", "not_run", false],
      ],
    );
    assert.deepEqual(notices, ["--allow src/app.js:3 names no call."]);
  });

  it("annotates only the calls that fail it, for GitHub", async () => {
    const { code, stdout } = await drill(["server", "--format=github", "--allow=chat"]);
    const errors = stdout.split("\n").filter((line) => line.startsWith("::"));
    assert.deepEqual([code, errors.length], [1, 1]);
    assert.match(
      errors[0],
      /^::error file=src\/app\.js,line=2,title=llm-recourse drill server::src\/app\.js:2: failed, 1 request/,
    );
  });

  it("exits with 2 when the fault hits nothing, and names what it saw", async () => {
    const { code, stdout } = await drill(["overloaded@anthropic"]);
    assert.equal(code, 2);
    assert.match(stdout, /The fault hit nothing.* small at 127\.0\.0\.1:\d+ \(1 request\), large at /);
    assert.doesNotMatch(stdout, /passed/);
  });

  it("does not pass when one of several selectors picks nothing", async () => {
    const { code, stdout } = await drill(["server@small,server@lagre", "--allow=src"]);
    assert.equal(code, 2);
    assert.match(stdout, /The fault hit nothing at @lagre\. .* large at /);
    assert.doesNotMatch(stdout, /passed/);
  });

  it("says so when the command runs no Node process", async () => {
    const { code, stdout } = await drill(["server"], app, ["git", "--version"]);
    assert.equal(code, 2);
    assert.match(stdout, /No Node process was seen/);
  });

  it("fails a share of the requests", async () => {
    const ended = await drillScript(
      ["server:0.5"],
      `await Promise.all(Array.from({ length: 100 }, () => ${post("half")}));`,
    );
    const { hits, calls } = reportOf(ended);
    assert.ok(hits > 15 && hits < 85, `${hits} hits`);
    assert.equal(provider.requests.filter(({ json }) => json.model === "half").length, 100 - hits);
    assert.match(calls[0].evidence, new RegExp(`\\(${hits} of 100 runs\\)`));
  });

  it("leaves the app's own routes alone, and says what went out of its reach", async () => {
    const bedrock = await startProvider([answer()], "http2");
    const script = `import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { request } from "undici";
const credentials = { accessKeyId: "fake", secretAccessKey: "fake" };
const client = new BedrockRuntimeClient({ endpoint: "${bedrock.url}", region: "us-east-1", credentials });
await client.send(new ConverseCommand({ modelId: "m", messages: [] })); // line: http2
await (await request(process.env.URL + "/v1/chat/completions", { method: "POST", body: "{}" })).body.text();
console.log((await ${post("own", "/api/chat")}).status);
client.destroy();`;
    const ended = await drillScript(["server"], script).finally(bedrock.close);
    const { calls, notices } = reportOf(ended);
    assert.deepEqual([ended.code, ended.stderr], [2, "200\n"]);
    assert.match(
      notices.join("\n"),
      /went through HTTP\/2, which is out of reach.\n.* went through the undici package/,
    );
    const { verdict, evidence } = calls.find(({ line }) => line === markedLines(script).http2);
    assert.deepEqual([verdict, evidence], ["untouched", "went through HTTP/2, which is out of reach"]);
  });

  it("reaches a request whose agent is not one of Node's, and lets it close", async () => {
    const script = `import { once } from "node:events";
import http from "node:http";
import net from "node:net";
const agent = { addRequest: (request, { host, port }) => request.onSocket(net.connect(port, host)) };
const request = http.request(process.env.URL + "/v1/chat/completions", { method: "POST", agent }).end("{}");
request.on("response", (response) => console.log(response.resume().statusCode));
await once(request, "close");`;
    const ended = await drillScript(["overloaded"], script);
    assert.deepEqual([ended.stderr, reportOf(ended).exitCode], ["503\n", 0]);
  });

  it("gives no line, and not another call's, for a request that has waited in LangChain's queue", async () => {
    const script = `import { ChatOpenAI } from "@langchain/openai";
const configuration = { baseURL: process.env.URL + "/v1" };
const model = new ChatOpenAI({ model: "m", apiKey: "fake", maxRetries: 0, maxConcurrency: 1, configuration });
await Promise.allSettled([
  model.invoke("one"),
  model.invoke("two"),
]);`;
    const { calls, notices } = reportOf(await drillScript(["server"], script));
    assert.deepEqual(
      calls.map(({ line, runs, lineInDoubt }) => [line, runs, lineInDoubt]),
      [
        [null, 1, true],
        [5, 1, false],
        [6, 0, false],
      ],
    );
    assert.match(notices[0], /said not to have run may have sent them/);
  });

  it("does not take a call that the command gave up on for answered", async () => {
    const { calls } = reportOf(
      await drillScript(["timeout"], `void ${post("m")};\nsetTimeout(process.exit, 300);`),
    );
    assert.equal(calls[0].verdict, "failed");
    assert.match(calls[0].evidence, /the command ended first/);
  });

  it("leaves no file behind, and a process that outlives it in peace", async () => {
    const server = `import fs from "node:fs";
while (!fs.existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 20));
console.log((await ${post("late")}).status);`;
    const main = `import { spawn } from "node:child_process";
spawn(process.execPath, ["server.js"], { stdio: "inherit" }).unref();`;
    const [folder, TMPDIR] = [scratchApp({ "server.js": server, "main.js": main }), scratch()];
    const command = start(folder, underDrill(["server"], [NODE, "main.js"]), { ...env, TMPDIR });
    await command.printed(/^\}$/m);
    writeFiles(folder, { go: "" });
    assert.deepEqual([(await command.ended).stderr, fs.readdirSync(TMPDIR)], ["200\n", []]);
  });

  it("stops a retry that has no end, and does not pass even if that call is allowed", async () => {
    const ended = await endless;
    const { calls, signal, notices } = reportOf(ended);
    assert.deepEqual([ended.code, signal, calls[0].verdict], [1, "SIGTERM", "hung"]);
    assert.match(notices[0], /The command was stopped/);
  });

  const WRONG_USES = {
    "overload -- node": /"overload" is no fault.* The kinds are rate_limit, overloaded/,
    "server:0 -- node": /is no fault/,
    "server:0.7,auth:0.7 -- node": /is no fault/,
    "server --patience soon -- node": /--patience must be a number of seconds .* got soon/,
    server: /missing required argument 'command'/,
    "server -- no-such-command": /no-such-command could not be run: there is no such command/,
    "server -- KEY=1 node": /no such command\. For a shell's syntax, use sh -c/,
  };
  for (const [args, message] of Object.entries(WRONG_USES))
    it(`refuses "${args}"`, () => {
      const { status, stdout, stderr } = cli(app, ["drill", ...args.split(" ")]);
      assert.deepEqual([status, stdout], [2, ""]);
      assert.match(stderr, message);
    });
});
