import assert from "node:assert/strict";
import { scratchApp } from "../support/files.js";
import { typeErrors } from "../support/type-check.js";

const COMPLETION = `{ id: "", object: "chat.completion", created: 0, model: "", choices: [{ index: 0, finish_reason: "stop", logprobs: null, message: { role: "assistant", content: "", refusal: null } }] }`;
const CHUNK = `{ id: "", object: "chat.completion.chunk", created: 0, model: "", choices: [{ index: 0, finish_reason: "stop", delta: {} }] }`;

// An unused @ts-expect-error is itself an error, so each of those lines must fail to compile.
const USAGE = `import OpenAI from "openai";
import { wrapEmbeddingModel, wrapImageModel, wrapLanguageModel } from "ai";
import { wrapLanguageModel as wrapV5 } from "ai-v5";
import { createOpenAI as createV5 } from "ai-openai-v5";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import { wrapLanguageModel as wrapV6 } from "ai-v6";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAI as createV6 } from "ai-openai-v6";
import { BedrockRuntimeClient, ConverseStreamCommand, type ConverseStreamOutput } from "@aws-sdk/client-bedrock-runtime";
import Keyv from "keyv";
import { askForLess, memoryCache, policy, protectedFetch, repair, stricterFormat, trimMessages } from "llm-recourse";
import { policyMiddleware } from "llm-recourse/ai-sdk";
import { simulate } from "llm-recourse/testing";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function typeOf<A>(value: A): { is<B>(...proof: Same<A, B> extends true ? [] : [never]): void };
declare const messages: OpenAI.ChatCompletionMessageParam[];
declare const bedrock: BedrockRuntimeClient;
declare const provider: ReturnType<typeof createOpenAI>;
declare const providerV6: ReturnType<typeof createV6>;

const llm = policy();
const openai = new OpenAI({ baseURL: "http://127.0.0.1:9", apiKey: "fake", fetch: protectedFetch(llm) });

const completion = await llm.run(
  ({ input, model, signal }) => {
    typeOf(input).is<OpenAI.ChatCompletionMessageParam[]>();
    typeOf(model).is<"large" | "small">();
    return openai.chat.completions.create({ model, messages: input }, { signal });
  },
  {
    input: messages,
    models: ["large", "small"],
    validate: (answer) => answer.choices.length > 0,
    adapt: { format: stricterFormat(), incomplete_output: askForLess(), token_limit: trimMessages(), any: (input) => input.slice(1) },
    fallbacks: [{ call: ({ input }) => openai.chat.completions.create({ model: "tiny", messages: input }) }],
    cache: { store: memoryCache(), key: [messages] },
  },
);
typeOf(completion.choices).is<OpenAI.ChatCompletion.Choice[]>();

const outcome = await llm.track(async ({ input }) => input.length, { input: "text", degrade: () => 0, cache: { store: new Keyv(), key: 1 } });
if (outcome.status === "degraded") typeOf(outcome.value).is<number>();
typeOf(await llm.run(async ({ input }) => input, { input: "text", adapt: { any: (text) => text + "!" }, cache: { store: new Map(), key: 1 } })).is<string>();

for await (const chunk of llm.stream(() => openai.chat.completions.create({ model: "m", messages, stream: true }))) typeOf(chunk).is<OpenAI.ChatCompletionChunk>();
for await (const chunk of llm.stream(() => bedrock.send(new ConverseStreamCommand({ modelId: "m" })))) typeOf(chunk).is<ConverseStreamOutput>();

// A stand-in that is written out keeps its tags, whether or not its function has a parameter or is async.
${[
  "degrade: (failure) => (X)",
  "degrade: () => (X)",
  "degrade: async () => (X)",
  "fallbacks: [{ call: async () => (X) }]",
]
  .map(
    (option) =>
      `typeOf((await llm.run(({ signal }) => openai.chat.completions.create({ model: "m", messages }, { signal }), { ${option.replace("X", COMPLETION)} })).choices).is<OpenAI.ChatCompletion.Choice[]>();`,
  )
  .join("\n")}
${[
  "degrade: (failure) => (X)",
  "degrade: () => [X]",
  "async *degrade() { yield X; }",
  "fallbacks: [{ async *call() { yield X; } }]",
]
  .map(
    (option) =>
      `for await (const chunk of llm.stream(({ signal }) => openai.chat.completions.create({ model: "m", messages, stream: true }, { signal }), { ${option.replace("X", CHUNK)} })) typeOf(chunk).is<OpenAI.ChatCompletionChunk>();`,
  )
  .join("\n")}
export const orElse = <T>(call: () => Promise<T>, standIn: T): Promise<T> => llm.run(call, { degrade: () => standIn, fallbacks: [{ call }] });

wrapLanguageModel({ model: provider("m"), middleware: policyMiddleware(llm, { fallbackModels: [provider("n")] }) });
wrapV6({ model: providerV6("m"), middleware: policyMiddleware(llm) });
declare const providerV5: ReturnType<typeof createV5>;
const middleware = policyMiddleware(llm, {
  fallbackModels: [providerV5("m"), provider.embedding("e"), provider.image("i")],
  cache: { store: new Keyv(), ttlMs: 1 },
  validate: (text) => text.length > 0,
  degrade: (failure) => failure.value ?? failure.kind,
});
wrapV5({ model: providerV5("m"), middleware });
wrapEmbeddingModel({ model: provider.embedding("e"), middleware });
wrapImageModel({ model: provider.image("i"), middleware });
for (const validate of [z.string(), v.string(), type("string")])
  typeOf(await llm.run(async ({ input }) => input.length, { input: messages, validate, adapt: { format: repair() }, tags: { n: 1 } })).is<number>();

const paced = policy({ rateLimit: { tokensPerMinute: 1 }, onEvent: [() => {}], onError: (_error, { tier }) => tier });
await paced.run(({ reportUsage }) => reportUsage({ inputTokens: 1 }), { tokens: 1, onWait: ({ ms }) => ms.toFixed() });
typeOf(paced.health()[0]!.state).is<"ok" | "paced" | "open" | "disabled">();
typeOf(simulate(paced, { kind: "server", tier: "first" })).is<() => void>();

// @ts-expect-error a kind that cannot be simulated
simulate(paced, { kind: "aborted" });
// @ts-expect-error a fallback of the wrong type
await llm.run(async () => "text", { fallbacks: [{ call: async () => 1 }] });
// @ts-expect-error a degraded result of the wrong type
await llm.run(async () => "text", { degrade: () => null });
// @ts-expect-error a degraded result with the wrong tag
await llm.run(async () => ({ role: "user" as const }), { degrade: () => ({ role: "system" }) });
// @ts-expect-error a fallback with the wrong chunks
llm.stream(async function* () { yield "text"; }, { fallbacks: [{ async *call() { yield 1; } }] });
// @ts-expect-error a handler that changes the type of the input
await llm.run(async () => "text", { input: "text", adapt: { format: () => 1 } });
// @ts-expect-error no model without models
await llm.run(({ model }) => model.length);
// @ts-expect-error a degraded answer that is no text
policyMiddleware(llm, { degrade: () => ({}) });
// @ts-expect-error not an option
policy({ maxRetries: 2 });
`;

describe("the types", () => {
  it("infer input, model and result, and refuse what does not fit", function () {
    this.timeout(120_000);
    assert.deepEqual(typeErrors(scratchApp({ "usage.ts": USAGE }), ["usage.ts"]), []);
  });
});
