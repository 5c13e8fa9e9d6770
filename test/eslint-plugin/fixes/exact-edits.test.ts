import assert from "node:assert/strict";
import * as prettier from "prettier";
import { scratchApp } from "../../support/files.js";
import { fix } from "../../support/lint.js";
import { typeErrors } from "../../support/type-check.js";

const PRELUDE = `import { setTimeout as sleep } from "node:timers/promises";
import { openai as provider } from "@ai-sdk/openai";
import { streamText, wrapLanguageModel } from "ai";
import { backoffDelay, isPermanent, policy, protectedFetch, withJitter } from "llm-recourse";
import { policyMiddleware } from "llm-recourse/ai-sdk";
import OpenAI from "openai";

type Ticket = { text: string };
type Message = OpenAI.ChatCompletionMessageParam;
type Embedding = OpenAI.EmbeddingCreateParams;
type Task = { model: string; messages: Message[]; tools: [] };

const llm = policy();
export const openai = new OpenAI();
`;

/** Each edit by its title, with the code before and after it. */
const EDITS = {
  "Protect every call of this client with protectedFetch": [
    `
const agent = new OpenAI();
export const work = (task: Task) => agent.chat.completions.runTools(task).finalContent();
`,
    `
const agent = new OpenAI({ fetch: protectedFetch(llm, { name: "agent" }) });
export const work = (task: Task) => agent.chat.completions.runTools(task).finalContent();
`,
  ],
  "Retry each model step with the policy middleware": [
    `
export const chat = (prompt: string) => streamText({ model: provider("gpt-4o"), prompt });
`,
    `
export const chat = (prompt: string) =>
  streamText({ model: policyMiddleware(llm, { name: "chat" }).wrap(provider("gpt-4o")), prompt });
`,
  ],
  "Send the request with protectedFetch": [
    `
export function ask(url: string, body: string) {
  return fetch(\`\${url}/v1/chat/completions\`, { method: "POST", body });
}
`,
    `
export function ask(url: string, body: string) {
  return protectedFetch(llm, { name: "ask" })(\`\${url}/v1/chat/completions\`, { method: "POST", body });
}
`,
  ],
  "Wrap the call in a retry policy": [
    `
export async function summarise(ticket: Ticket) {
  return openai.chat.completions.create({
    model: "gpt-4o",
    messages: [{ role: "user", content: ticket.text }],
  });
}
`,
    `
export async function summarise(ticket: Ticket) {
  const request = {
    model: "gpt-4o",
    messages: [{ role: "user", content: ticket.text }],
  } satisfies Parameters<typeof openai.chat.completions.create>[0];
  return llm.run(({ signal }) => openai.chat.completions.create(request, { signal, maxRetries: 0 }), {
    name: "summarise",
    target: [openai, request.model],
  });
}
`,
  ],
  "Wrap the stream in a retry policy": [
    `
export async function print(messages: Message[]) {
  const stream = await openai.chat.completions.create({ model: "gpt-4o", messages, stream: true });
  for await (const chunk of stream) console.log(chunk);
}
`,
    `
export async function print(messages: Message[]) {
  const stream = llm.stream(
    ({ signal }) =>
      openai.chat.completions.create({ model: "gpt-4o", messages, stream: true }, { signal, maxRetries: 0 }),
    { name: "print", target: [openai, "gpt-4o"] },
  );
  for await (const chunk of stream) console.log(chunk);
}
`,
  ],
  "Stop retrying on a permanent error": [
    `
export async function embed(request: Embedding) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await openai.embeddings.create(request, { maxRetries: 0 });
    } catch (error) {
      console.warn(error);
      if (attempt === 3) return null;
      await sleep(backoffDelay(attempt));
    }
  }
}
`,
    `
export async function embed(request: Embedding) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await openai.embeddings.create(request, { maxRetries: 0 });
    } catch (error) {
      console.warn(error);
      if (attempt === 3 || isPermanent(error)) return null;
      await sleep(backoffDelay(attempt));
    }
  }
}
`,
  ],
  "Add jitter to the wait": [
    `
export async function load(url: string) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url);
    if (response.status !== 503 || attempt === 3) return response;
    await sleep(1000);
  }
}
`,
    `
export async function load(url: string) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url);
    if (response.status !== 503 || attempt === 3) return response;
    await sleep(withJitter(1000));
  }
}
`,
  ],
  "Wait between attempts, with backoff and jitter": [
    `
export async function load(url: string) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(url);
    if (response.status !== 503 || attempt === 3) return response;
  }
}
`,
    `
export async function load(url: string) {
  for (let attempt = 1; ; attempt++) {
    if (attempt > 1) await new Promise((resolve) => setTimeout(resolve, backoffDelay(attempt - 1)));
    const response = await fetch(url);
    if (response.status !== 503 || attempt === 3) return response;
  }
}
`,
  ],
  "Give up after 5 attempts": [
    `
export async function load(url: string) {
  while (true) {
    const response = await fetch(url);
    if (response.status !== 503) return response;
    await sleep(withJitter(1000));
  }
}
`,
    `
export async function load(url: string) {
  for (let attempt = 1; ; attempt++) {
    if (attempt > 5) throw new Error("Gave up after 5 attempts");
    const response = await fetch(url);
    if (response.status !== 503) return response;
    await sleep(withJitter(1000));
  }
}
`,
  ],
  "Turn the SDK's own retries off": [
    `
export const embed = (request: Embedding) =>
  llm.run(({ signal }) => openai.embeddings.create(request, { signal }));
`,
    `
export const embed = (request: Embedding) =>
  llm.run(({ signal }) => openai.embeddings.create(request, { signal, maxRetries: 0 }));
`,
  ],
  "Replace the loop by a retry policy": [
    `
export async function embed(request: Embedding) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await openai.embeddings.create(request);
    } catch (error) {
      if (attempt === 3) throw error;
    }
  }
}
`,
    `
export async function embed(request: Embedding) {
  return await llm.run(({ signal }) => openai.embeddings.create(request, { signal, maxRetries: 0 }), {
    name: "embed",
    target: [openai, request.model],
    maxAttempts: { unlessPermanent: 3 },
  });
}
`,
  ],
};

const formatted = (code) => prettier.format(code, { parser: "typescript", objectWrap: "collapse" });

describe("what each edit writes", () => {
  for (const [title, [before, after]] of Object.entries(EDITS)) {
    it(title, async () => {
      assert.equal(
        await formatted(fix(PRELUDE + before, new RegExp(`^${title}`))),
        await formatted(PRELUDE + after),
      );
    });
  }

  it("compiles under strict", function () {
    this.timeout(120_000);
    const files = Object.fromEntries(
      Object.values(EDITS).map(([, after], index) => [`${index}.ts`, PRELUDE + after]),
    );
    assert.deepEqual(typeErrors(scratchApp(files), Object.keys(files)), []);
  });
});
