import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { GoogleGenAI } from "@google/genai";
import { HTTPClient, Mistral } from "@mistralai/mistralai";
import { generateText, wrapLanguageModel } from "ai";
import Groq from "groq-sdk";
import assert from "node:assert/strict";
import OpenAI, { AzureOpenAI } from "openai";
import { ReportBuilder } from "../../report/index.js";
import { skipInWords } from "../../report/runs/words.js";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { policy, protectedFetch } from "../../runtime/index.js";
import { APPS } from "../support/apps.js";
import { aiModelAt, anthropicAt, openaiAt, PROMPT, request } from "../support/clients.js";
import { modelOf } from "../support/editor.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { PROVIDERS } from "../support/fallback-models.js";
import { drain, logged, quick, useProviders } from "../support/policies.js";
import { until } from "../support/until.js";
import { says } from "../support/vendors/brains.js";
import { useVendors } from "../support/vendors/index.js";

const claudeAt = (url, options = {}) =>
  createAnthropic({ baseURL: `${url}/v1`, apiKey: "fake-second-key", ...options })("claude");
const overloadedEvent = { chunks: ([first]) => [first, 'data: {"error":{"code":"overloaded"}}\n\n'] };
const page = { body: "<html>", headers: { "content-type": "text/html" } };
const textOf = ({ choices }) => choices[0].message.content;

async function warningsOf(work) {
  const [warnings, { warn }] = [[], console];
  console.warn = (message) => warnings.push(message);
  await work().finally(() => (console.warn = warn));
  return warnings;
}

describe("a fallback of the same API", () => {
  const provide = useProviders();

  it("changes the model alone, and says so in a header and in the log", async () => {
    const { url, requests } = await provide(({ json }) => (json.model === "m" ? failure(404) : answer()));
    const { fetch, steps, end } = logged({ fallbackModels: [{ model: "small" }] });
    const client = openaiAt(url, { fetch, defaultHeaders: { "x-team": "a" } });
    const { data, response } = await client.chat.completions.create({ ...request, n: 2 }).withResponse();
    assert.deepEqual([textOf(data), response.headers.get("x-recourse-status")], ["hello", "fallback"]);
    const [first, second] = requests;
    assert.deepEqual(second.json, { ...first.json, model: "small" });
    assert.deepEqual(second.headers, { ...first.headers, "content-length": `${second.text.length}` });
    assert.deepEqual([steps(), end().status], [["primary not_retryable", "small ok"], "fallback"]);
  });

  const azure = (endpoint, fetch) =>
    new AzureOpenAI({ endpoint, apiKey: "first", apiVersion: "1", fetch }).chat.completions.create(request);
  const gemini = (baseUrl, fetch) =>
    new GoogleGenAI({ apiKey: "first", httpOptions: { baseUrl, fetch, apiVersion: "v1beta" } }).models
      .generateContentStream({ model: "m", contents: "Hi" })
      .then(drain);
  const chat = (url, fetch) => openaiAt(url, { fetch }).chat.completions.create(request);
  const messages = (url, fetch) => anthropicAt(url, { fetch }).messages.create({ ...request, max_tokens: 9 });
  const raw = (url, fetch) =>
    fetch(`${url}/v1/models/m:generateContent?key=first`, { method: "POST", body: "{}" });
  const renamed = (url, fetch) =>
    openaiAt(url, { fetch, defaultHeaders: { "user-agent": "mine" } }).chat.completions.create(request);
  const groq = (baseURL, fetch) =>
    new Groq({ baseURL, apiKey: "first", fetch }).chat.completions.create(request);
  const mistral = (serverURL, fetcher) =>
    new Mistral({ serverURL, apiKey: "first", httpClient: new HTTPClient({ fetcher }) }).chat.complete(
      request,
    );
  const ROUTES = [
    [azure, "", "/openai/deployments/n/chat/completions?api-version=1", "api-key: second"],
    [azure, "/openai", "/openai/deployments/n/chat/completions?api-version=1", "api-key: second"],
    [azure, "/v1/", "/v1/chat/completions", "authorization: Bearer second"],
    [gemini, "", "/v1beta/models/n:streamGenerateContent?alt=sse", "x-goog-api-key: second"],
    [chat, "/api/v1", "/api/v1/chat/completions", "authorization: Bearer second"],
    [chat, "", "/chat/completions", "authorization: Bearer second"],
    [messages, "/anthropic", "/anthropic/v1/messages", "authorization: Bearer second"],
    [messages, "/v1", "/v1/messages", "authorization: Bearer second"],
    [chat, "/models", "/models/chat/completions", "authorization: Bearer second"],
    [azure, "/v1beta/openai/", "/v1beta/openai/chat/completions", "authorization: Bearer second"],
    [renamed, "/gateway", "/gateway/chat/completions", "authorization: Bearer second"],
    [groq, "/groq", "/groq/openai/v1/chat/completions", "authorization: Bearer second"],
    [groq, "/api/v1", "/api/v1/chat/completions", "authorization: Bearer second"],
    [mistral, "/mistral", "/mistral/v1/chat/completions", "authorization: Bearer second"],
    [raw, "", "/v1/models/n:generateContent", "x-goog-api-key: second"],
  ];
  for (const [ask, base, path, key] of ROUTES) {
    it(`takes ${ask.name} to ${path} for a base URL that ends in "${base}"`, async () => {
      const [first, second] = [await provide([failure(503)]), await provide([answer()])];
      const entry = { model: "n", baseURL: second.url + base, apiKey: "second" };
      await ask(first.url, logged({ fallbackModels: [entry] }).fetch);
      const [asked] = second.requests;
      const keys = Object.entries(asked.headers).filter(([name]) => /key|auth/.test(name));
      assert.deepEqual([asked.path, keys.map((pair) => pair.join(": "))], [path, [key]]);
      assert.notEqual(asked.json.model, "m");
    });
  }

  it("gives a second key neither the first's organisation nor its place in the query", async () => {
    const { url, requests } = await provide([failure(401), answer(), failure(401), answer()]);
    const { fetch } = logged({ fallbackModels: [{ apiKey: "second" }] });
    await openaiAt(url, { fetch, organization: "org" }).chat.completions.create(request);
    await raw(url, fetch);
    assert.deepEqual(
      [requests[1].headers.authorization, requests[1].headers["openai-organization"], requests[3].path],
      ["Bearer second", undefined, "/v1/models/m:generateContent"],
    );
  });

  it("gives a second key of Anthropic's no workspace of the first's", async () => {
    const { url, requests } = await provide([failure(401), answer()]);
    const { fetch } = logged({ fallbackModels: [{ apiKey: "second" }] });
    await anthropicAt(url, { fetch }).messages.create({ ...request, max_tokens: 9, workspace_id: "w" });
    assert.deepEqual(
      requests.map(({ headers }) => headers["anthropic-workspace-id"]),
      ["w", undefined],
    );
  });

  it("keeps the key from another path of a gateway", async () => {
    const { url, requests } = await provide([failure(503), answer()]);
    await chat(`${url}/one`, logged({ fallbackModels: [{ baseURL: `${url}/other/v1` }] }).fetch);
    assert.deepEqual(
      [requests[1].path, requests[1].headers.authorization],
      ["/other/v1/chat/completions", undefined],
    );
  });

  it("sends embeddings to another host, but never to another model", async () => {
    const [first, second] = [await provide([failure(503)]), await provide([{ body: { data: [] } }])];
    const fallbackModels = [{ model: "n" }, claudeAt(second.url), { baseURL: `${second.url}/v1` }];
    const { fetch, end } = logged({ fallbackModels });
    await openaiAt(first.url, { fetch }).embeddings.create({ model: "m", input: "a" });
    assert.deepEqual(
      second.requests.map(({ json }) => json.model),
      ["m"],
    );
    assert.deepEqual(
      end().skipped.map(({ field }) => field),
      ["model", "model"],
    );
  });

  it("leaves uploads, threads and lookups with the first account", async () => {
    const [first, second] = [await provide([failure(503)]), await provide([answer()])];
    const { fetch } = logged({ fallbackModels: [{ baseURL: second.url }], degrade: () => "sorry" });
    for (const path of [
      "files",
      "batches",
      "threads/t/messages",
      "messages/batches",
      "agents/completions",
      "models/m:batchGenerateContent",
    ])
      assert.equal(
        (await fetch(`${first.url}/v1/${path}`, { method: "POST", body: "{}" })).status,
        503,
        path,
      );
    assert.equal((await fetch(`${first.url}/v1/chat/completions`)).status, 503);
    assert.equal(second.requests.length, 0);
  });

  it("continues a stored response only at the account that has it", async () => {
    const { url, requests } = await provide([failure(404), answer()]);
    const { fetch, end } = logged({ fallbackModels: [{ apiKey: "second" }, { model: "n" }] });
    await openaiAt(url, { fetch }).responses.create({
      model: "m",
      input: "a",
      previous_response_id: "resp_1",
    });
    assert.deepEqual([requests[1].json.model, requests[1].json.previous_response_id], ["n", "resp_1"]);
    assert.deepEqual(end().skipped, [
      { tier: "fallback 1", reason: "not_carried", field: "previous_response_id" },
    ]);
  });

  it("reads Groq's ceiling, although that speaks of the context", async () => {
    const message =
      "`max_tokens` must be less than or equal to `8192`, which is less than the `context_window`";
    const { url, requests } = await provide([failure(404), failure(400, { message }), answer()]);
    const { fetch } = logged({ fallbackModels: [{ model: "small" }] });
    await openaiAt(url, { fetch }).chat.completions.create({ ...request, max_tokens: 20_000 });
    assert.equal(requests[2].json.max_tokens, 8192);
  });

  it("does not take the input's length for a ceiling", async () => {
    const message = "input length and `max_tokens` exceed context limit: 1200 + 20000 > 20000";
    const { url, requests } = await provide([failure(404), failure(400, { message })]);
    const { fetch } = logged({ fallbackModels: [{ model: "small" }] });
    await assert.rejects(anthropicAt(url, { fetch }).messages.create({ ...request, max_tokens: 20_000 }));
    assert.equal(requests.length, 2);
  });

  it("lowers an output limit to the ceiling that the fallback names, once", async () => {
    const tooHigh = failure(400, {
      message: "max_tokens: 20000 > 8192, which is the maximum for small-20241022",
    });
    const { url, requests } = await provide(({ json }) => (json.model === "m" ? failure(503) : tooHigh));
    const { fetch, steps } = logged({ fallbackModels: [{ model: "small" }] });
    await assert.rejects(anthropicAt(url, { fetch }).messages.create({ ...request, max_tokens: 20_000 }), {
      status: 503,
    });
    assert.deepEqual(
      requests.map(({ json }) => json.max_tokens),
      [20_000, 20_000, 8192],
    );
    assert.deepEqual(steps().slice(1), ["small adapt", "small not_retryable"]);
  });
});

describe("a request that cannot be carried over", () => {
  const provide = useProviders();
  const user = (...content) => ({ messages: [{ role: "user", content }] });
  const tool = (name, parameters) => ({ tools: [{ type: "function", function: { name, parameters } }] });
  const CASES = {
    n: { n: 2 },
    logprobs: { logprobs: true },
    web_search_options: { web_search_options: {} },
    top_secret_knob: { top_secret_knob: false },
    unknown: { [PROMPT]: 1 },
    "messages.content.input_audio": user({ type: "input_audio", input_audio: { data: "", format: "wav" } }),
    "messages.content.file.file_id": user({ type: "file", file: { file_id: "file-1" } }),
    "messages.name": { messages: ["Ann", "Bo"].map((name) => ({ role: "user", name, content: "Hi" })) },
    prefill: { messages: [...request.messages, { role: "assistant", content: "{" }] },
    "tools.name": tool("a.b"),
    "tools.schema.anyOf": tool("a", { anyOf: [] }),
    body: { messages: 3 },
  };
  for (const [field, fields] of Object.entries(CASES)) {
    it(`passes the tier over for ${field}, and the first vendor keeps its attempts`, async () => {
      const [first, second] = [await provide([failure(503)]), await provide([answer()])];
      const options = { fallbackModels: [claudeAt(second.url)], maxAttempts: 3, failoverAfterMs: 0 };
      const { fetch, records, end } = logged({}, options);
      const client = openaiAt(first.url, { fetch, maxRetries: 2 });
      await assert.rejects(client.chat.completions.create({ ...request, ...fields }), { status: 503 });
      assert.deepEqual([first.requests.length, second.requests.length], [3, 0]);
      assert.deepEqual(end().skipped, [{ tier: "claude", reason: "not_carried", field }]);
      const [run] = modelOf(records).runs;
      assert.equal(
        skipInWords(run, run.end.skipped[0]),
        `Passed over claude: the request's ${field} could not be carried over to it.`,
      );
      assert.doesNotMatch(JSON.stringify(records), /private/);
    });
  }

  it("is named in the report's advice", async () => {
    const { url } = await provide([failure(503)]);
    const { fetch, records } = logged({ fallbackModels: [claudeAt(url)] });
    const body = JSON.stringify({ ...request, n: 2 });
    for (let count = 0; count < 20; count++) await fetch(`${url}/chat/completions`, { method: "POST", body });
    const builder = new ReportBuilder();
    for (const run of modelOf(records).runs) builder.add(run);
    assert.match(builder.report().advice[0].remedy, /passed over, since it could not take the request's n\./);
  });

  it("goes on to a model that can fetch its file, and downloads nothing", async () => {
    const [first, second] = [await provide([failure(503)]), await provide([answer()])];
    const { fetch, end } = logged({ fallbackModels: [aiModelAt(second.url, "chat"), claudeAt(second.url)] });
    const url = `${first.url}/paper.pdf`;
    const input = [{ role: "user", content: [{ type: "input_file", file_url: url }] }];
    await openaiAt(first.url, { fetch }).responses.create({ model: "m", input });
    assert.deepEqual([end().skipped[0].field, first.requests.length], ["file.url", 1]);
    assert.deepEqual(second.requests[0].json.messages[0].content[0].source, { type: "url", url });
  });
});

describe("what a fallback's provider cannot be asked", () => {
  const start = useVendors();
  async function through(provider, brain, kind = "openai") {
    const second = await start(PROVIDERS[provider].kind, { brain });
    const { url } = await start(kind, { down: true });
    return { url, second, ...logged({ fallbackModels: [PROVIDERS[provider].modelAt(second)] }) };
  }

  it("ends the text at a stop sequence", async () => {
    const { url, fetch } = await through("openai.responses", says("one two END three"), "anthropic");
    const { messages } = anthropicAt(url, { fetch });
    const body = { ...request, max_tokens: 99, stop_sequences: ["END"] };
    for (const got of [await messages.create(body), await messages.stream(body).finalMessage()])
      assert.deepEqual(
        [got.content[0].text, got.stop_reason, got.stop_sequence],
        ["one two ", "stop_sequence", "END"],
      );
  });

  it("gives a list for a schema that is one", async () => {
    const { url, fetch, second } = await through("openai.chat", says('{"value":["a"]}'), "google");
    const { models } = new GoogleGenAI({ apiKey: "fake", httpOptions: { baseUrl: url, fetch } });
    const config = {
      responseMimeType: "application/json",
      responseSchema: { type: "ARRAY", items: { type: "STRING" } },
    };
    const asked = { model: "m", contents: "Hi", config };
    const { chunks } = await drain(await models.generateContentStream(asked));
    assert.deepEqual(
      [(await models.generateContent(asked)).text, chunks.map(({ text }) => text).join("")],
      ['["a"]', '["a"]'],
    );
    assert.deepEqual(second.requests[0].json.response_format.json_schema.schema.properties, {
      value: { type: "array", items: { type: "string" } },
    });
  });

  it("gets JSON mode from Claude", async () => {
    const { url, fetch } = await through("anthropic", ({ tools }) => ({
      calls: [{ name: tools[0].name, input: { a: 1 } }],
    }));
    const body = { ...request, response_format: { type: "json_object" } };
    assert.equal(textOf(await openaiAt(url, { fetch }).chat.completions.create(body)), '{"a":1}');
  });

  it("keeps to one call when parallel calls are off", async () => {
    const calls = ["a", "b"].map((name) => ({ name, input: {} }));
    const { url, fetch } = await through("google", () => ({ calls }));
    const tools = calls.map(({ name }) => ({ type: "function", function: { name } }));
    const { choices } = await openaiAt(url, { fetch }).chat.completions.create({
      ...request,
      tools,
      parallel_tool_calls: false,
    });
    assert.deepEqual(
      choices[0].message.tool_calls.map((call) => call.function.name),
      ["a"],
    );
  });

  it("gives Vertex's calls no ids, and Gemini's stream as an array if it has no alt=sse", async () => {
    const { url, fetch } = await through(
      "anthropic",
      () => ({ calls: [{ name: "a", input: {} }] }),
      "google",
    );
    const body = JSON.stringify({
      contents: { parts: { text: "Hi" } },
      tools: [{ function_declarations: [{ name: "a" }] }],
    });
    const response = await fetch(`${url}/v1/publishers/google/models/m:streamGenerateContent`, {
      method: "POST",
      body,
    });
    const [{ candidates }] = await response.json();
    assert.deepEqual(candidates[0].content.parts[0].functionCall, { name: "a", args: {} });
  });

  it("moves a later system message to the start", async () => {
    const { url, fetch, second } = await through("google", says("ok"));
    const messages = [
      ["system", "A"],
      ["user", "1"],
      ["assistant", "2"],
      ["system", "B"],
      ["user", "3"],
    ];
    await openaiAt(url, { fetch }).chat.completions.create({
      model: "m",
      messages: messages.map(([role, content]) => ({ role, content })),
    });
    assert.deepEqual([second.answered[0].system, second.answered[0].turns.length], ["A\n\nB", 3]);
  });

  const tools = [{ type: "function", function: { name: "a" } }];
  for (const [title, fields] of Object.entries({
    JSON: { response_format: { type: "json_object" } },
    "tool call": { tools, tool_choice: "required" },
  })) {
    it(`fails an answer that lacks the ${title} that was asked for`, async () => {
      const { url, fetch, records, end } = await through("google", says("Plain words."));
      const { completions } = openaiAt(url, { fetch }).chat;
      await assert.rejects(completions.create({ ...request, ...fields }), { status: 503 });
      assert.equal(records.at(-2).kind, "format");
      const { error } = await drain(await completions.create({ ...request, ...fields, stream: true }));
      assert.deepEqual([error.code, end().status, end().kind], ["STREAM_INTERRUPTED", "failed", "format"]);
    });
  }
});

describe("the ways of other SDKs, hosts and provider versions", () => {
  const provide = useProviders();
  const start = useVendors();
  const tools = ["a", "b"].map((name) => ({ type: "function", function: { name } }));
  const calling = (name) => () => ({ calls: [{ name, input: { n: 1 } }] });
  async function ask(provider, major, brain, fields, path = "chat/completions") {
    const second = await start(PROVIDERS[provider].kind, { brain });
    const { url } = await provide([failure(503)]);
    const { fetch } = logged({ fallbackModels: [PROVIDERS[provider].modelAt(second, major)] });
    const response = await fetch(`${url}/v1/${path}`, {
      method: "POST",
      body: JSON.stringify({ ...request, ...fields }),
    });
    return { status: response.status, text: await response.text(), sent: second.requests[0]?.json };
  }
  /** What the second of two requests holds, when a fallback of the same API is asked. */
  async function resent(entry, path, body) {
    const { url, requests } = await provide([failure(404), answer()]);
    await logged({ fallbackModels: [entry] }).fetch(`${url}/v1/${path}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    return requests[1]?.json;
  }

  it("carries what OpenAI Agents, Mistral and Groq add to a request", async () => {
    const said = { type: "text", text: "Hi", role: "assistant", refusal: null, annotations: [{}] };
    const messages = [
      ...request.messages,
      { role: "assistant", content: [said], prefix: false },
      ...request.messages,
    ];
    const fields = { messages, tools, tool_choice: "any", random_seed: 1, reasoning_format: "hidden" };
    const { status, sent } = await ask("anthropic", 7, calling("a"), fields);
    assert.deepEqual([status, sent.tool_choice], [200, { type: "any" }]);
  });

  it("streams a call to Mistral's SDK in one piece", async () => {
    const { text } = await ask("anthropic", 7, calling("a"), { model: "mistral-large", tools, stream: true });
    assert.deepEqual(text.match(/"function":{.*?}"}/g), [
      '"function":{"name":"a","arguments":"{\\"n\\":1}"}',
    ]);
  });

  it("signs foreign calls for Gemini's Chat Completions, in both directions", async () => {
    const { text } = await ask("anthropic", 7, calling("a"), { model: "gemini-3-pro", tools });
    const { message } = JSON.parse(text).choices[0];
    const signed = { google: { thought_signature: "skip_thought_signature_validator" } };
    assert.deepEqual(message.tool_calls[0].extra_content, signed);
    const { url, requests } = await provide([answer()]);
    const messages = [{ role: "assistant", tool_calls: [{ id: "1", function: { name: "a" } }] }];
    await resent({ model: "gemini-3-pro", baseURL: url }, "chat/completions", { model: "m", messages });
    assert.deepEqual(requests[0].json.messages[0].tool_calls[0].extra_content, signed);
  });

  it("holds the fallback to the tool that was named, or to none", async () => {
    const forced = { tools, tool_choice: tools[0], response_format: { type: "json_object" } };
    const { status, sent } = await ask("anthropic", 7, calling("b"), forced);
    assert.deepEqual([status, sent.tool_choice], [503, { type: "tool", name: "a" }]);
    assert.equal((await ask("google", 7, calling("a"), { tools, tool_choice: "none" })).status, 503);
  });

  it("tells an older provider's model that a tool has failed", async () => {
    const messages = [
      ...request.messages,
      { role: "assistant", content: [{ type: "tool_use", id: "1", name: "a", input: {} }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "1", is_error: true, content: "/tmp" }] },
    ];
    const { sent } = await ask("openai.chat", 5, says("ok"), { messages }, "messages");
    assert.equal(sent.messages.at(-1).content, '{"error":"/tmp"}');
  });

  it("leaves out what the fallback would refuse, and has it store nothing", async () => {
    const sampled = await ask("anthropic", 5, says("ok"), { temperature: 0.5, top_p: 0.5 });
    assert.deepEqual([sampled.status, sampled.sent.temperature], [200, 0.5]);
    const { text, sent } = await ask("google", 7, says("one 6 two"), { stop: [..."123456"] });
    assert.deepEqual([textOf(JSON.parse(text)), sent.generationConfig.stopSequences.length], ["one ", 4]);
    const json = await ask("openai.responses", 7, says("{}"), { response_format: { type: "json_object" } });
    assert.deepEqual([json.sent.store, /JSON/.test(JSON.stringify(json.sent.input))], [false, true]);
  });

  it("does not take a cut for the output limit", async () => {
    const cut =
      'data: {"candidates":[{"content":{"parts":[{"text":"half"}]}}],"usageMetadata":{"candidatesTokenCount":1}}\n\n';
    const [first, second] = [
      await provide([failure(503)]),
      await provide([answer("", { chunks: () => [cut] })]),
    ];
    const { fetch } = logged({
      fallbackModels: [PROVIDERS.google.modelAt({ url: second.url, key: "fake" }, 6)],
    });
    const stream = await openaiAt(first.url, { fetch }).chat.completions.create({ ...request, stream: true });
    assert.equal((await drain(stream)).error?.code, "STREAM_INTERRUPTED");
  });

  it("turns thinking off for another model, with what clears it", async () => {
    const messages = [...request.messages, { role: "assistant", content: [{ type: "tool_use", id: "1" }] }];
    const context_management = { edits: [{ type: "clear_thinking_20251015" }] };
    const body = { model: "m", messages, thinking: { type: "enabled" }, context_management };
    assert.deepEqual(await resent({ model: "n" }, "messages", body), {
      model: "n",
      messages,
      context_management: { edits: [] },
    });
  });

  it("names the output limit as OpenAI's reasoning models want it", async () => {
    const sent = await resent({ model: "gpt-5-mini" }, "chat/completions", { ...request, max_tokens: 9 });
    assert.deepEqual([sent.max_tokens, sent.max_completion_tokens], [undefined, 9]);
  });

  it("passes another account over for a compacted conversation, on both routes", async () => {
    const input = [{ type: "compaction", encrypted_content: "x" }];
    assert.equal(await resent({ apiKey: "second" }, "responses", { model: "m", input }), undefined);
    const [first, second] = [await provide([failure(503)]), await provide([answer()])];
    const { llm, end } = logged({}, { fallbackModels: [claudeAt(second.url)] });
    const model = wrapLanguageModel({ model: aiModelAt(first.url), middleware: policyMiddleware(llm) });
    const messages = [
      { role: "assistant", content: [{ type: "custom", kind: "openai.compaction" }] },
      ...request.messages,
    ];
    await assert.rejects(generateText({ model, messages, maxRetries: 0 }), { statusCode: 503 });
    assert.equal(end().skipped[0].field, "compaction");
  });
});

describe("a run with fallbacks under protectedFetch", () => {
  const provide = useProviders();
  const start = useVendors();
  async function between(firstScript, secondScript, options = {}, clientOptions = {}) {
    const [first, second] = [await provide(firstScript), await provide(secondScript)];
    const run = logged({ fallbackModels: [claudeAt(second.url)], ...options });
    const { completions } = openaiAt(first.url, { fetch: run.fetch, ...clientOptions }).chat;
    async function streamed() {
      const { data, response } = await completions.create({ ...request, stream: true }).withResponse();
      const { chunks, error } = await drain(data);
      const text = chunks.map(({ choices }) => choices[0].delta.content ?? "").join("");
      return [text, error?.code ?? response.headers.get("x-recourse-status")];
    }
    return { ...run, first, second, streamed, ask: (more) => completions.create({ ...request, ...more }) };
  }

  it("throws the first vendor's own error when every tier fails, and the SDK adds no attempt", async () => {
    const { ask, first, second } = await between([failure(500)], [failure(401)], {}, { maxRetries: 2 });
    for (const stream of [false, true]) await assert.rejects(ask({ stream }), OpenAI.InternalServerError);
    assert.deepEqual([first.requests.length, second.requests.length], [2, 2]);
  });

  it("falls back behind a stream that fails before its content, but not after", async () => {
    const cut = answer("half", { chunks: (all) => all.slice(0, 2) });
    const { streamed, second } = await between([answer("a", overloadedEvent), cut], [answer("spare")]);
    assert.deepEqual(await streamed(), ["spare", "fallback"]);
    assert.deepEqual([(await streamed())[1], second.requests.length], ["STREAM_INTERRUPTED", 1]);
  });

  it("does not pass off a fallback's stream that was cut as whole", async () => {
    const { streamed, end } = await between(
      [failure(503)],
      [answer("half", { chunks: (all) => all.slice(0, 3) })],
    );
    assert.deepEqual([(await streamed())[1], end().status], ["STREAM_INTERRUPTED", "failed"]);
  });

  it("throws a fallback's error event that comes after its content", async () => {
    const failing =
      'event: error\ndata: {"type":"error","error":{"type":"overloaded_error","message":"Busy"}}\n\n';
    const { ask, end } = await between(
      [failure(503)],
      [answer("half", { chunks: (all) => [...all.slice(0, 3), failing], gapMs: 20 })],
    );
    const { error } = await drain(await ask({ stream: true }));
    assert.deepEqual([error.cause.message, end().status, end().kind], ["Busy", "failed", "overloaded"]);
  });

  it("cancels the fallback's request when the reader leaves", async () => {
    const endless = answer("more", { chunks: (all) => all.slice(0, 3), ending: "hang" });
    const { ask, second } = await between([failure(503)], [endless]);
    for await (const { choices } of await ask({ stream: true })) if (choices[0].delta.content) break;
    assert.equal(await second.requests[0].wasCancelled, true);
  });

  it("obeys fallbackOn", async () => {
    const { ask } = await between([failure(401), failure(503)], [answer("spare")], {
      fallbackOn: ["overloaded"],
    });
    await assert.rejects(ask(), { status: 401 });
    assert.equal(textOf(await ask()), "spare");
  });

  it("hedges a hang, also one between a stream's headers and its content", async () => {
    const silent = answer("a", { chunks: ([first]) => [first], ending: "hang" });
    const { ask, streamed, first } = await between([noAnswer, silent], [answer("spare")], {
      hedgeAfterMs: 150,
    });
    assert.deepEqual([textOf(await ask()), await streamed()], ["spare", ["spare", "fallback"]]);
    assert.deepEqual(await Promise.all(first.requests.map(({ wasCancelled }) => wasCancelled)), [true, true]);
  });

  it("starts the fallback with the SDK's retry after its own timeout, and soon first", async () => {
    const { ask, records } = await between(
      [noAnswer],
      [answer("spare")],
      {},
      { timeout: 1000, maxRetries: 2 },
    );
    const answers = await Promise.all(["a", "b", "c"].map((user) => ask({ user })));
    assert.deepEqual([...answers, await ask()].map(textOf), Array(4).fill("spare"));
    assert.deepEqual(records.at(-1).skipped, [{ tier: "primary", reason: "hanging" }]);
  });

  it("takes no vendor for hanging that answers other calls meanwhile", async () => {
    const script = ({ json }) => (json.user ? noAnswer : answer());
    const { ask, first } = await between(script, [answer("spare")], {}, { timeout: 1500, maxRetries: 1 });
    const slow = Promise.all(["a", "b", "c"].map((user) => ask({ user })));
    await until("three requests", () => first.requests.length >= 3);
    await ask();
    await slow;
    assert.equal(textOf(await ask()), "hello");
  });

  it("lets no empty answer of a hedge's beat the first vendor", async () => {
    const slow = answer("hello", { delayMs: 400 });
    const { ask, streamed, second } = await between([slow], [answer("")], { hedgeAfterMs: 0 });
    assert.deepEqual(
      [textOf(await ask()), await streamed(), second.requests.length],
      ["hello", ["hello", null], 2],
    );
  });

  it("leaves the first vendor all the SDK's tries while the fallback hangs", async () => {
    const answersLast = ({ headers }) => (headers["x-stainless-retry-count"] === "2" ? answer() : noAnswer);
    const { ask } = await between(answersLast, [noAnswer], {}, { timeout: 700, maxRetries: 2 });
    assert.equal(textOf(await ask()), "hello");
  });

  it("adds no attempt when the first vendor cannot be reached and the fallback refuses", async () => {
    const { ask, first, second } = await between([{ drops: true }], [failure(401)], {}, { maxRetries: 1 });
    await assert.rejects(ask(), OpenAI.APIConnectionError);
    assert.deepEqual([first.requests.length, second.requests.length], [1, 1]);
  });

  it("throws the first vendor's error after a fallback's 200 that holds no answer", async () => {
    const noAnswers = [
      page,
      { body: { error: "Unexpected endpoint" } },
      { body: "OK", headers: { "content-type": "text/plain" } },
      ...["", "null", '"OK"', "[]"].map((body) => ({
        body,
        headers: { "content-type": "application/json" },
      })),
      { body: { choices: null, base_resp: { status_msg: "insufficient balance" } } },
      { body: { choices: [], error: { message: "It failed.", code: 500 } } },
      { body: { type: "message", content: [{ type: "text", text: "Another API's" }] } },
    ];
    const cases = [
      [answer("a", overloadedEvent), true],
      ...noAnswers.flatMap((reply) => [
        [reply, true],
        [reply, false],
      ]),
    ];
    for (const [reply, stream] of cases) {
      const { url } = await provide([reply]);
      const { ask, end } = await between([failure(401)], [], { fallbackModels: [{ baseURL: url }] });
      await assert.rejects(ask({ stream }), OpenAI.AuthenticationError);
      assert.equal(end().status, "failed");
    }
  });

  const speak = async ({ audio }) =>
    (await audio.speech.create({ model: "m", voice: "v", input: "a" })).text();
  async function askedOf(reply, ask) {
    const [first, second] = [await provide([failure(401)]), await provide([reply])];
    const { fetch } = logged({ fallbackModels: [{ baseURL: second.url }] });
    return ask(openaiAt(first.url, { fetch }));
  }

  it("takes no page, error or greeting for a fallback's embeddings, moderation or speech", async () => {
    const input = { model: "m", input: "a" };
    const asks = [(it) => it.embeddings.create(input), (it) => it.moderations.create(input), speak];
    for (const reply of [page, { body: { error: "Unexpected endpoint" } }, { body: { message: "Welcome" } }])
      for (const ask of asks) await assert.rejects(askedOf(reply, ask), OpenAI.AuthenticationError);
  });

  it("passes on a fallback's speech, and a transcript of any type", async () => {
    assert.equal(await askedOf({ body: "sound", headers: { "content-type": "audio/mpeg" } }, speak), "sound");
    const transcribe = ({ audio }) =>
      audio.transcriptions.create({ model: "m", file: new File(["a"], "a.mp3"), response_format: "text" });
    for (const reply of [{ body: '"hello"' }, { ...page, body: "hello" }])
      assert.equal(await askedOf(reply, transcribe), "hello");
  });

  it("keeps the health of a gateway's vendors apart", async () => {
    const script = ({ headers }) => (headers["x-vendor"] ? answer() : failure(401));
    const { ask, first } = await between(script, [], { fallbackModels: [{ headers: { "x-vendor": "b" } }] });
    for (let count = 0; count < 5; count++) await ask();
    assert.equal(first.requests.length, 3 + 5);
  });

  it("loses neither an answer nor the vendor's error to a callback that is wrong", async () => {
    const options = { fallbackModels: () => ["sk-secret"], degrade: () => undefined };
    const { ask, first } = await between([answer(), failure(400)], [], options, { maxRetries: 2 });
    const warnings = await warningsOf(async () => {
      assert.equal(textOf(await ask()), "hello");
      await assert.rejects(ask(), OpenAI.BadRequestError);
    });
    assert.equal(first.requests.length, 2);
    assert.match(warnings.join("\n"), /^[^\n]*fallbackModels has failed(?!.*secret).*\n.*degrade[^\n]*$/);
  });

  for (const [name, api] of Object.entries(APPS)) {
    it(`gives the text of degrade as an answer of ${name}`, async () => {
      const vendor = await start(api.kind, { down: true });
      const { fetch, end } = logged({ degrade: ({ kind }) => `Sorry: ${kind}` });
      for (const isStream of [false, true]) {
        assert.deepEqual(await api.at(vendor, { fetch, isStream }).ask({ text: "Hi" }), {
          text: "Sorry: overloaded",
          finish: api.finishes.stop,
          usage: [0, 0],
          model: "degraded",
        });
        assert.equal(end().status, "degraded");
      }
    });
  }

  it("degrades behind a stream that has opened, but not where JSON is asked for", async () => {
    const script = [answer("a", overloadedEvent), failure(503)];
    const { ask, streamed, end } = await between(script, [failure(500)], { degrade: () => "Sorry" });
    assert.deepEqual(await streamed(), ["Sorry", "degraded"]);
    await assert.rejects(ask({ response_format: { type: "json_object" } }), { status: 503 });
    assert.equal(end().status, "failed");
  });

  it("logs the fallback's model, request id and tokens, and follows a simulated outage", async () => {
    const { ask, llm, records } = await between([answer()], [answer("spare")]);
    llm.disable("openai");
    assert.equal(textOf(await ask()), "spare");
    const { model, requestId, inputTokens, target } = records.at(-2);
    assert.deepEqual([model, requestId, inputTokens > 0], ["claude", "req_fake", true]);
    assert.match(target, /^127\.0\.0\.1:\d+ #\w+ claude$/);
  });
});

describe("a policy's fallbackModels", () => {
  const provide = useProviders();

  it("serve both routes, may depend on the model, and give way to a route's own", async () => {
    const [first, second] = [await provide([failure(503)]), await provide([answer("spare")])];
    const llm = quick({ maxAttempts: 1, fallbackModels: (id) => ({ m: [claudeAt(second.url)] })[id] });
    const viaFetch = (model, options) =>
      openaiAt(first.url, { fetch: protectedFetch(llm, options) })
        .chat.completions.create({ ...request, model })
        .then(textOf);
    const viaMiddleware = async (id, options) => {
      const model = wrapLanguageModel({
        model: aiModelAt(first.url, id),
        middleware: policyMiddleware(llm, options),
      });
      return (await generateText({ model, prompt: "Hi", maxRetries: 0 })).text;
    };
    for (const ask of [viaFetch, viaMiddleware]) {
      assert.equal(await ask("m"), "spare");
      await assert.rejects(ask("other"), /unavailable/);
      await assert.rejects(ask("m", { fallbackModels: [] }), /unavailable/);
    }
  });

  for (const isProtected of [false, true]) {
    it(`are each tried once ${isProtected ? "when they are under the policy too" : "and leave out the model asked for"}`, async () => {
      const { url, requests } = await provide([failure(503)]);
      const ids = isProtected ? ["n", "o"] : ["m", "n", "o"];
      const llm = quick({ maxAttempts: 1, fallbackModels: () => ids.map((id) => provider.chat(id)) });
      const fetch = protectedFetch(llm);
      const provider = createOpenAI({ baseURL: `${url}/v1`, apiKey: "fake", ...(isProtected && { fetch }) });
      const model = wrapLanguageModel({ model: provider.chat("m"), middleware: policyMiddleware(llm) });
      await assert.rejects(openaiAt(url, { fetch, apiKey: "fake" }).chat.completions.create(request));
      await assert.rejects(generateText({ model, prompt: "Hi", maxRetries: 0 }));
      assert.equal(requests.map(({ json }) => json.model).join(""), "mnomno");
    });
  }

  it("warn at the first request if one has no key", async () => {
    const { url } = await provide([answer()]);
    const { fetch } = logged({}, { fallbackModels: [claudeAt(url, { apiKey: undefined })] });
    const ask = () => openaiAt(url, { fetch }).chat.completions.create(request);
    const warnings = await warningsOf(() => ask().then(ask));
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /the fallback claude cannot answer.*ANTHROPIC_API_KEY/);
  });

  it("are refused at start-up if they are wrong, with no key in the message", () => {
    const provider = createOpenAI({ baseURL: "http://127.0.0.1:9", apiKey: "fake" });
    const ofSdk4 = { modelId: "m", specificationVersion: "v1", doStream() {} };
    const never = ["sk-secret", provider, provider.embedding("e"), ofSdk4, undefined, Promise.resolve(), {}];
    const sameApi = [
      { apiKey: undefined },
      { model: "n", apiKey: "" },
      { apiKey: "sk-secret\nkey" },
      { baseURL: "http://me:secret@127.0.0.1" },
      { baseUrl: "http://127.0.0.1" },
      { baseURL: "localhost:1/?key=secret" },
      { headers: { "x-key": undefined } },
      { headers: { "a b": "secret" } },
    ];
    const isRefusal = (error) =>
      error instanceof TypeError &&
      /fallbackModels\[0\]/.test(error.message) &&
      !error.message.includes("secret");
    for (const entry of [...never, ...sameApi])
      assert.throws(() => protectedFetch(policy(), { fallbackModels: [entry] }), isRefusal);
    for (const entry of [...never, { model: "n" }])
      assert.throws(() => policy({ fallbackModels: [entry] }), isRefusal);
    assert.throws(() => policy({ fallbackModels: provider("m") }), /fallbackModels must be an array/);
  });
});
