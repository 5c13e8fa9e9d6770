// A drill's refusals, as the real SDKs read them.
import { GoogleGenAI } from "@google/genai";
import assert from "node:assert/strict";
import { KINDS } from "../../runtime/classify/kinds.js";
import { REFUSALS } from "../../runtime/faults.js";
import { classify } from "../../runtime/index.js";
import { refusalAt } from "../../runtime/wire/errors.js";
import { CLIENTS } from "../support/clients.js";
import { useProviders } from "../support/policies.js";

const STAINLESS = {
  400: "BadRequestError",
  401: "AuthenticationError",
  404: "NotFoundError",
  429: "RateLimitError",
  500: "InternalServerError",
  503: "InternalServerError",
  529: "InternalServerError",
};

/** By client: the class of its error, and the statuses in which its vendor differs from OpenAI. */
const EXPECTED = {
  openai: [STAINLESS],
  "openai responses": [STAINLESS],
  groq: [STAINLESS],
  anthropic: [
    { ...STAINLESS, 529: "OverloadedError" },
    { overloaded: 529, quota: 400 },
  ],
  genai: ["ApiError", { auth: 400 }],
  "generative-ai": ["GoogleGenerativeAIFetchError", { auth: 400 }],
  "ai with openai": ["APICallError"],
  "ai with anthropic": ["APICallError", { overloaded: 529, quota: 400 }],
  ollama: ["ResponseError", { quota: 402 }],
  axios: ["AxiosError"],
};

const isGemini = (client) => client.startsWith("gen");
const at = (path, kind) => refusalAt(new URL(path, "http://127.0.0.1"), kind);

describe("a vendor's refusal", () => {
  const provide = useProviders();

  for (const [name, [classes, statuses = {}]] of Object.entries(EXPECTED))
    for (const [kind, usual] of Object.entries(REFUSALS).filter(
      ([kind]) => !(isGemini(name) && kind === "content_policy"),
    ))
      it(`is ${kind} to ${name}`, async () => {
        const { url } = await provide(({ path }) => at(path, kind));
        const status = statuses[kind] ?? usual.status;
        await assert.rejects(CLIENTS[name].call(url), (error) => {
          assert.equal(error.constructor.name.replace(/^_/, ""), classes[status] ?? classes);
          const failure = classify(error);
          assert.deepEqual(
            [failure.kind, failure.httpStatus, failure.retryAfterMs],
            [kind, status, kind === "rate_limit" ? 1000 : undefined],
          );
          return true;
        });
      });

  it("is a blocked prompt inside a 200 to genai, streamed or not", async () => {
    const { url } = await provide(({ path }) => at(path, "content_policy"));
    const { models } = new GoogleGenAI({ apiKey: "fake", httpOptions: { baseUrl: url } });
    const request = { model: "m", contents: "hi" };
    const answers = [await models.generateContent(request)];
    for await (const chunk of await models.generateContentStream(request)) answers.push(chunk);
    assert.deepEqual(
      answers.map(({ promptFeedback }) => promptFeedback.blockReason),
      ["SAFETY", "SAFETY"],
    );
  });

  it("is missing for the kinds that come with no error response", () => {
    for (const path of ["/v1/responses", "/v1/messages", "/v1beta/models/m:generateContent", "/api/chat"])
      assert.deepEqual(KINDS.filter((kind) => at(path, kind)).sort(), Object.keys(REFUSALS).sort());
  });

  it("goes by the path, and is OpenAI's for a thread's messages or an unknown API", () => {
    const openai = at("/v1/chat/completions", "overloaded");
    for (const path of ["https://api.anthropic.com/v1/chat/completions", "/v1/threads/t/messages", "/infer"])
      assert.deepEqual(at(path, "overloaded"), openai);
    assert.equal(at("/gateway/v1/messages?beta=true", "overloaded").status, 529);
    assert.match(at("/v1beta/models/m:embedContent", "overloaded").body, /UNAVAILABLE/);
  });
});
