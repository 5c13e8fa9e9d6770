// Each kind of call that a refactoring may be asked for, as an app whose `ask(text)` gives the answer as text.

const OPENAI =
  'import OpenAI from "openai";\nconst client = new OpenAI({ baseURL: "BASE/v1", apiKey: "fake" });';
const ANTHROPIC =
  'import Anthropic from "@anthropic-ai/sdk";\nconst client = new Anthropic({ baseURL: "BASE", apiKey: "fake" });';
const AI = `import { createOpenAI } from "@ai-sdk/openai";
import { embed, generateText, streamText } from "ai";
const provider = createOpenAI({ baseURL: "BASE/v1", apiKey: "fake" });`;
const POLICY = 'import { policy, protectedFetch } from "llm-recourse";\nconst llm = policy();\n';
const PROTECTED = OPENAI.replace('"fake"', '"fake", fetch: protectedFetch(llm)');
const MIDDLEWARE = `import { policyMiddleware } from "llm-recourse/ai-sdk";\n${AI}\nconst model = provider.chat("large");`;

const CHAT = `model: "large", messages: [{ role: "user", content: "An old question" }, { role: "assistant", content: "An old answer" }, { role: "user", content: text }]`;
const ID = 'id: "", created: 0, model: ""';

/** `OPTIONS` stands where a call in a run is given its signal. `standIn` is a degraded result that reads "later". */
const completion = {
  head: OPENAI,
  call: `client.chat.completions.create({ ${CHAT} }OPTIONS)`,
  read: "result.choices[0].message.content",
  standIn: `{ ${ID}, object: "chat.completion", choices: [{ index: 0, finish_reason: "stop", logprobs: null, message: { role: "assistant", content: "later", refusal: null } }] }`,
};
const chunks = {
  head: OPENAI,
  call: `client.chat.completions.create({ ${CHAT}, stream: true }OPTIONS)`,
  each: 'chunk.choices[0].delta.content ?? ""',
  standIn: `{ ${ID}, object: "chat.completion.chunk", choices: [{ index: 0, finish_reason: "stop", delta: { content: "later" } }] }`,
};
const message = {
  head: ANTHROPIC,
  call: `client.messages.create({ ${CHAT}, max_tokens: 9 }OPTIONS)`,
  read: 'result.content.map((part) => (part.type === "text" ? part.text : "")).join("")',
  standIn: '{ ...({} as Anthropic.Message), content: [{ type: "text", text: "later", citations: null }] }',
};
const events = {
  head: ANTHROPIC,
  call: `client.messages.create({ ${CHAT}, max_tokens: 9, stream: true }OPTIONS)`,
  each: 'chunk.type === "content_block_delta" && chunk.delta.type === "text_delta" ? chunk.delta.text : ""',
  standIn: '[{ type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "later" } }]',
};
const generated = {
  head: AI,
  call: `generateText({ ${CHAT.replace('"large"', 'provider.chat("large")')}AI_OPTIONS })`,
  read: "result.text",
  standIn: '{ ...({} as Awaited<ReturnType<typeof generateText>>), text: "later" }',
};
const parts = {
  head: AI,
  call: `streamText({ ${CHAT.replace('"large"', 'provider.chat("large")')}, onError() {}AI_OPTIONS }).fullStream`,
  each: 'chunk.type === "text-delta" ? chunk.text : ""',
  standIn: '{ type: "text-delta", id: "", text: "later" }',
};
const post = (path, fields) =>
  `fetch("BASE/v1/${path}", { method: "POST", body: JSON.stringify({ ${fields} })SIGNAL })`;
const response = {
  head: "",
  call: post("chat/completions", CHAT),
  read: "(await result.json()).choices[0].message.content",
  standIn: 'Response.json({ choices: [{ message: { content: "later" } }] })',
};
const vector = {
  head: OPENAI,
  call: 'client.embeddings.create({ model: "large", input: text, encoding_format: "float" }OPTIONS)',
  read: 'result.data.length ? "hello" : "later"',
  standIn: '{ object: "list", model: "", data: [], usage: { prompt_tokens: 0, total_tokens: 0 } }',
};
const aiVector = {
  head: AI,
  call: 'embed({ model: provider.embedding("large"), value: textAI_OPTIONS })',
  read: 'result.embedding.length ? "hello" : "later"',
  standIn: "{ value: text, embedding: [], usage: { tokens: 0 }, warnings: [] }",
};
const postedVector = {
  head: "",
  call: post("embeddings", 'model: "large", input: text'),
  read: '(await result.json()).data.length ? "hello" : "later"',
  standIn: "Response.json({ data: [] })",
};
const verdict = {
  head: OPENAI,
  call: 'client.moderations.create({ model: "large", input: text }OPTIONS)',
  read: 'result.id ?? "hello"',
  standIn: '{ id: "later", model: "", results: [] }',
};
const onProtectedClient = (kind) => ({ ...kind, head: PROTECTED, hasPolicy: true });
const underMiddleware = {
  ...generated,
  head: MIDDLEWARE,
  call: generated.call.replace('provider.chat("large")', "policyMiddleware(llm).wrap(model)"),
  hasPolicy: true,
};

const collect = (each, source) =>
  `let answer = "";\n  for await (const chunk of ${source}) answer += ${each};\n  return answer;`;

function app({ head, hasPolicy, read, each, standIn }, result) {
  const ending = each ? collect(each, "result") : `return ${read};`;
  const body = `const result = ${result};\n  ${ending}`;
  return {
    standIn,
    code: `${hasPolicy ? POLICY : ""}${head}\n\nexport async function ask(text: string) {\n  ${body}\n}\n`,
  };
}

const signalled = (call) =>
  call
    .replace("AI_OPTIONS", ", abortSignal: signal, maxRetries: 0")
    .replace("OPTIONS", ", { signal, maxRetries: 0 }")
    .replace("SIGNAL", ", signal");

/** `HERE` is where the cursor stands. */
const bare = (kind) => app(kind, `await HERE${kind.call.replace(/(AI_)?OPTIONS|SIGNAL/, "")}`);
const inRun = (kind, options = "") =>
  app({ ...kind, hasPolicy: true }, `await HEREllm.run(({ signal }) => ${signalled(kind.call)}${options})`);
const inStream = (kind) =>
  app({ ...kind, hasPolicy: true }, `HEREllm.stream(({ signal }) => ${signalled(kind.call)})`);
/** The callback reads the whole answer itself, and gives its text. */
const readInRun = (kind, ending) =>
  app(
    { head: kind.head, hasPolicy: true, read: "result", standIn: '"later"' },
    `await HEREllm.run(async ({ signal }) => {\n  const sent = await ${signalled(kind.call)};\n  ${ending}\n  })`,
  );
const edited = ({ code, standIn }, ...changes) => ({
  standIn,
  code: changes.reduce((text, [from, to]) => text.replace(from, to), code),
});
const withOneModel = (kind) =>
  edited(
    inRun(kind, ', { models: ["large"] }'),
    ["({ signal })", "({ signal, model })"],
    ['model: "large"', "model"],
  );

export const CALLS = {
  "whole, bare": bare(completion),
  "whole, in run": inRun(completion),
  "whole, in run with one model": withOneModel(completion),
  "whole, in run with one model that it ignores": inRun(completion, ', { models: ["large"] }'),
  "whole, Anthropic, bare": bare(message),
  "whole, AI SDK, bare": bare(generated),
  "whole, AI SDK, in run": inRun(generated),
  "streamed, bare": bare(chunks),
  "streamed, bare and handed on": edited(bare(chunks), ["of result", "of result.tee()[0]"]),
  "streamed, in run": inRun(chunks),
  "streamed, in run through a helper": edited(inRun({ ...chunks, call: "open(text, signal)" }), [
    "\nexport",
    `\nconst open = (text: string, signal: AbortSignal) => ${signalled(chunks.call)};\nexport`,
  ]),
  "streamed, read in run": readInRun(chunks, collect(chunks.each, "sent")),
  "streamed, in stream": inStream(chunks),
  "streamed, Anthropic, bare": bare(events),
  "streamed, Anthropic's helper, in stream": inStream({
    ...events,
    call: message.call.replace("create", "stream"),
  }),
  "streamed, AI SDK, bare": edited(bare(parts), ["await HERE", "HERE"]),
  "streamed, AI SDK, in stream": inStream(parts),
  "streamed, with a named request, in run": edited(
    inRun({ ...chunks, call: "client.chat.completions.create(requestOPTIONS)" }),
    [
      "const result",
      `const request = { ${CHAT}, stream: true } satisfies OpenAI.ChatCompletionCreateParams;\n  const result`,
    ],
  ),
  "fetch, bare": bare(response),
  "fetch, in run": inRun(response),
  "fetch, read in run": readInRun(
    response,
    "if (!sent.ok) throw Object.assign(new Error(await sent.text()), { status: sent.status, headers: sent.headers });\n  return String((await sent.json()).choices[0].message.content);",
  ),
  "axios, in run": inRun({
    head: 'import axios from "axios";',
    call: `axios.post("BASE/v1/chat/completions", { ${CHAT} }, { signal })`,
    read: "result.data.choices[0].message.content",
    standIn:
      '{ ...({} as import("axios").AxiosResponse), data: { choices: [{ message: { content: "later" } }] } }',
  }),
  "embedding, bare": bare(vector),
  "embedding, in run": inRun(vector),
  "embedding, in run with one model": withOneModel(vector),
  "embedding, in run through a helper": edited(
    inRun({ ...vector, call: "embed(text, model, signal)" }, ', { models: ["large"] }'),
    ["({ signal })", "({ signal, model })"],
    [
      "\nexport",
      `\nconst embed = (text: string, model: string, signal: AbortSignal) => ${signalled(vector.call).replace(': "large"', "")};\nexport`,
    ],
  ),
  "embedding, AI SDK, bare": bare(aiVector),
  "embedding, fetch, in run": inRun(postedVector),
  "moderation, bare": bare(verdict),
  "protected client, bare": bare(onProtectedClient(completion)),
  "protected client, in run": inRun(onProtectedClient(completion)),
  "protected client, in stream": inStream(onProtectedClient(chunks)),
  "middleware, bare": bare(underMiddleware),
  "middleware, in run": inRun(underMiddleware),
  "middleware round a model's id, in run": edited(inRun(underMiddleware), [
    "wrap(model)",
    'wrap(provider.chat("large"))',
  ]),
  "middleware by wrapLanguageModel, in run": edited(
    inRun(underMiddleware),
    ["streamText }", "wrapLanguageModel }"],
    ["policyMiddleware(llm).wrap(model)", "wrapLanguageModel({ model, middleware: policyMiddleware(llm) })"],
  ),
};
