import { ChatOpenAI } from "@langchain/openai";
import { generateText, wrapLanguageModel } from "ai";
import assert from "node:assert/strict";
import v8 from "node:v8";
import vm from "node:vm";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { simulate } from "../../runtime/adapters/testing.js";
import { protectedFetch } from "../../runtime/index.js";
import { MAJORS } from "../support/ai-sdks.js";
import { aiModelAt, anthropicAt, apiKey, openaiAt, request } from "../support/clients.js";
import { answer } from "../support/fake-provider.js";
import { httpError, onFakeClock, quick, scripted, useProviders } from "../support/policies.js";
import { until } from "../support/until.js";

const viaMiddleware = (llm, model) =>
  generateText({
    model: wrapLanguageModel({ model, middleware: policyMiddleware(llm) }),
    prompt: "hi",
    maxRetries: 0,
  });

/** Each reaches the model "m" at `url` with the same key. A run's call need not send anything. */
const TO_OPENAI = {
  protectedFetch: (llm, url) =>
    openaiAt(url, { fetch: protectedFetch(llm) }).chat.completions.create(request),
  "protectedFetch, another API": (llm, url) =>
    openaiAt(url, { fetch: protectedFetch(llm) }).responses.create({ model: "m", input: "hi" }),
  middleware: (llm, url) => viaMiddleware(llm, aiModelAt(url)),
  "a client and models": (llm, url) => llm.run(() => "a", { target: openaiAt(url), models: ["m"] }),
  "a client and a model": (llm, url) => llm.run(() => "a", { target: [openaiAt(url), "m"] }),
  "an AI SDK model": (llm, url) => llm.run(() => "a", { target: aiModelAt(url) }),
  "a LangChain model": (llm, url) =>
    llm.run(() => "a", {
      target: new ChatOpenAI({ model: "m", apiKey, configuration: { baseURL: `${url}/v1` } }),
    }),
};
const anthropicKey = { apiKey: "fake-anthropic-key" };
const TO_ANTHROPIC = {
  protectedFetch: (llm, url) =>
    anthropicAt(url, { ...anthropicKey, fetch: protectedFetch(llm) }).messages.create({
      ...request,
      max_tokens: 9,
    }),
  middleware: (llm, url) => viaMiddleware(llm, MAJORS[7].claudeAt(url, "m")),
  "a client and a model": (llm, url) => llm.run(() => "a", { target: [anthropicAt(url, anthropicKey), "m"] }),
};

for (const [vendor, routes] of Object.entries({ openai: TO_OPENAI, anthropic: TO_ANTHROPIC })) {
  describe(`one endpoint, key and model, through ${vendor}'s SDKs`, () => {
    const provide = useProviders();
    async function answeredOn(llm, url) {
      const answered = [];
      for (const [name, route] of Object.entries(routes))
        await route(llm, url).then(
          () => answered.push(name),
          () => {},
        );
      return answered;
    }

    for (const base of ["", "/gateway/tenant", "/v2/endpoint/openai"]) {
      it(`are one target with one limit, at the path "${base}"`, async () => {
        const { url } = await provide([answer()]);
        const llm = quick({ rateLimit: { requestsPerMinute: 1 }, timeout: { waitMs: 0 } });
        assert.deepEqual([await answeredOn(llm, url + base), llm.health().length], [["protectedFetch"], 1]);
      });
    }

    const USES = {
      disable: (selector) => {
        const llm = quick();
        llm.disable(selector);
        return llm;
      },
      simulate: (tier) => {
        const llm = quick();
        simulate(llm, { kind: "auth", tier });
        return llm;
      },
      rateLimit: async (selector, url) => {
        const llm = quick({ rateLimit: [{ for: selector, requestsPerMinute: 1 }], timeout: { waitMs: 0 } });
        await routes.protectedFetch(llm, url);
        return llm;
      },
    };
    for (const [use, make] of Object.entries(USES)) {
      it(`are picked on every route by the same selectors, in ${use}`, async () => {
        const { url } = await provide([answer()]);
        const probe = quick();
        await routes.middleware(probe, url);
        for (const selector of [vendor, new URL(url).host, "m", probe.health()[0].target, "first"])
          assert.deepEqual(await answeredOn(await make(selector, url), url), [], selector);
        assert.deepEqual(await answeredOn(await make("google", url), url), Object.keys(routes));
      });
    }
  });
}

describe("a vendor's name as a selector", () => {
  it("does not pick another vendor that is reached through its SDK", async () => {
    const { llm } = onFakeClock();
    llm.disable("openai");
    // No request is sent: each is only a run's target.
    const statusAt = async (target) => (await llm.track(() => "a", { target })).status;
    for (const at of [openaiAt, aiModelAt]) {
      assert.equal(await statusAt(at("https://api.groq.com/openai")), "success");
      assert.equal(await statusAt(at("https://proxy.example")), "failed");
    }
  });
});

describe("a target", () => {
  it("keeps no error, which may hold a prompt, even while its breaker is open", async () => {
    v8.setFlagsFromString("--expose-gc");
    const gc = vm.runInNewContext("gc");
    const { llm } = onFakeClock({ maxAttempts: 1, breaker: { threshold: 1, resetAfterMs: 60_000 } });
    const errors = [];
    for (const status of [503, 429, 401]) {
      const fail = () => {
        const error = httpError(status);
        errors.push(new WeakRef(error));
        throw error;
      };
      await llm.track(fail, { target: String(status) });
    }
    const keptAfterGc = () => (gc(), errors.filter((error) => error.deref()).length);
    // The engine may hold on to a closure for a moment. The policy's clock stands still, so what it keeps never goes.
    await until("the errors to be collected", () => keptAfterGc() === 0);
    assert.deepEqual([keptAfterGc(), llm.health()[0].state], [0, "open"]);
  });

  it("is another for each endpoint, whatever its path begins with", async () => {
    const { llm } = onFakeClock();
    for (const path of ["v2/a/openai", "v2/b/openai", "api/a", "api/b"])
      await llm.run(() => "a", { target: [openaiAt(`http://127.0.0.1:9/${path}`), "m"] });
    assert.equal(llm.health().length, 4);
  });

  it("is one for a URL with its headers in any form, and for Google's two ways to name a model", async () => {
    const { llm } = onFakeClock();
    const [url, headers] = ["http://127.0.0.1:9/v1", { authorization: "fake" }];
    for (const rest of [
      [headers, "m"],
      [new Headers(headers), "m"],
      [headers, "models/m"],
    ])
      await llm.run(() => "a", { target: [url, ...rest] });
    assert.equal(llm.health().length, 1);
  });

  it("gives the log its model, where the run has no `models`", async () => {
    const { llm } = onFakeClock();
    const { attempts } = await llm.track(scripted(httpError(400)), {
      target: [openaiAt("http://127.0.0.1:9"), "claude-x@20250101"],
    });
    assert.equal(attempts[0].model, "claude-x@20250101");
  });
});
