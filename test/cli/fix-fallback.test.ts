import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { applyEdits, lint } from "../../eslint-plugin/standalone/index.js";
import { cli, cliInProcess } from "../support/cli.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { scratch, scratchApp, writeFiles } from "../support/files.js";
import { useProviders } from "../support/policies.js";
import { runTypeScript } from "../support/processes.js";
import { typeErrors } from "../support/type-check.js";
import { useVendors } from "../support/vendors/index.js";

const FIX = ["fix", "--fallback", "anthropic:claude-test"];
const read = (cwd, name) => fs.readFileSync(path.join(cwd, name), "utf8");

const APP = {
  "src/clients.ts": `import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

export const base = process.env.FIRST_URL!;
export const openai = new OpenAI({ baseURL: \`\${base}/v1\`, apiKey: "fake" });
export const gemini = () => new GoogleGenAI({ apiKey: "fake", httpOptions: { baseUrl: base } });
`,
  "src/calls.ts": `import { createOpenAI } from "@ai-sdk/openai";
import { generateText } from "ai";
import { base, gemini, openai } from "./clients.js";

export async function chat(job: { text: string }, signal?: AbortSignal) {
  const messages = [{ role: "user" as const, content: job.text }];
  return (await openai.chat.completions.create({ model: "a", messages }, { signal })).choices[0].message.content;
}

export async function content(job: { text: string }) {
  return (await gemini().models.generateContent({ model: "b", contents: job.text, config: { topK: 1 } })).text;
}

export async function step(prompt: string) {
  const provider = createOpenAI({ baseURL: \`\${base}/v1\`, apiKey: "fake" });
  return (await generateText({ model: provider.chat("c"), prompt })).text;
}

export const embed = (input: string) => openai.embeddings.create({ model: "e", input });
`,
  "src/main.ts": `import { chat, content, step } from "./calls.js";
import { base } from "./clients.js";

async function raw(text: string) {
  const body = JSON.stringify({ model: "d", messages: [{ role: "user", content: text }] });
  const headers = { "content-type": "application/json" };
  const response = await fetch(\`\${base}/v1/chat/completions\`, { method: "POST", headers, body });
  return ((await response.json()) as any).choices[0].message.content;
}

const job = { text: "Hi" };
console.log((await Promise.all([chat(job), content(job), step(job.text), raw(job.text)])).join());
`,
};

/** As the editor's menu does, where the wrap is chosen for each call of a file. */
function wrapAll(cwd, name) {
  const file = path.join(cwd, name);
  const next = () =>
    lint({ file, cwd, text: read(cwd, name) })
      .problems.flatMap(({ offers }) => offers)
      .find(({ title }) => title.startsWith("Wrap"));
  for (let wrap; (wrap = next());) writeFiles(cwd, { [name]: applyEdits(read(cwd, name), wrap.edits) });
}

describe("llm-recourse fix --fallback", function () {
  this.timeout(120_000);
  const [provide, start] = [useProviders(), useVendors()];

  const STARTS = {
    "a bare app": () => {},
    "an app whose calls are wrapped, each file with a policy of its own": (cwd) =>
      wrapAll(cwd, "src/calls.ts"),
  };
  for (const [title, prepare] of Object.entries(STARTS))
    describe(`on ${title}`, () => {
      let cwd, stdout, policy;
      before(() => {
        cwd = scratchApp(APP);
        prepare(cwd);
        ({ stdout } = cli(cwd, FIX));
        policy = read(cwd, "src/llm-policy.ts");
        writeFiles(cwd, { "src/llm-policy.ts": policy.replace("60_000", "1500") });
      });
      const run = async (folder, script) => {
        const [first, second] = [await provide(script), await start("anthropic")];
        const env = {
          FIRST_URL: first.url,
          ANTHROPIC_BASE_URL: `${second.url}/v1`,
          ANTHROPIC_API_KEY: second.key,
        };
        const { stdout } = await runTypeScript(folder, "src/main.ts", env);
        const sent = first.requests.map(({ path, text, headers: { host, ...headers } }) =>
          JSON.stringify([host.length > 0, path, text, headers]),
        );
        return { said: stdout.trim(), sent: sent.sort(), fallbacks: second.requests.length };
      };

      it("writes the policy, leaves no wrap, and compiles with nothing unused", () => {
        assert.match(
          policy,
          /calls learn[^\n]*\nexport const llm = policy\(\{ fallbackModels: \[anthropic\("claude-test"\)\], hedgeAfterMs: 60_000 \}\)/,
        );
        assert.doesNotMatch(read(cwd, "src/calls.ts"), /llm\.run|maxRetries/);
        assert.match(read(cwd, "src/calls.ts"), /\{ signal \}\)/);
        assert.deepEqual(typeErrors(cwd, ["src/main.ts"], { noUnusedLocals: true }), []);
      });

      it("names the key, and the call that it cannot reach, and changes nothing a second time", () => {
        assert.match(
          stdout,
          /Out of the fallback's reach\n +src\/calls\.ts:\d+:\d+\n +Only Chat Completions[^]*Set ANTHROPIC_API_KEY[^]*for 4 of 5 calls/,
        );
        assert.match(cli(cwd, FIX).stdout, /for 4 of 5 calls[^]*Changed nothing/);
      });

      it("sends the same requests when nothing fails", async () => {
        const before = await run(scratchApp(APP), () => answer("first"));
        assert.deepEqual(
          [await run(cwd, () => answer("first")), before.said],
          [before, "first,first,first,first"],
        );
      });

      const FAULTS = {
        "an outage": failure(503),
        "a hang": noAnswer,
        "a dead key": failure(401),
        "a retired model": failure(404, { code: "model_not_found" }),
        "429s": failure(429),
      };
      for (const [fault, reply] of Object.entries(FAULTS).slice(0, title === "a bare app" ? undefined : 1))
        it(`finishes its work under ${fault}`, async () =>
          assert.equal((await run(cwd, () => reply)).said, "Hello.,Hello.,Hello.,Hello."));
    });

  const HEAD = 'import OpenAI from "openai";\nimport { llm } from "./llm-policy.js";\n';
  const CALL = 'api.responses.create({ model: "m", input })';
  const BARE = `import OpenAI from "openai";\nconst api = new OpenAI();\nexport const ask = (input) => ${CALL};\n`;
  const policyWith = (options) =>
    `import { policy } from "llm-recourse";\nexport const llm = policy(${options});\n`;
  const project = (files) => scratch({ "package.json": { type: "module" }, ...files });

  it("adds to the policy that is there, after its own fallbacks, and keeps its hedge", async () => {
    const cwd = project({
      "a.js": BARE,
      "llm-policy.js": policyWith('{ fallbackModels: [azure("gemini-test")], hedgeAfterMs: 5 }'),
    });
    await cliInProcess(cwd, ["fix", "--fallback", "google:gemini-test"]);
    assert.match(
      read(cwd, "llm-policy.js"),
      /\{ google \} from "@ai-sdk\/google"[^]*\(\{ fallbackModels: \[azure\("gemini-test"\), google\("gemini-test"\)\], hedgeAfterMs: 5 \}\)/,
    );
  });

  it("takes away a file's policy, or its import, once the wraps that used it have gone", async () => {
    const uses = `import { api } from "./client.js";\n\nexport const ask = (input) => ${CALL};\n`;
    const cwd = project({
      "client.js": 'import OpenAI from "openai";\nexport const api = new OpenAI();\n',
      "a.js": uses,
      "b.js": uses,
    });
    wrapAll(cwd, "a.js");
    writeFiles(cwd, { "llm-policy.js": policyWith("") });
    wrapAll(cwd, "b.js");
    assert.match(read(cwd, "a.js") + read(cwd, "b.js"), /policy\(\)[^]*llm\.run[^]*llm-policy[^]*llm\.run/);
    await cliInProcess(cwd, FIX);
    assert.deepEqual([read(cwd, "a.js"), read(cwd, "b.js")], [uses, uses]);
  });

  it("reaches a call that has retries of the author's, and keeps their number", async () => {
    const loop = `export async function post(body) {
  for (let n = 0; n < 3; n++) {
    const response = await fetch("https://llm.example/v1/chat/completions", { method: "POST", body });
    if (response.status < 500) return response;
    await new Promise((resolve) => setTimeout(resolve, Math.random() * 100));
  }
}\n`;
    const cwd = project({ "a.js": BARE.replace("()", "({ maxRetries: 5 })"), "b.js": loop });
    assert.match((await cliInProcess(cwd, FIX)).stdout, /for 2 of 2 calls/);
    assert.deepEqual(
      ["a.js", "b.js"].map((name) => /maxAttempts: (\d)/.exec(read(cwd, name))[1]),
      ["6", "1"],
    );
  });

  const UNREACHED = {
    "a run with options of its own": [
      {
        "a.js": `${HEAD}const api = new OpenAI({ maxRetries: 0 });\nexport const ask = (input) => llm.run(({ signal }) => ${CALL.replace("})", "}, { signal })")}, { name: "ask", maxAttempts: 9 });\n`,
        "llm-policy.js": policyWith(""),
      },
      /the run at a\.js:4/,
    ],
    "a policy that is to have no fallback": [
      {
        "a.js": `${HEAD}import { protectedFetch } from "llm-recourse";\nconst api = new OpenAI({ fetch: protectedFetch(llm) });\nexport const ask = (input) => ${CALL};\n`,
        "llm-policy.js": policyWith("{ fallbackModels: [] }"),
      },
      /`fallbackModels: \[\]`/,
    ],
    "a call that its author has accepted": [
      {
        "a.js": BARE.replace(
          "export",
          "// eslint-disable-next-line llm-recourse/no-unprotected-call\nexport",
        ),
      },
      /turns the rule off/,
    ],
    "a wrap whose policy has options, and is not its client's": [
      {
        "a.js": `import OpenAI from "openai";\nimport { policy } from "llm-recourse";\nconst api = new OpenAI();\nconst llm = policy({ fallbackModels: [] });\nexport const ask = (input) => llm.run(({ signal }) => ${CALL.replace("})", "}, { signal, maxRetries: 0 })")}, { name: "ask" });\n`,
      },
      /the run at a\.js:5/,
    ],
    "a client that is given another fetch": [
      {
        "a.js": `${HEAD}import { protectedFetch } from "llm-recourse";\nconst api = new OpenAI({ fetch: protectedFetch(llm) }).withOptions({ fetch });\nexport const ask = (input) => ${CALL};\n`,
        "llm-policy.js": policyWith(""),
      },
      /another `fetch`/,
    ],
    "a probe": [{ "a.js": BARE.replace("ask", "checkApiKey") }, /a probe/],
    "stored history": [
      {
        "a.js": BARE.replace("()", "({ maxRetries: 1 })").replace(
          "input })",
          "input, previous_response_id: input.id })",
        ),
      },
      /previous_response_id/,
    ],
  };
  for (const [title, [files, reason]] of Object.entries(UNREACHED))
    it(`lists ${title}, changes nothing, and exits with 1 if it reaches no call`, async () => {
      const { stdout, status } = await cliInProcess(project(files), FIX);
      assert.match(stdout.slice(stdout.indexOf("Out of the fallback's reach")), reason);
      assert.match(stdout, /can reach no call[^]*Changed nothing/);
      assert.equal(status, 1);
    });

  const PACKAGES = {
    "no AI SDK": [{}, "@ai-sdk/anthropic@3 zod", "@ai-sdk/anthropic"],
    "AI SDK 5": [{ ai: "^5.0.1", zod: "4" }, "@ai-sdk/anthropic@2", "@ai-sdk/anthropic"],
    "AI SDK 7": [{ ai: "^7.0.1", zod: "4" }, "@ai-sdk/anthropic@4", "@ai-sdk/anthropic"],
    "the provider": [{ "@ai-sdk/anthropic": "^2.0.0" }, undefined, "@ai-sdk/anthropic"],
    "the provider of AI SDK 4": [
      { ai: "4", "@ai-sdk/anthropic": "^1.2.0", zod: "3" },
      "anthropic-fallback@npm:@ai-sdk/anthropic@3",
      "anthropic-fallback",
    ],
  };
  for (const [title, [dependencies, install, name]] of Object.entries(PACKAGES))
    it(`names the package that suits a project with ${title}`, async () => {
      const cwd = project({ "package.json": { dependencies }, "a.js": BARE });
      const { stdout } = await cliInProcess(cwd, FIX);
      const imported = /\{ anthropic \} from "(.*)"/.exec(read(cwd, "llm-policy.js"))[1];
      assert.deepEqual([/run: npm install --save-prod (.*)/.exec(stdout)?.[1], imported], [install, name]);
    });

  for (const given of ["claude", "acme:m", "openai:", 'openai:m");run("'])
    it(`refuses ${given}, and writes nothing`, async () => {
      const cwd = project({ "a.js": BARE });
      const { status, stderr } = await cliInProcess(cwd, ["fix", "--fallback", given]);
      assert.match(stderr, /<provider>:<model>.*openai, anthropic, google/);
      assert.deepEqual([status, read(cwd, "a.js")], [2, BARE]);
    });

  it("is asked for by a plain fix, in its summary and in the policy's file, until there is one", async () => {
    const cwd = project({ "a.js": BARE.replaceAll("\n", "\r\n") });
    assert.match(
      (await cliInProcess(cwd, ["fix"])).stdout,
      /will not outlive an outage until its policy has a fallback/,
    );
    assert.match(read(cwd, "llm-policy.js"), /\/\/.*fallbackModels/);
    await cliInProcess(cwd, FIX);
    assert.doesNotMatch(read(cwd, "llm-policy.js"), /--fallback|[^\r]\n/);
    writeFiles(cwd, { "b.js": BARE });
    assert.doesNotMatch((await cliInProcess(cwd, ["fix"])).stdout, /outlive|Changed nothing/);
  });
});
