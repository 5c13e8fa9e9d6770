// What the two rules on runs say of a program is what it does on the real SDKs, and their edits end it.
import assert from "node:assert/strict";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { toolCall } from "../../support/dialects.js";
import { answer, failure, noAnswer } from "../../support/fake-provider.js";
import { scratchApp, writeFiles } from "../../support/files.js";
import { applySuggestion, fix, lint, rulesBroken } from "../../support/lint.js";
import { useProviders } from "../../support/policies.js";
import { typeErrors } from "../../support/type-check.js";
import { UNPROTECTED } from "../call-shapes.js";
import { FRAMEWORK_CALLS } from "../framework-shapes.js";
import { RETRIES } from "../retry-shapes.js";
import { APPS, sourceOf } from "./apps.js";

const BUSY = failure(503);
const CONNECTION = '{ baseURL: "BASE/v1", apiKey: "fake" }';
const POLICY = "const llm = policy({ backoff: { baseMs: 2 } });";

const onAiSdk = (body) => `import { createOpenAI } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { policy } from "llm-recourse";

${POLICY}
export const seen = { charges: 0 };
const model = createOpenAI(${CONNECTION}).chat("large");
const tools = { charge: tool({ inputSchema: jsonSchema({}), execute: async () => ++seen.charges }) };

export async function ask() {
  ${body}
}
`;
const onOpenAi = (body, policy = POLICY) => `import { policy, stricterFormat } from "llm-recourse";
import OpenAI from "openai";

${policy}
const openai = new OpenAI({ ...${CONNECTION}, maxRetries: 0 });
const prompt: string = "Hello";

export async function ask() {
  ${body}
}
`;
const create = (model, options = ", { signal }") =>
  `openai.chat.completions.create({ ${model}, messages: [{ role: "user", content: prompt }] }${options})`;
const STREAM = 'streamText({ model, prompt: "Hello", maxRetries: 0, abortSignal: signal, onError() {} })';
const READ = 'let text = ""; for await (const part of stream) text += part; return text;';

const asksForCharge = (request) => !request.text.includes("tool_call_id");
const modelsAsked = ({ requests }) => requests.map(({ json }) => json.model);
const outcomeOf = (ask) =>
  ask().then(
    () => "answered",
    (error) => error.code ?? error.status ?? "failed",
  );

/** Each program, the provider's replies, and what `observe` sees before the edit and after it. */
const PROGRAMS = {
  "a run round a call with tools": {
    messageId: "afterFailure",
    code: onAiSdk(`return llm.run(({ signal }) =>
    generateText({ model, tools, prompt: "Pay", stopWhen: stepCountIs(3), maxRetries: 0, abortSignal: signal }),
  );`),
    // The step after the tool fails twice.
    replies: () => {
      const afterTool = [BUSY, BUSY, answer("Paid")];
      return (request) => (asksForCharge(request) ? toolCall(request, "charge", {}) : afterTool.shift());
    },
    observe: async ({ ask, seen }) => [(await ask()).text, seen.charges],
    before: ["Paid", 3],
    after: ["Paid", 1],
  },
  "a run round streamText": {
    messageId: "unreadStream",
    code: onAiSdk(`const { textStream: stream } = await llm.run(({ signal }) => ${STREAM});\n  ${READ}`),
    replies: () => [BUSY, answer("Hi")],
    observe: async ({ ask }, { requests }) => [await ask(), requests.length],
    before: ["", 1],
    after: ["Hi", 2],
  },
  "a signal that is not passed on": {
    messageId: "ignoredSignal",
    code: onOpenAi(
      `return llm.run(() => ${create('model: "large"', "")}, { maxAttempts: 1, timeout: { attemptMs: 500 } });`,
    ),
    replies: () => [noAnswer],
    observe: async ({ ask }, { requests }) => [
      await outcomeOf(ask),
      await Promise.race([requests[0].wasCancelled, sleep(500, "still open")]),
    ],
    before: ["TIMEOUT", "still open"],
    after: ["TIMEOUT", true],
  },
  "models that are ignored": {
    messageId: "ignoredModels",
    code: onOpenAi(
      `return llm.run(({ signal }) => ${create('model: "large"')}, { models: ["large", "small"] });`,
    ),
    replies: () => [failure(404), answer()],
    observe: async ({ ask }, provider) => [await outcomeOf(ask), ...modelsAsked(provider)],
    before: ["answered", "large", "large"],
    after: ["answered", "large", "small"],
  },
  "an adapted input that is ignored": {
    messageId: "ignoredAdapt",
    code: onOpenAi(`return llm.run(({ signal }) => ${create('model: "large"')}, {
    input: prompt,
    validate: ({ choices }) => choices[0].message.content === "{}",
    adapt: { format: stricterFormat("JSON only") },
  });`),
    replies: () => (request) => answer(request.text.includes("JSON only") ? "{}" : "Sure!"),
    observe: ({ ask }) => outcomeOf(ask),
    before: "INVALID_OUTPUT",
    after: "answered",
  },
  "a policy for each call": {
    messageId: "policyPerCall",
    code: onOpenAi(
      `return policy().run(({ model, signal }) => ${create("model")}, { models: ["large", "small"] });`,
      "",
    ),
    replies: () => (request) =>
      request.json.model === "large" ? failure(429, { code: "insufficient_quota" }) : answer(),
    observe: async ({ ask }, provider) => {
      for (let call = 1; call <= 8; call++) await ask();
      return modelsAsked(provider).slice(-2);
    },
    before: ["large", "small"],
    after: ["small", "small"],
  },
  "a totalMs that one attempt uses up": {
    messageId: "starvedFallback",
    code: onOpenAi(`return llm.run(({ model, signal }) => ${create("model")}, {
    models: ["large", "small"],
    timeout: { totalMs: 2000 },
  });`),
    replies: () => (request) => (request.json.model === "large" ? noAnswer : answer()),
    observe: async ({ ask }, provider) => [await outcomeOf(ask), ...modelsAsked(provider)],
    before: ["TIMEOUT", "large"],
    after: ["answered", "large", "small"],
  },
};

/** Findings that have no edit, and what their programs do. */
const WITHOUT_EDIT = {
  "a stream that hides its errors": {
    messageId: "hiddenErrors",
    code: onAiSdk(`const stream = llm.stream(({ signal }) => ${STREAM}.textStream);\n  ${READ}`),
    replies: () => [BUSY, answer("Hi")],
    observe: async ({ ask }, { requests }) => [await ask(), requests.length],
    before: ["", 1],
  },
  "a run round a stream helper": {
    messageId: "unreadStream",
    code: onOpenAi(`const helper = await llm.run(({ signal }) => ${create('model: "m"').replace("create", "stream")});
  return helper.finalContent();`),
    replies: () => [BUSY, answer()],
    observe: async ({ ask }, { requests }) => [await outcomeOf(ask), requests.length],
    before: [503, 1],
  },
  "a single step whose answer is rejected": {
    messageId: "afterFailure",
    code: onAiSdk(`return llm.run(
    ({ signal }) => generateText({ model, tools, prompt: "Pay", maxRetries: 0, abortSignal: signal }),
    { validate: () => false },
  );`),
    replies: () => (request) => toolCall(request, "charge", {}),
    observe: async ({ ask, seen }) => [await outcomeOf(ask), seen.charges],
    before: ["INVALID_OUTPUT", 3],
  },
};

describe("a run that is reported, on the real SDKs", () => {
  const provide = useProviders();
  const cwd = scratchApp();
  let files = 0;

  async function play(code, { replies, observe }) {
    const provider = await provide(replies());
    const file = `app-${files++}.ts`;
    writeFiles(cwd, { [file]: code.replace("BASE", provider.url) });
    return observe(await import(pathToFileURL(path.join(cwd, file)).href), provider);
  }

  for (const [title, program] of Object.entries({ ...PROGRAMS, ...WITHOUT_EDIT })) {
    it(`does what the message says: ${title}`, async () => {
      const findings = lint(program.code, { cwd }).map(({ messageId }) => messageId);
      assert.deepEqual([findings, await play(program.code, program)], [[program.messageId], program.before]);
    });
  }

  for (const [title, program] of Object.entries(PROGRAMS)) {
    it(`is mended by its edit: ${title}`, async () => {
      const code = fix(program.code, /./, { cwd });
      assert.deepEqual([rulesBroken(code, { cwd }), await play(code, program)], [[], program.after]);
    });
  }

  it("compiles under strict after its edit", function () {
    this.timeout(120_000);
    const edited = Object.fromEntries(
      Object.values(PROGRAMS).map(({ code }, index) => [`${index}.ts`, fix(code, /./, { cwd })]),
    );
    assert.deepEqual(typeErrors(scratchApp(edited), Object.keys(edited)), []);
  });
});

describe("the edits of the other rules", () => {
  it("write no run that these two rules report", () => {
    const isOnRun = ({ rule }) => /^no-(ineffective-policy|repeated-side-effect)$/.test(rule);
    const sources = [
      ...Object.values(UNPROTECTED),
      ...Object.values(FRAMEWORK_CALLS).map(([code]) => code),
      ...RETRIES.map(([, code]) => code),
      ...Object.values(APPS).map(sourceOf),
    ];
    const edited = sources.flatMap((code) => {
      const findings = lint(code);
      if (findings.some(isOnRun)) return [];
      return findings
        .flatMap(({ suggestions = [] }) => suggestions)
        .map((edit) => applySuggestion(code, edit));
    });
    assert.ok(edited.length > 100);
    assert.deepEqual(
      edited.filter((code) => lint(code).some(isOnRun)),
      [],
    );
  });
});
