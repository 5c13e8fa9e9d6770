// Workers AI runs only at Cloudflare. This is workerd's own binding, in front of a stand-in for the service.
import { buildSync } from "esbuild";
import { Miniflare, Response } from "miniflare";
import assert from "node:assert/strict";
import { classify } from "../../../runtime/index.js";
import { workersAi } from "../../../eslint-plugin/sdks/workers-ai.js";
import { scratchApp, writeFiles } from "../../support/files.js";
import { fix, rulesBroken } from "../../support/lint.js";
import { typeErrors } from "../../support/type-check.js";

const SOURCE = `export async function ask(env: { AI: Ai }, text: string) {
  return await env.AI.run("@cf/meta/llama-3.2-3b-instruct", { messages: [{ role: "user", content: text.trim() }] });
}

export async function askUntil(env: { AI: Ai }, signal: AbortSignal) {
  return await env.AI.run("@cf/meta/llama-3.2-1b-instruct", { prompt: "hi" }, { signal });
}
`;
const ENTRY = `import * as bare from "./bare.ts";
import * as fixed from "./fixed.ts";
import { classify } from "llm-recourse";
export default {
  async fetch(request, env) {
    const asked = {
      "/bare": () => bare.ask(env, "hi"),
      "/fixed": () => fixed.ask(env, "hi"),
      "/cancelled": () => fixed.askUntil(env, AbortSignal.abort()),
    }[new URL(request.url).pathname]();
    return Response.json(await asked.catch((error) => ({ name: error.name, kind: classify(error).kind })));
  },
};`;
const BINDING = `import { Ai } from "cloudflare-internal:ai-api";\nexport default (env) => new Ai(env.SERVICE);`;

/** From developers.cloudflare.com/workers-ai/platform/errors: code, status, description, and our kind. */
const DOCUMENTED = [
  [5007, 400, "No such model m or task", "not_found"],
  [5004, 400, "Invalid data type for base64 input: number", "bad_request"],
  [3039, 400, "Finetune is missing required files", "bad_request"],
  [3003, 400, "Request is missing headers or body: body", "bad_request"],
  [5018, 403, "The account is not allowed to access this model", "auth"],
  [5016, 403, "User has not agreed to Llama3.2 model terms", "auth"],
  [3023, 403, "Service unavailable for account", "auth"],
  [3041, 403, "The account is not allowed to access this model", "auth"],
  [5019, 405, "Request trying to use deprecated SDK version", "bad_request"],
  [5005, 405, "The model m does not support LoRa inference", "bad_request"],
  [3042, 404, "The model name is invalid", "not_found"],
  [3006, 413, "Request is too large", "token_limit"],
  [3007, 408, "Request timeout", "timeout"],
  [3008, 408, "Request was aborted", "timeout"],
  [3036, 429, "You have used up your daily free allocation of 10,000 neurons.", "quota"],
  [3040, 429, "No more data centers to forward the request to", "overloaded"],
];

describe("Workers AI, on workerd", function () {
  this.timeout(120_000);
  const cwd = scratchApp();
  const wrap = (code) => fix(code, /^Wrap the call in a retry policy$/, { cwd });
  let worker, fixed, script, requests;

  function serve() {
    const reply = script[Math.min(requests++, script.length - 1)];
    const [internalCode, status, description] = DOCUMENTED.find(([code]) => code === reply) ?? [];
    const body = status ? { internalCode, description, name: "AiError" } : { response: reply };
    return new Response(JSON.stringify(body), { status, headers: { "content-type": "application/json" } });
  }

  async function meet(path, ...replies) {
    script = replies;
    requests = 0;
    return [await (await worker.dispatchFetch(`http://127.0.0.1${path}`)).json(), requests];
  }

  before(() => {
    fixed = wrap(wrap(SOURCE));
    writeFiles(cwd, { "bare.ts": SOURCE, "fixed.ts": fixed });
    const { outputFiles } = buildSync({
      stdin: { contents: ENTRY, resolveDir: cwd },
      bundle: true,
      format: "esm",
      conditions: ["workerd"],
      write: false,
    });
    worker = new Miniflare({
      host: "127.0.0.1",
      // Otherwise it downloads a sample of Cloudflare's request data.
      cf: false,
      workers: [
        {
          modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
          compatibilityDate: "2026-04-01",
          wrappedBindings: { AI: "binding" },
        },
        {
          name: "binding",
          modules: [{ type: "ESModule", path: "binding.js", contents: BINDING }],
          serviceBindings: { SERVICE: serve },
        },
      ],
    });
  });
  after(() => worker?.dispose());

  it("each documented error has its kind, and the bare binding sends what the table says", async () => {
    for (const [code, , , kind] of DOCUMENTED)
      assert.deepEqual(
        [code, await meet("/bare", code)],
        [code, [{ name: "AiError", kind }, workersAi.attempts]],
      );
  });

  it("a code means nothing in another's error", () => {
    assert.equal(classify(new Error("3040: the order is closed")).kind, "unknown");
  });

  it("a used-up allocation is a quota in the REST API too", () => {
    const body = { errors: [{ code: 3036, message: DOCUMENTED.find(([code]) => code === 3036)[2] }] };
    assert.equal(classify({ status: 429, body }).kind, "quota");
  });

  it("the edit meets a blip, a used-up quota, a cancellation and an outage", async () => {
    assert.deepEqual(await meet("/fixed", 3040, "hello"), [{ response: "hello" }, 2]);
    assert.deepEqual(await meet("/fixed", 3036), [{ name: "AiError", kind: "quota" }, 1]);
    assert.deepEqual(await meet("/cancelled", "hello"), [{ name: "AbortError", kind: "aborted" }, 0]);
    assert.deepEqual(await meet("/fixed", 3040), [{ name: "AiError", kind: "overloaded" }, 3]);
  });

  it("the edit adds no signal, hands over the caller's, type-checks and lints clean", () => {
    assert.match(
      fixed,
      /\(\) => env\.AI\.run\("[^"]+", request\),\s+\{ name: "ask", target: \[env\.AI, "@cf/,
    );
    assert.match(fixed, /name: "askUntil", target: .*, signal \}/);
    assert.deepEqual(rulesBroken(fixed, { cwd }), []);
    const globals = "../../node_modules/@cloudflare/workers-types/index.d.ts";
    assert.deepEqual(typeErrors(cwd, ["fixed.ts", globals], { types: [], lib: ["lib.es2022.d.ts"] }), []);
  });
});
