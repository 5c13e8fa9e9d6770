import { OPENAI } from "../../support/lint.js";
import { AUTOFIX, edit, placeOf, testRule } from "../../support/rule-tester.js";
import { AI, AI_WITH_MIDDLEWARE, named, POLICY, refused, testEdits, WRAPPED } from "./runs.js";

const ASK = "generateText({ model, tools })";
const run = (call = ASK, options = "") => `${AI}await llm.run(() => ${call}${options && `, ${options}`});`;
const withTools = (tools) => run(`generateText({ model, tools: ${tools} })`);
const loop = (head, work) => `${head}
export async function ask() {
  for (let attempt = 1; ; attempt++) {
    try {
      ${work}
    } catch (error) {
      if (attempt === 3) throw error;
    }
  }
}`;
const retried = (head, call) => `import pRetry from "p-retry";\n${head}\nawait pRetry(() => ${call});`;
const helper = (signature, request, otherCaller) =>
  `${run('ask("hi")')}\nfunction ask(${signature}) { return generateText(${request}); }\n${otherCaller};`;
const disliking = (more) => `${AI}export async function ask(messages) {
  for (let attempt = 1; attempt <= 3; attempt++) {
    const { text, response } = await generateText({ model, tools, messages });
    if (isValid(text)) return text;
    ${more}
  }
}`;

const LANGCHAIN = `import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { AgentExecutor, createToolCallingAgent } from "langchain/agents";
import { TavilySearch } from "@langchain/tavily";
const model = new ChatOpenAI();
const tools = [tool(() => pay(), { name: "charge" })];`;
const GENAI = 'import { GoogleGenAI, mcpToTool } from "@google/genai";\nconst ai = new GoogleGenAI({});';
const gemini = (config) =>
  retried(GENAI, `ai.models.generateContent({ model, contents, config: ${config} })`);
const RUN_TOOLS =
  'openai.chat.completions.runTools({ tools: [{ type: "function", function: { function: () => pay() } }] })';
const ANTHROPIC = `import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
const claude = new Anthropic();`;

const AGENTS = 'import { Agent, run, tool } from "@openai/agents";';
const MASTRA = `import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
const paying = new Agent({ tools: { charge: createTool({ execute: () => pay() }) } });
const mastra = new Mastra({ agents: { paying, talking: new Agent({ name }) } });`;
const GENKIT = `import { genkit } from "genkit";
const ai = genkit({});
const tools = [ai.defineTool({ name }, () => pay())];`;
const LLAMA = 'import { tool } from "llamaindex";\nimport { agent } from "@llamaindex/workflow";';
const TANSTACK = `import { chat, toolDefinition } from "@tanstack/ai";
const tools = [toolDefinition({ name }).server(() => pay())];`;
const ROUTER = 'import { OpenRouter, tool } from "@openrouter/sdk";';
const CALL_MODEL = "new OpenRouter().callModel({ tools: [tool({ execute: () => pay() })] })";

const TITLE =
  "Move the policy into the model, with the policy middleware (check that a retry of each step is enough)";
const moved = (name, code, output, title = TITLE) => ({
  name,
  code: AI + code,
  options: AUTOFIX,
  output: null,
  errors: [
    {
      messageId: "afterFailure",
      ...placeOf(AI + code, "llm.run"),
      suggestions: [edit(title, AI_WITH_MIDDLEWARE + output)],
    },
  ],
});
const EDITED = [
  moved(
    "a run round generateText",
    "await llm.run(({ signal }) => generateText({ model, tools, abortSignal: signal }));",
    `await generateText({ model: ${WRAPPED}, tools });`,
  ),
  moved(
    "a callback that awaits",
    `await llm.run(async () => { return await ${ASK}; });`,
    `await generateText({ model: ${WRAPPED}, tools });`,
  ),
  moved(
    "the caller's signal and the run's name",
    `const result = await llm.run(
  (attempt) =>
    generateText({
      model,
      tools,
      abortSignal: attempt.signal,
      maxRetries: 0,
    }),
  { name: "pay", signal: stop },
);`,
    `const result = await generateText({
  model: policyMiddleware(llm, { name: "pay" }).wrap(model),
  tools,
  abortSignal: stop,
});`,
  ),
];

const reported = (place, remedy, cases) =>
  named(cases).map((test) => ({
    ...test,
    errors: [{ message: remedy, ...placeOf(test.code, place), suggestions: [] }],
  }));

testRule("no-repeated-side-effect", {
  valid: named({
    "no tools": run("generateText({ model, stopWhen })"),
    "no retry": `${AI}await ${ASK};`,
    "a tool that is only declared": withTools("{ ask: tool({ inputSchema }) }"),
    "a tool that the provider runs": withTools("{ search: provider.tools.webSearch({}) }"),
    "a tool whose code is an optional parameter": loop(
      AI,
      "return await generateText({ model, tools: { pay: tool({ execute: pay }) } });",
    ).replace("ask()", "ask(pay?: () => void)"),
    "an empty set of tools": withTools("{}"),
    "tools that cannot be seen": withTools("loadTools()"),
    "tools on the first attempt alone": withTools("isFirst ? tools : undefined"),
    "tools that are forbidden": run('generateText({ model, tools, toolChoice: "none" })'),
    "no active tool that has code": run('generateText({ model, tools, activeTools: ["other"] })'),
    "a helper that only another caller gives tools": helper(
      "prompt, tools",
      "{ model, prompt, tools }",
      'ask("pay", tools)',
    ),
    "a helper that only another caller gives options": helper(
      "prompt, more",
      "{ model, prompt, ...more }",
      'ask("pay", { tools })',
    ),
    "one attempt": run(ASK, "{ maxAttempts: 1 }"),
    "one attempt by the policy": run().replace("policy()", "policy({ maxAttempts: 1 })"),
    "one attempt, and a fallback without tools": run(
      ASK,
      "{ maxAttempts: 1, fallbacks: [{ call: () => generateText({ model }) }] }",
    ),
    "run options that cannot be seen": run(ASK, "optionsFor(user)"),
    "a run inside a tool": `${AI}await generateText({ model, tools: { a: tool({ execute: () => llm.run(() => generateText({ model })) }) } });`,
    "the middleware": `${AI_WITH_MIDDLEWARE}await generateText({ model: ${WRAPPED}, tools });`,
    "protectedFetch below runTools": `import OpenAI from "openai";
      import { policy, protectedFetch } from "llm-recourse";
      const openai = new OpenAI({ fetch: protectedFetch(policy()) });
      await ${RUN_TOOLS}.finalContent();`,
    "a stream that is returned unread": run("streamText({ model, tools })"),
    "a whole stream under llm.stream": `${AI}llm.stream(() => streamText({ model, tools }).fullStream);`,
    "a loop over prompts": `${AI}for (const prompt of prompts) { try { await ${ASK}; } catch {} }`,
    "a loop that sends the steps so far": disliking("messages.push(...response.messages);"),
    "tools that the caller runs": retried(
      OPENAI,
      "openai.chat.completions.create({ tools: [{ run() {} }] })",
    ),
    "an agent with no tools": retried(AI, "new ToolLoopAgent({ model }).generate({ prompt })"),
    "an agent that resumes": retried(LANGCHAIN, "createAgent({ model, tools, checkpointer }).invoke(input)"),
    "an agent that only plans": retried(
      LANGCHAIN,
      "createToolCallingAgent({ llm: model, tools }).invoke(input)",
    ),
    "a model that is told of tools": retried(LANGCHAIN, "model.bindTools(tools).invoke(input)"),
    "a retry on an agent's model": `${LANGCHAIN}\nawait createAgent({ model: model.withRetry(), tools }).invoke(input);`,
    "an OpenAI agent with no tools": retried(AGENTS, "run(new Agent({ name }), text)"),
    "a Mastra agent with no tools, beside one that has some": retried(
      MASTRA,
      'mastra.getAgent("talking").generate(text)',
    ),
    "Genkit, told to hand tool calls back": retried(
      GENKIT,
      "ai.generate({ tools, returnToolRequests: true })",
    ),
    "a runner, unread": retried(OPENAI, RUN_TOOLS.replace("tools:", "stream: false, tools:")),
    "OpenRouter's result, unread": retried(ROUTER, CALL_MODEL),
    "a listener that a retry sets up": retried(
      AI,
      `{ socket.on("message", () => ${ASK}); return socket.connect(); }`,
    ),
    "a loop that stops once a tool has run": loop(
      `${AI}let hasActed = false;`,
      "return await generateText({ model, tools, onStepFinish() { hasActed = true; } });",
    ).replace("attempt === 3", "hasActed || attempt === 3"),
    "Gemini's declarations": gemini("{ tools: [{ functionDeclarations }] }"),
    "Gemini's calling turned off": gemini(
      "{ tools: [mcpToTool(client)], automaticFunctionCalling: { disable: true } }",
    ),
  }),
  invalid: [
    ...EDITED,
    ...reported("for", /^This loop repeats a call that runs tools\..* `policyMiddleware` instead\.$/, {
      "a loop": loop(AI, `return await ${ASK};`),
      "a tool whose code is a parameter": loop(
        AI,
        "return await generateText({ model, tools: { pay: tool({ execute: pay }) } });",
      ).replace("ask()", "ask(pay)"),
      "a tool whose code is a field of a parameter": loop(
        AI,
        "return await generateText({ model, tools: { pay: { execute: till.pay } } });",
      ).replace("ask()", "ask(till)"),
      "a helper that is always given tools": loop(
        `${AI}const send = (tools) => generateText({ model, tools });`,
        "return await send(tools);",
      ),
    }),
    ...reported("for", /Give its client `protectedFetch`/, {
      runTools: loop(OPENAI, `return await ${RUN_TOOLS}.finalContent();`),
      toolRunner: loop(
        ANTHROPIC,
        "return await claude.beta.messages.toolRunner({ tools: [betaZodTool({ run: () => pay() })] });",
      ),
    }),
    ...reported("for", /when it dislikes the answer/, { "a loop for bad output": disliking("") }),
    ...named({
      "an AI SDK agent": retried(AI, "new ToolLoopAgent({ model, tools }).generate({ prompt })"),
      "a stream that is read": retried(AI, "streamText({ model, tools }).text"),
      "an active tool": retried(AI, 'generateText({ model, tools, activeTools: ["charge"] })'),
      "tools that are spread": retried(AI, "generateText({ model, tools: { ...others, ...tools } })"),
      "a LangChain agent": retried(LANGCHAIN, "createAgent({ model, tools }).invoke(input)"),
      "a packaged tool": retried(
        LANGCHAIN,
        "createAgent({ model, tools: [new TavilySearch()] }).invoke(input)",
      ),
      "an executor": retried(
        LANGCHAIN,
        "new AgentExecutor({ agent: createToolCallingAgent({ llm: model, tools }), tools }).invoke(input)",
      ),
      "an OpenAI agent": retried(AGENTS, "run(new Agent({ tools: [tool({ execute: () => pay() })] }), text)"),
      "a Mastra agent": retried(MASTRA, 'mastra.getAgent("paying").generate(text)'),
      Genkit: retried(GENKIT, "ai.generate({ prompt, tools })"),
      "a Genkit prompt": retried(
        `${GENKIT}\nconst payPrompt = ai.definePrompt({ tools });`,
        "payPrompt(input)",
      ),
      "a LlamaIndex agent": retried(LLAMA, "agent({ tools: [tool(() => pay(), { name })] }).run(text)"),
      "TanStack AI": retried(TANSTACK, "chat({ tools, stream: false })"),
      OpenRouter: retried(ROUTER, `${CALL_MODEL}.getText()`),
      "calls that are waited for together": retried(AI, `Promise.all(prompts.map(() => ${ASK}))`),
      "Gemini with an MCP server": gemini("{ tools: [mcpToTool(client)] }"),
    }).map((test) => ({ ...test, errors: [{ message: /^p-retry repeats a call that runs tools/ }] })),
    ...named({
      "a recursion": `${AI}export async function ask(left) {
        try { return await ${ASK}; } catch (error) { if (!left) throw error; return ask(left - 1); }
      }`,
      "withRetry on an agent": `${LANGCHAIN}\nawait createAgent({ model, tools }).withRetry().invoke(input);`,
      "a run round runTools": `${OPENAI}${POLICY}await llm.run(() => ${RUN_TOOLS}.finalContent());`,
      "a fallback that is retried": run("generateText({ model })", `{ fallbacks: [{ call: () => ${ASK} }] }`),
      "a stream that hides its tool calls": `${AI}llm.stream(() => streamText({ model, tools }).textStream);`,
    }).map((test) => ({ ...test, errors: [{ messageId: "afterFailure", suggestions: [] }] })),
    refused("`maxAttempts` does not carry over", run(ASK, '{ maxAttempts: 1, models: ["a", "b"] }')),
    refused("`validate` does not carry over", run(ASK, "{ validate }")),
    refused("does more than make the call", run(`${ASK}.then(save)`)),
    refused(
      "cannot be moved",
      `${AI}llm.run(async () => generateText({ model, tools, prompt: await p() }));`,
    ),
    refused(
      "reads more of the attempt",
      run("generateText({ model, tools, seed })").replace("run(()", "run(({ attempt: seed })"),
    ),
    refused("is not passed on", run(ASK, "{ signal: stop }")),
    refused("a comment would be lost", run(`/* why */ ${ASK}`)),
    refused("would not give what `track` gives", run().replace("llm.run", "llm.track")),
  ],
});

testEdits("no-repeated-side-effect", EDITED);
