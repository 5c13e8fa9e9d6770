import assert from "node:assert/strict";
import fc from "fast-check";
import { classify, isPermanent, isRetryable } from "../../runtime/index.js";
import { CLIENTS } from "../support/clients.js";
import { answerBody } from "../support/dialects.js";
import { answer, failure, noAnswer } from "../support/fake-provider.js";
import { drain, httpError, quick, useProviders } from "../support/policies.js";

const openai = (status, fields, headers) => ({
  speaks: "openai",
  status,
  headers,
  body: { error: { message: "No.", ...fields } },
});
const anthropic = (status, type, message, details) => ({
  speaks: "anthropic",
  status,
  body: { type: "error", error: { type, message, details } },
});
const gemini = (code, status, message, ...details) => ({
  speaks: "gemini",
  status: code,
  body: { error: { code, status, message, details } },
});
const bedrock = (status, name, message) => ({
  speaks: "bedrock",
  status,
  headers: { "x-amzn-errortype": name },
  body: { message },
});
const plain = (speaks, status, body) => ({ speaks, status, body });
const quota = (quotaId) => ({
  "@type": "type.googleapis.com/google.rpc.QuotaFailure",
  violations: [{ quotaId }],
});
const retryInfo = (retryDelay) => ({ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay });

/** A 200 whose usual body has `from` replaced. */
function finishing(speaks, path, from, to) {
  return {
    speaks,
    status: 200,
    body: JSON.parse(JSON.stringify(answerBody({ path }, "half an ans")).replace(from, to)),
  };
}

/** Kind, reply, and the hint if there is one. */
const daily = (wait) =>
  `Rate limit reached for m in organization x on requests per day (RPD): Limit 9, Used 9. Please try again in ${wait}.`;
const tooLong = (param) =>
  openai(400, { code: "string_above_max_length", param, message: `Invalid '${param}': string too long.` });
const CASES = [
  ["rate_limit", openai(429, { code: "rate_limit_exceeded", message: daily("8.64s") }), 8640],
  ["rate_limit", openai(429, { code: "rate_limit_exceeded", message: daily("1m26.4s") }), 86_400],
  ["quota", openai(429, { code: "rate_limit_exceeded", message: daily("7h12m5s") })],
  ["rate_limit", openai(429, { message: "Daily request limit exceeded" }, { "retry-after": "2" }), 2000],
  ["overloaded", openai(503, { message: "Down for maintenance. Try again in 10 minutes." })],
  ["quota", openai(429, { type: "budget_exceeded", code: "429" })],
  ["token_limit", openai(400, { message: "[input_too_large] No." })],
  ["token_limit", tooLong("messages[0].content")],
  ["bad_request", tooLong("input[2].call_id")],
  [
    "overloaded",
    plain("openai", 400, { error: "Model was unloaded while the request was still in queue.." }),
  ],
  ["overloaded", plain("openai", 400, { error: 'Failed to load model "m". Error: Operation canceled.' })],
  ["bad_request", plain("openai", 400, { error: 'Failed to load model "m". Error: the file is corrupt.' })],
  ["server", finishing("openai", "/chat/completions", '"stop"', '"abort"')],
  [
    "rate_limit",
    openai(429, {
      code: "rate_limit_exceeded",
      message: "Too fast on requests per min. Please try again in 1m2.5s. See billing to upgrade.",
    }),
    62_500,
  ],
  ["rate_limit", openai(429, { message: "Please try again in 120ms." }), 120],
  [
    "rate_limit",
    openai(402, { metadata: { limit_source: "openrouter_in_flight_budget" } }, { "retry-after": "4" }),
    4000,
  ],
  ["quota", openai(429, { type: "insufficient_quota" })],
  ["quota", openai(429, { code: "organization_usage_limit_exceeded" })],
  [
    "quota",
    openai(429, {
      code: "rate_limit_exceeded",
      message: "Limit hit on tokens per day (TPD). Please try again in 7m.",
    }),
  ],
  [
    "quota",
    openai(429, {
      code: "429",
      message: "Over the call rate of this tier. Please retry after 86400 seconds.",
    }),
  ],
  [
    "token_limit",
    openai(429, { code: "rate_limit_exceeded", message: "Request too large for m on tokens per min." }),
  ],
  ["token_limit", openai(400, { code: "context_length_exceeded" })],
  ["token_limit", openai(500, { type: "server_error", message: "Context size has been exceeded." })],
  ["content_policy", openai(400, { code: "content_filter" })],
  ["content_policy", openai(403, { message: "m requires moderation. Your input was flagged." })],
  [
    "format",
    openai(400, { code: "json_validate_failed", failed_generation: "rate limit, per day, flagged" }),
  ],
  ["not_found", openai(400, { code: "model_decommissioned" })],
  ["auth", openai(401, { type: "invalid_request_error" })],
  ["bad_request", openai(400, { type: "api_error", message: "Unknown parameter: timeout." })],
  ["overloaded", openai(503, { type: "invalid_request_error" })],
  ["server", { ...plain("openai", 502, "<h1>Bad gateway</h1>"), headers: { "content-type": "text/html" } }],
  ["server", openai(200, { code: 502, message: "The upstream provider broke." })],
  ["incomplete_output", finishing("openai", "/chat/completions", '"stop"', '"length"')],
  ["content_policy", finishing("openai", "/chat/completions", '"stop"', '"content_filter"')],
  [
    "incomplete_output",
    finishing(
      "responses",
      "/responses",
      '"status":"completed"',
      '"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}',
    ),
  ],
  [
    "rate_limit",
    anthropic(
      429,
      "rate_limit_error",
      "Over 9,000 input tokens per minute. Reduce the prompt length or the maximum tokens requested.",
    ),
  ],
  ["quota", anthropic(429, "rate_limit_error", "No.", { error_code: "workspace_spend_limit_reached" })],
  ["quota", anthropic(400, "invalid_request_error", "You have reached your specified API usage limits.")],
  [
    "token_limit",
    anthropic(400, "invalid_request_error", "input length and max_tokens exceed context limit: 9 + 9 > 10"),
  ],
  ["overloaded", anthropic(529, "overloaded_error", "Busy")],
  ["content_policy", finishing("anthropic", "/messages", "end_turn", "refusal")],
  ["timeout", finishing("anthropic", "/messages", "end_turn", "server_timeout")],
  ["server", finishing("openai", "/chat/completions", '"stop"', '"network_error"')],
  ["content_policy", finishing("responses", "/responses", '"output_text","text"', '"refusal","refusal"')],
  ["content_policy", finishing("gemini", "generateContent", "STOP", "MODEL_ARMOR")],
  ["server", finishing("interactions", "/interactions", "completed", "failed")],
  ["incomplete_output", finishing("interactions", "/interactions", "completed", "incomplete")],
  [
    "token_limit",
    plain("openai", 400, {
      code: "invalid-argument",
      error: "This model's maximum prompt length is 8 but it got 9.",
    }),
  ],
  ["quota", openai(429, { code: "subscription:free-usage-exhausted" })],
  [
    "rate_limit",
    openai(429, { code: "RateLimitReached", message: "Over 24 per 60s. Please wait 9 seconds." }),
    9000,
  ],
  ["format", finishing("anthropic", "/messages", "end_turn", "schema_enforcement_failed")],
  [undefined, finishing("anthropic", "/messages", "end_turn", "pause_turn")],
  [
    "rate_limit",
    gemini(
      429,
      "RESOURCE_EXHAUSTED",
      "You exceeded your current quota.",
      quota("TokensPerMinutePerModel"),
      retryInfo("12.5s"),
    ),
    12_500,
  ],
  [
    "quota",
    gemini(
      429,
      "RESOURCE_EXHAUSTED",
      "You exceeded your current quota.",
      quota("TokensPerMinutePerModel"),
      quota("RequestsPerDayPerModel"),
      retryInfo("9s"),
    ),
  ],
  [
    "quota",
    gemini(
      429,
      "RESOURCE_EXHAUSTED",
      "Quota exceeded for metric: x, limit: 0, model: m. Please retry in 5s.",
    ),
  ],
  [
    "auth",
    gemini(400, "INVALID_ARGUMENT", "No.", {
      "@type": "type.googleapis.com/google.rpc.ErrorInfo",
      reason: "API_KEY_INVALID",
    }),
  ],
  [
    "token_limit",
    gemini(
      400,
      "INVALID_ARGUMENT",
      "The input token count (9) exceeds the maximum number of tokens allowed (8).",
    ),
  ],
  ["content_policy", plain("gemini", 200, { promptFeedback: { blockReason: "OTHER" } })],
  ["format", finishing("gemini", "generateContent", "STOP", "MALFORMED_FUNCTION_CALL")],
  ["rate_limit", bedrock(429, "ThrottlingException", "Too many tokens, please wait before trying again.")],
  ["overloaded", bedrock(429, "ModelNotReadyException", "Soon.")],
  ["not_found", bedrock(400, "ValidationException", "The provided model identifier is invalid.")],
  ["server", { ...plain("bedrock", 502, "<h1>Bad gateway</h1>"), headers: { "content-type": "text/html" } }],
  ["token_limit", finishing("bedrock", "/converse", "end_turn", "model_context_window_exceeded")],
  ["not_found", plain("mistral", 400, { object: "error", type: "invalid_model", message: "No." })],
  ["token_limit", plain("cohere", 400, { message: "too many tokens: the prompt is over the limit" })],
  ["quota", plain("cohere", 429, { message: "This key is limited to 5 API calls / month." })],
  ["server", finishing("cohere", "/v2/chat", "COMPLETE", "ERROR")],
  ["not_found", plain("ollama", 404, { error: "model 'm' not found" })],
  [
    "bad_request",
    plain("ollama", 500, { error: "model requires more system memory (9 GiB) than is available (8 GiB)" }),
  ],
];

describe("classification through the real SDKs", () => {
  const provide = useProviders();

  async function firstAttempt(client, reply) {
    const provider = await provide([reply], client.protocol);
    return (await quick({ maxAttempts: 1 }).track(({ signal }) => client.call(provider.url, signal)))
      .attempts[0];
  }

  for (const [kind, reply, retryAfterMs] of CASES) {
    it(`${reply.speaks} ${reply.status} ${JSON.stringify(reply.body).slice(-70)} is ${kind}`, async () => {
      for (const [name, client] of Object.entries(CLIENTS).filter(
        ([, { speaks }]) => speaks === "any" || speaks === reply.speaks,
      )) {
        const attempt = await firstAttempt(client, reply);
        assert.deepEqual([name, attempt.kind, attempt.retryAfterMs], [name, kind, retryAfterMs]);
      }
    });
  }

  for (const [name, client] of Object.entries(CLIENTS)) {
    it(`${name} recovers from a 503, sends a 401 once, and knows a refused connection`, async () => {
      const outcomeOf = (provider) => quick().track(({ signal }) => client.call(provider.url, signal));
      const flaky = await provide([failure(503), answer()], client.protocol);
      assert.deepEqual([(await outcomeOf(flaky)).status, flaky.requests.length], ["success", 2]);
      const locked = await provide([failure(401)], client.protocol);
      assert.deepEqual([classify((await outcomeOf(locked)).error).kind, locked.requests.length], ["auth", 1]);
      const gone = await provide([], client.protocol);
      await gone.close();
      assert.deepEqual(
        (await outcomeOf(gone)).attempts.map(({ kind }) => kind),
        ["network", "network", "network"],
      );
    });

    it(`${name}'s empty answer is a flaw, and any other is none`, async () => {
      const kinds = [];
      for (const text of ["", "0"]) kinds.push((await firstAttempt(client, answer(text))).kind);
      assert.deepEqual(kinds, ["incomplete_output", undefined]);
    });

    if (client.takesNoSignal) continue;
    it(`${name}'s abort error is an abort`, async () => {
      const controller = new AbortController();
      const provider = await provide(() => (controller.abort(), noAnswer), client.protocol);
      assert.equal(
        classify(await client.call(provider.url, controller.signal).catch((error) => error)).kind,
        "aborted",
      );
    });
  }
});

describe("the header x-should-retry: true", () => {
  const provide = useProviders();
  const headers = { "x-should-retry": "true" };

  it("has a 400 retried, as the SDKs do, but not a quota that is used up", async () => {
    const requestsAfter = async (reply) => {
      const provider = await provide([reply, answer()]);
      await quick().track(({ signal }) => CLIENTS.openai.call(provider.url, signal));
      return provider.requests.length;
    };
    const usedUp = failure(429, { code: "insufficient_quota", headers });
    assert.deepEqual([await requestsAfter(failure(400, { headers })), await requestsAfter(usedUp)], [2, 1]);
    assert.equal(isPermanent(httpError(400, headers)), false);
  });
});

describe("an answer without text", () => {
  const kindOf = async (value) => (await quick().track(() => value)).attempts[0].kind;
  const chat = (message) => ({
    choices: [{ finish_reason: "stop", message: { role: "assistant", ...message } }],
  });

  it("is not empty if it holds anything else, nor if it is the application's own data", async () => {
    const ANSWERS = [
      chat({ content: null, tool_calls: [{ type: "function", function: { name: "f", arguments: "" } }] }),
      chat({ content: null, audio: { data: "AAAA" } }),
      { content: [{ type: "tool_use", name: "f", input: {} }], stop_reason: "end_turn" },
      { content: [], stop_reason: "pause_turn" },
      {
        candidates: [
          { finishReason: "STOP", content: { parts: [{ functionCall: { name: "f", args: {} } }] } },
        ],
      },
      {
        object: "response",
        status: "completed",
        output: [{ type: "image_generation_call", result: "AAAA" }],
      },
      { object: "response", status: "queued", output: [] },
      { choices: [], content: "", status: "completed" },
      { id: 1, status: "failed", steps: [] },
      { id: 1, status: "failed", agent: "planner", steps: [{ type: "search" }] },
      { id: 1, status: "failed", model: "m", errors: ["no such file"] },
      [],
    ];
    assert.deepEqual(
      await Promise.all(ANSWERS.map(kindOf)),
      ANSWERS.map(() => undefined),
    );
  });

  it("never replaces the answer in the cache", async () => {
    const cache = { store: new Map(), key: "k" };
    for (const value of ["good", "", chat({ content: "", annotations: [] })])
      await quick().run(() => value, { cache });
    assert.equal(await quick().run(() => Promise.reject(httpError(401)), { cache }), "good");
  });

  it("is returned at once if the server stopped it with a token to resume from", async () => {
    const stop_details = { type: "server_timeout", resumption: { type: "available", token: "t" } };
    const { status, attempts } = await quick().track(() => ({ stop_reason: "server_timeout", stop_details }));
    assert.deepEqual([status, attempts.length, attempts[0].kind], ["success", 1, "incomplete_output"]);
  });
});

describe("what an attempt logs of an answer", () => {
  const chunk = (content, more) => ({
    choices: [{ delta: { content }, finish_reason: content ? null : "stop" }],
    ...more,
  });
  async function streamed(...chunks) {
    let logged;
    await drain(
      quick({ maxAttempts: 1, onEvent: (record) => record.type === "attempt" && (logged = record) }).stream(
        () => ReadableStream.from(chunks),
      ),
    );
    return logged;
  }

  it("counts Gemini's thinking as output, and names its model", async () => {
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 40, thoughtsTokenCount: 3000 };
    const [{ outputTokens, model }] = (
      await quick().track(() => ({ usageMetadata, modelVersion: "gemini@1" }))
    ).attempts;
    assert.deepEqual([outputTokens, model], [3040, "gemini@1"]);
  });

  it("reads Groq's usage and error from x_groq", async () => {
    const usage = { prompt_tokens: 7, completion_tokens: 3 };
    const { inputTokens, outputTokens } = await streamed(chunk("a"), chunk("", { x_groq: { usage } }));
    assert.deepEqual([inputTokens, outputTokens], [7, 3]);
    assert.equal(
      (await streamed(chunk("a"), chunk("", { x_groq: { error: "over_capacity" } }))).status,
      "failed",
    );
  });
});

describe("input tokens", () => {
  const provide = useProviders();
  const edit = [
    /"input_tokens":7/,
    '"input_tokens":3,"cache_read_input_tokens":8000,"cache_creation_input_tokens":1000',
  ];

  for (const name of ["anthropic", "ai with anthropic", "langchain with anthropic"]) {
    it(`include the cached ones, through ${name}`, async () => {
      const provider = await provide([answer("hi", { edit })]);
      const { attempts } = await quick().track(({ signal }) => CLIENTS[name].call(provider.url, signal));
      assert.equal(attempts[0].inputTokens, 9003);
    });
  }

  it("are read from an interaction", async () => {
    const provider = await provide([answer()]);
    const { attempts } = await quick().track(({ signal }) =>
      CLIENTS["genai interactions"].call(provider.url, signal),
    );
    assert.deepEqual([attempts[0].inputTokens, attempts[0].outputTokens], [7, 3]);
  });
});

describe("classify", () => {
  const KINDS = [
    [{ type: "FORMAT_ERROR" }, "format"],
    [{ type: "INCOMPLETE_OUTPUT" }, "incomplete_output"],
    [new SyntaxError('Unexpected token, "rate limit per day" is not valid JSON'), "format"],
    [{ name: "AI_NoObjectGeneratedError", finishReason: "length" }, "incomplete_output"],
    [{ name: "AI_RetryError", lastError: { statusCode: 429 } }, "rate_limit"],
    [{ type: "api_error" }, "server"],
    [new Error("Request failed with status code 401"), "auth"],
    [new Error("OpenAI API error: 503 - busy"), "overloaded"],
    [new Error("Expected 404 rows but 500 came"), "unknown"],
    [new Error("empty reply"), "unknown"],
    [new TypeError("x is not a function"), "unknown"],
    [new Response("insufficient_quota", { status: 429 }), "rate_limit"],
  ];
  for (const [error, kind] of KINDS)
    it(`takes ${error.message ?? JSON.stringify(error)} for ${kind}`, () =>
      assert.equal(classify(error).kind, kind));

  it("takes a wait from a message only where it names a unit of time", () => {
    const WAITS = {
      "wait 1 more second": undefined,
      "wait 1 moment": undefined,
      "wait 3 steps": undefined,
      "wait 2 minutes": 120_000,
      "retry in 1 minute 30 seconds": 90_000,
      "retry after 500 milliseconds": 500,
    };
    const waitIn = (message) => [message, classify({ status: 429, message }).retryAfterMs];
    assert.deepEqual(Object.fromEntries(Object.keys(WAITS).map(waitIn)), WAITS);
  });

  it("calls an unknown error neither retryable nor permanent", () => {
    const verdicts = [httpError(503), httpError(401), new Error("x")].map((error) => [
      isRetryable(error),
      isPermanent(error),
    ]);
    assert.deepEqual(verdicts, [
      [true, false],
      [false, true],
      [false, false],
    ]);
  });

  it("never throws", () => {
    const loop = {};
    loop.cause = loop;
    for (const odd of [loop, new Proxy({}, { get: () => assert.fail() }), Object.create(null), Symbol("x")])
      assert.equal(classify(odd).kind, "unknown");
    const field = fc.constantFrom(
      "status",
      "headers",
      "error",
      "message",
      "code",
      "cause",
      "body",
      "name",
      "kind",
    );
    fc.assert(
      fc.property(
        fc.anything({ key: field, withBigInt: true, withMap: true }),
        (value) => typeof classify(value).retryable === "boolean",
      ),
      { seed: 1, numRuns: 500 },
    );
  });
});
