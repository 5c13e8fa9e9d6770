import { OPENAI } from "../../support/lint.js";
import { AUTOFIX, edit, placeOf, testRule } from "../../support/rule-tester.js";
import { AI, AI_WITH_MIDDLEWARE, named, POLICY, refused, testEdits, WRAPPED } from "./runs.js";

const HEAD = `import { policy, repair } from "llm-recourse";\n${OPENAI}const llm = policy();\n`;
const create = (request = "request", options = "{ signal }") =>
  `openai.chat.completions.create(${[request, options].filter(Boolean).join(", ")})`;
const run = (context, call, options = "") =>
  `${HEAD}await llm.run((${context}) => ${call}${options && `, ${options}`});`;

/** A case that is reported once at `place`, and whose one edit gives `output`. */
function edited(name, messageId, place, title, code, output) {
  const error = { messageId, ...placeOf(code, place), suggestions: [edit(title, output)] };
  return { name, code, options: AUTOFIX, output: title.includes("(check") ? null : output, errors: [error] };
}

const STREAM = "streamText({ model, abortSignal: signal })";
const streamed = (call, more = "") => `${AI}await llm.run(async ({ signal }) => ${call}${more});`;
const TO_MIDDLEWARE =
  "Move the policy into the model, with the policy middleware (check that a retry of each step is enough)";
const STREAMS = {
  valid: named({
    "a stream whose text is the answer": streamed(`${STREAM}.text`),
    "a stream that is read first": streamed(
      `{ const result = ${STREAM}; await result.text; return result; }`,
    ),
    "a stream that is handed to other code": streamed(`collect(${STREAM})`),
    "a stream that validate may read": streamed(STREAM, ", { validate: (result) => result.text }"),
    "a whole stream under llm.stream": `${AI}llm.stream(({ signal }) => ${STREAM}.fullStream);`,
    "a helper under llm.stream": `${HEAD}llm.stream(() => openai.chat.completions.stream(request));`,
    "a stream that waits for its headers": run("{ signal }", create("{ stream: true }")),
    "a stream that is turned off": `import { chat } from "@tanstack/ai";\n${POLICY}llm.run(() => chat({ stream: false }));`,
    "another library's run": `${AI}await queue.run(() => streamText({ model }));`,
  }),
  edited: ["", ".toUIMessageStreamResponse()"].map((part) =>
    edited(
      `a run round streamText()${part}`,
      "unreadStream",
      "llm.run",
      TO_MIDDLEWARE,
      streamed(STREAM + part),
      `${AI_WITH_MIDDLEWARE}await streamText({ model: ${WRAPPED} })${part};`,
    ),
  ),
  invalid: [
    refused("the run gives a promise", `${AI}llm.run(() => streamText({ model })).then(send);`),
    {
      name: "a run round a helper",
      code: run("", "openai.chat.completions.stream(request)"),
      errors: [{ message: /^`chat.completions.stream` returns at once.* Use the policy's `stream`/ }],
    },
    {
      name: "a run round an agent's stream",
      code: `${AI}await llm.run(() => new ToolLoopAgent({ model }).stream({ prompt }));`,
      errors: [{ messageId: "unreadStream" }],
    },
    {
      name: "a stream that hides its errors",
      code: `${AI}llm.stream(({ signal }) => ${STREAM}.textStream);`,
      errors: [{ messageId: "hiddenErrors", data: { part: "textStream", caveat: "" } }],
    },
  ],
};

const PASS = "Pass the attempt's signal to the call";
const passed = (name, code, output, title = PASS) =>
  edited(name, "ignoredSignal", "openai.chat.completions.create", title, code, output);
const fallback = (context, options) =>
  run("{ signal }", "other(signal)", `{ fallbacks: [{ call: (${context}) => ${create("{}", options)} }] }`);
const twoCalls = (context, options) =>
  `${HEAD}llm.run(async (${context}) => [await ${create("a", options)}, await ${create("b", options)}]);`;
const SIGNALS = {
  valid: named({
    "a signal that is passed on": run("{ signal }", create()),
    "a context that is passed whole": run("context", create("request", "optionsFor(context)")),
    "a signal of the call's own": run("", create("request", "{ signal: stop }")),
    "options that cannot be seen": run("", create("request", "optionsFor(user)")),
    "a call whose options have no known place": run(
      "",
      "openai.beta.threads.runs.create(id, { assistant_id })",
    ),
    "a function that is not known": run("", "ask(request)"),
    "a call that is not waited for": run("", `{ void ${create("{}", "")}; return 1; }`),
    "an SDK that takes no signal": `import { Ollama } from "ollama";\n${POLICY}llm.run(() => new Ollama().chat(request));`,
  }),
  edited: [
    passed("no parameter", run("", create("request", "")), run("{ signal }", create())),
    passed(
      "a signal that is taken and not used",
      run("{ signal }", create("request", "{ maxRetries: 0 }")),
      run("{ signal }", create("request", "{ maxRetries: 0, signal }")),
    ),
    passed(
      "a context with a name",
      run("context", create("context.input", "")),
      run("context", create("context.input", "{ signal: context.signal }")),
    ),
    passed(
      "another variable named signal",
      run("", create("requestFor(signal)", "")),
      run("{ signal: attemptSignal }", create("requestFor(signal)", "{ signal: attemptSignal }")),
    ),
    passed(
      "options in a variable",
      `${run("", create("request", "options"))}\nconst options = { maxRetries: 0 };`,
      `${run("{ signal }", create("request", "{ ...options, signal }"))}\nconst options = { maxRetries: 0 };`,
      `${PASS} (check that its options never hold a signal of their own)`,
    ),
    passed("a fallback", fallback("", ""), fallback("{ signal }", "{ signal }")),
    edited(
      "the AI SDK's name for it",
      "ignoredSignal",
      "ai.generateText",
      PASS,
      `import * as ai from "ai";\n${POLICY}llm.run(() => ai.generateText({ prompt }));`,
      `import * as ai from "ai";\n${POLICY}llm.run(({ signal }) => ai.generateText({ prompt, abortSignal: signal }));`,
    ),
  ],
  invalid: [
    {
      name: "two calls, which one edit mends",
      code: twoCalls("", ""),
      options: AUTOFIX,
      output: twoCalls("{ signal }", "{ signal }"),
      errors: Array(2).fill({ messageId: "ignoredSignal", suggestions: 1 }),
    },
    refused(
      "declared elsewhere",
      `${HEAD}const ask = () => ${create("{}", "")};\nllm.run(ask);\nllm.run(ask);`,
    ),
    refused(
      "has a type of its own",
      run("{ attempt }: { attempt: number }", create("{ seed: attempt }", "")),
    ),
  ],
};

const MODELS = '{ models: ["large", "small"] }';
const ADAPT = "{ input: messages, adapt: { format: repair() } }";
const withMessages = (code) => `${code}\nconst messages = [];`;
const CONTEXTS = {
  valid: named({
    "a model that is read": run("{ model, signal }", create("{ model }"), MODELS),
    "one model, which names the tier": run("{ signal }", create(), '{ models: ["large"] }'),
    "a rest that may hold the model": run("{ signal, ...rest }", create("rest"), MODELS),
    "a callback that cannot be seen": `${HEAD}export const ask = (call) => llm.run(call, ${MODELS});`,
    "an input that is read": run("{ input, signal }", create("{ messages: input }"), ADAPT),
    "an input that a fallback reads": run(
      "{ signal }",
      create(),
      "{ input, fallbacks: [{ call: ({ input }) => other(input) }] }",
    ),
    "a handler that renews a token": run("{ signal }", create(), "{ adapt: { auth: () => renew() } }"),
  }),
  edited: [
    edited(
      "models that are ignored",
      "ignoredModels",
      "llm.run",
      "Ask each tier's own model (check that every model in the list takes this request)",
      run("{ signal }", create('{ model: "large" }'), MODELS),
      run("{ signal, model }", create("{ model }"), MODELS),
    ),
    ...Object.entries({ ignoredAdapt: ADAPT, ignoredInput: "{ input: messages }" }).map(
      ([messageId, options]) =>
        edited(
          `the options ${options}`,
          messageId,
          "llm.run",
          "Send the attempt's input (check that `messages` is not given another value during the run)",
          withMessages(run("{ signal }", create("{ messages }"), options)),
          withMessages(run("{ signal, input }", create("{ messages: input }"), options)),
        ),
    ),
  ],
  invalid: [
    refused("not plainly the first of `models`", run("{ signal }", create('{ model: "other" }'), MODELS)),
    refused("which part of the request", run("{ signal }", create(), "{ adapt: { format: repair() } }")),
  ],
};

const IMPORT = 'import { policy } from "llm-recourse";\n';
const inFunction = (body, head = "export function ask(call, user)") => `${IMPORT}\n${head} {\n  ${body}\n}\n`;
const SHARE =
  "Make the policy once, at the top of the module (check that runs with different keys or providers have different targets)";
function shared(name, code, policy, rest) {
  const output = rest.replace(IMPORT, `${IMPORT}\nconst llm = ${policy};\n`);
  return {
    name,
    code,
    errors: [{ messageId: "policyPerCall", line: 4, suggestions: [edit(SHARE, output)] }],
  };
}
const POLICIES = {
  valid: [
    ...named({
      "a policy at the top": `${IMPORT}await policy().run(call);`,
      "a factory": inFunction("return policy();"),
      "a policy that is kept": inFunction("return (user.llm ??= policy()).run(call);"),
      "a policy for a batch": inFunction("const llm = policy(); return user.items.map(() => llm.run(call));"),
      "a policy for a loop": inFunction(
        "const llm = policy(); for (const item of user.items) llm.run(call);",
      ),
      "a policy in a loop's head": `${IMPORT}for (const item of await policy().run(call)) save(item);`,
      "a policy with shared health": inFunction("return policy({ health }).run(call);"),
      "a script's main function": inFunction("return policy().run(call);", "export function main()"),
      "a function that is called once": `${inFunction("return policy().run(call);", "function job()")}job();`,
      "a wrapped script":
        'export default () => { const { policy } = require("llm-recourse"); policy().run(call); };',
      "another library's policy": inFunction("return policy().run(call);").replace("llm-recourse", "other"),
    }),
    { name: "a test", filename: "/project/a.test.ts", code: inFunction("return policy().run(call);") },
  ],
  edited: [
    shared(
      "a policy in an expression",
      inFunction("return policy({ maxAttempts: 2 }).run(call);"),
      "policy({ maxAttempts: 2 })",
      inFunction("return llm.run(call);"),
    ),
    shared(
      "a policy in a variable",
      inFunction("const llm = policy();\n  return llm.run(call);"),
      "policy()",
      inFunction("return llm.run(call);"),
    ),
    shared(
      "a policy for each item",
      inFunction("await policy().run(call);", "for (const call of calls)"),
      "policy()",
      inFunction("await llm.run(call);", "for (const call of calls)"),
    ),
  ],
  invalid: [refused("its options need values", inFunction("return policy({ name: user.id }).run(call);"))],
};

const tiers = (options) =>
  run("{ model, signal }", create("{ model }"), `{ models: ["a", "b"], ${options} }`);
const TOTAL = "timeout: { totalMs: 20_000 }";
const limited = (name, code, output) =>
  edited(
    name,
    "starvedFallback",
    "llm.run",
    "Give up on an attempt after 10000 ms (check that a healthy answer comes within that time)",
    code,
    output,
  );
const onPolicy = (code, options) => code.replace("policy()", `policy({ ${options} })`);
const DEADLINES = {
  valid: named({
    "an attempt that ends sooner": tiers("timeout: { totalMs: 20_000, attemptMs: 8000 }"),
    "the policy's attemptMs": onPolicy(tiers(TOTAL), "timeout: { attemptMs: 8000 }"),
    "a limit that cannot be seen": tiers("timeout: { totalMs: 20_000, attemptMs: limit() }"),
    "a policy that cannot be seen": tiers(TOTAL).replace("policy()", "policy(load())"),
    "no other tier": run("{ signal }", create(), `{ ${TOTAL}, degrade }`),
    "a hedge": tiers(`${TOTAL}, hedgeAfterMs: 2000`),
    "no fallback on a timeout": tiers(`${TOTAL}, fallbackOn: ["overloaded"]`),
    "a timeout of the call": tiers(TOTAL).replace("{ signal })", "{ signal, timeout: 5000 })"),
    "a timeout of the client": tiers(TOTAL).replace("OpenAI()", "OpenAI({ timeout: 5000 })"),
    "an SDK that gives up sooner": tiers("timeout: { totalMs: 90_000 }").replace('"openai"', '"groq-sdk"'),
  }),
  edited: [
    limited("totalMs alone", tiers(TOTAL), tiers("timeout: { totalMs: 20_000, attemptMs: 10000 }")),
    limited(
      "the policy's totalMs",
      onPolicy(tiers("name"), TOTAL),
      onPolicy(tiers("name, timeout: { attemptMs: 10000 }"), TOTAL),
    ),
  ],
  invalid: [
    refused("the first tier is retried", tiers(`${TOTAL}, failoverAfterMs: Infinity`)),
    refused("its retries need time", onPolicy(tiers(TOTAL), "breaker: false")),
    {
      name: "a stream",
      code: tiers(TOTAL).replace("llm.run", "llm.stream"),
      errors: [
        { message: /600000 ms and the whole run only 20000 ms.* `timeout.firstChunkMs`/, suggestions: 1 },
      ],
    },
  ],
};

const GROUPS = [STREAMS, SIGNALS, CONTEXTS, POLICIES, DEADLINES];
const EDITED = GROUPS.flatMap(({ edited }) => edited);

testRule("no-ineffective-policy", {
  valid: GROUPS.flatMap(({ valid }) => valid),
  invalid: [...EDITED, ...GROUPS.flatMap(({ invalid }) => invalid)],
});
testEdits("no-ineffective-policy", EDITED);
