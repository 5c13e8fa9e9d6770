// A fallback gets the request that it would get alone.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { z } from "zod";
import { policyMiddleware } from "../../runtime/adapters/ai-sdk.js";
import { askWith, MAJORS } from "../support/ai-sdks.js";
import { toolCall } from "../support/dialects.js";
import { answer, failure } from "../support/fake-provider.js";
import { quick, useProviders } from "../support/policies.js";

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
const PDF = Buffer.from("%PDF-1.4");
const withFile = (mediaType, data) => [
  {
    role: "user",
    content: [
      { type: "text", text: "What is this?" },
      { type: "file", mediaType, data },
    ],
  },
];
/** Like the AI SDK's own, it leaves alone what the model says it can fetch. It opens no connection. */
const downloadIfNeeded = async (files) =>
  files.map((file) => (file.isUrlSupportedByModel ? null : { data: PDF, mediaType: "application/pdf" }));

const downloadAll = (files) => downloadIfNeeded(files.map(() => ({})));

function withTool(sdk, more) {
  const look = sdk.tool({
    inputSchema: z.object({ at: z.string() }),
    execute: async ({ at }) => `seen ${at}`,
    ...more,
  });
  return { prompt: "Look", tools: { look }, stopWhen: sdk.stepCountIs(2) };
}

const REQUESTS = {
  text: () => ({ prompt: "Hello" }),
  "an image": () => ({ prompt: withFile("image/png", PNG) }),
  "an image by URL": () => ({ prompt: withFile("image/png", new URL("http://127.0.0.1:9/a.png")) }),
  "a PDF by URL": () => ({ prompt: withFile("application/pdf", new URL("http://127.0.0.1:9/a.pdf")) }),
  "a tool call": (sdk) => withTool(sdk),
};

const plays = (asked) =>
  asked.json.tools && !asked.text.includes("seen")
    ? toolCall(asked, "look", { at: "sky" })
    : answer("It is blue.");

function wrapped(sdk, model, fallback, llm = quick()) {
  return sdk.wrapLanguageModel({ model, middleware: policyMiddleware(llm, { fallbackModels: [fallback] }) });
}

// Each major with every generation of providers. It cannot run a newer one, so "alone" is then on that one's own major.
for (const host of [5, 6, 7]) {
  for (const generation of [5, 6, 7]) {
    describe(`under AI SDK ${host}, a fallback made for ${generation}`, () => {
      const provide = useProviders();
      const { sdk } = MAJORS[host];
      const aloneSdk = MAJORS[Math.max(host, generation)].sdk;
      const requests = { ...REQUESTS };
      if (host === 7) {
        const file = { type: "file", mediaType: "image/png", data: { type: "data", data: PNG } };
        requests["a tool's image"] = () =>
          withTool(sdk, {
            toModelOutput: () => ({ type: "content", value: [{ type: "text", text: "seen" }, file] }),
          });
      }

      for (const [title, settingsFor] of Object.entries(requests)) {
        it(`gets ${title} as it would alone`, async () => {
          for (const route of ["generateText", "streamText"]) {
            for (const [first, second] of [
              ["modelAt", "claudeAt"],
              ["claudeAt", "modelAt"],
            ]) {
              const [down, up] = [await provide([failure(401)]), await provide(plays)];
              const fallback = MAJORS[generation][second](up.url);
              async function view(by, model, download) {
                const { text, finishReason, tokens } = await askWith(by, route, {
                  model,
                  experimental_download: download,
                  ...settingsFor(by),
                });
                return { text, finishReason, tokens, sent: up.requests.splice(0).map(({ json }) => json) };
              }
              // OpenAI's chat models take a PDF only as bytes, and what has been downloaded goes to every model.
              const alone = await view(
                aloneSdk,
                fallback,
                title.includes("PDF") ? downloadAll : downloadIfNeeded,
              );
              const behind = await view(
                sdk,
                wrapped(sdk, MAJORS[host][first](down.url), fallback),
                downloadIfNeeded,
              );
              assert.equal(alone.text, "It is blue.");
              // How a schema is written is up to each major.
              for (const sent of generation > host ? [...alone.sent, ...behind.sent] : [])
                sent.tools &&= sent.tools.length;
              assert.deepEqual(behind, alone, `${route}, ${second}`);
            }
          }
        });
      }
    });
  }
}

describe("under AI SDK 5, a newer fallback", () => {
  const provide = useProviders();
  const { sdk, modelAt } = MAJORS[5];

  for (const generation of [6, 7]) {
    it(`made for ${generation} gets a tool's image`, async () => {
      const [down, up] = [await provide([failure(401)]), await provide(plays)];
      const data = PNG.toString("base64");
      const value = [
        { type: "text", text: "seen" },
        { type: "media", mediaType: "image/png", data },
      ];
      const model = wrapped(sdk, modelAt(down.url), MAJORS[generation].claudeAt(up.url));
      await askWith(sdk, "generateText", {
        model,
        ...withTool(sdk, { toModelOutput: () => ({ type: "content", value }) }),
      });
      assert.equal(up.requests[1].json.messages.at(-1).content[0].content[1].source.data, data);
    });
  }
});

describe("a fallback", () => {
  const provide = useProviders();
  const { sdk, modelAt, claudeAt } = MAJORS[7];
  const headers = {
    Authorization: "Bearer tenant",
    "helicone-auth": "a",
    "x-upstream": "Bearer b",
    "x-trace-id": "t",
  };

  const FALLBACKS = {
    "of another vendor": [(_first, other) => claudeAt(other.url), undefined],
    "of another vendor behind the same kind of client": [
      (_first, other) => modelAt(other.url, "n"),
      "Bearer fake-openai-key",
    ],
    "of another vendor behind the same gateway": [(first) => claudeAt(first.url), undefined],
    "whose address cannot be seen": [
      (_first, other) => sdk.wrapLanguageModel({ model: modelAt(other.url, "n"), middleware: {} }),
      "Bearer fake-openai-key",
    ],
    "of the same vendor": [(first) => modelAt(first.url, "n"), "Bearer tenant"],
  };
  for (const [title, [fallbackAt, authorization]] of Object.entries(FALLBACKS)) {
    const isTrusted = authorization === "Bearer tenant";
    it(`${title} gets a call's headers ${isTrusted ? "with" : "without"} its credentials`, async () => {
      for (const route of ["generateText", "streamText"]) {
        const [first, other] = [await provide([failure(401), answer()]), await provide([answer()])];
        await askWith(sdk, route, {
          model: wrapped(sdk, modelAt(first.url), fallbackAt(first, other)),
          prompt: "Hi",
          headers,
        });
        const [toFirst, toFallback] = [...first.requests, ...other.requests].map((asked) => asked.headers);
        assert.deepEqual(
          [
            toFirst.authorization,
            toFallback.authorization,
            toFallback["x-trace-id"],
            "helicone-auth" in toFallback,
            "x-upstream" in toFallback,
          ],
          ["Bearer tenant", authorization, "t", isTrusted, isTrusted],
        );
      }
    });
  }

  it("leaves the wrapped model the addresses that only its provider can read, and those that all take", async () => {
    const [video, anywhere] = [/^https:\/\/videos\.example\//, /^https?:\/\/.*$/];
    const model = Object.assign(modelAt("http://127.0.0.1:9"), { supportedUrls: { "*": [video, anywhere] } });
    assert.deepEqual(await wrapped(sdk, model, modelAt("http://127.0.0.1:9")).supportedUrls, {
      "*": [video],
      "image/*": [video, anywhere],
    });
  });

  it("that the AI SDK could not run either is left out, with one warning", async () => {
    const provider = await provide([failure(401)]);
    const ancient = Object.assign(claudeAt(provider.url), { specificationVersion: "v1" });
    const warn = mock.method(console, "warn", () => {});
    try {
      const model = wrapped(MAJORS[5].sdk, MAJORS[5].modelAt(provider.url), ancient);
      for (let count = 0; count < 2; count++)
        await assert.rejects(askWith(MAJORS[5].sdk, "generateText", { model, prompt: "Hi" }), {
          statusCode: 401,
        });
    } finally {
      warn.mock.restore();
    }
    assert.deepEqual([provider.requests.length, warn.mock.calls.length], [2, 1]);
    assert.match(warn.mock.calls[0].arguments[0], /claude is left out.*v1.*v2/);
  });
});
