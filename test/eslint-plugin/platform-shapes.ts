import { OPENAI } from "../support/lint.js";

const ASK = "openai.responses.create(request)";
const ONCE = "openai.responses.create(request, { maxRetries: 0 })";
const GRAPH = `${OPENAI}import { StateGraph } from "@langchain/langgraph";\nconst think = () => ${ASK};\n`;
const BULL = `${OPENAI}import { Worker } from "bullmq";\nnew Worker("jobs", (job) => ${ASK});\n`;
const INNGEST = `${OPENAI}import { Inngest } from "inngest";\nconst jobs = new Inngest();\n`;
const STEP = `${OPENAI}import { createStep, createWorkflow } from "@mastra/core/workflows";\n`;
const inWorkflow = (options, call) =>
  `${OPENAI}export const run = (step) => step.do("ask", ${options}async () => ${call});`;
const BARE = "no-unprotected-call";

/** Code under a workflow engine or a queue, and the rules that report it. */
export const PLATFORM_RETRIES = [
  ["a Cloudflare step, which retries by default", inWorkflow("", ASK)],
  ["a Cloudflare step with its retries off", inWorkflow("{ retries: { limit: 0 } }, ", ASK), BARE],
  [
    "a Cloudflare step with a count",
    inWorkflow("{ retries: { limit: 3 } }, ", ASK),
    "no-retry-on-permanent-error",
    "no-stacked-retries",
  ],
  [
    "a Cloudflare step that can stop",
    `import { NonRetryableError } from "cloudflare:workflows";\n${inWorkflow("{ retries: { limit: 3 } }, ", `${ONCE}.catch(stopIfPermanent)`)}`,
  ],
  [
    "a call that is made before its step",
    `${OPENAI}export const run = async (step) => step.do("a", await ${ASK});`,
    BARE,
  ],
  ["an Inngest function", `${INNGEST}jobs.createFunction({ id }, { event }, () => ${ASK});`],
  [
    "an Inngest function with no retries",
    `${INNGEST}jobs.createFunction({ retries: 0 }, { event }, () => ${ASK});`,
    BARE,
  ],
  ["a step by its directive", `${OPENAI}export async function ask() {\n  "use step";\n  return ${ASK};\n}`],
  [
    "a Temporal activity",
    `${OPENAI}import { log } from "@temporalio/activity";\nexport const ask = () => ${ASK};`,
  ],
  ["a queue whose jobs have attempts", `${BULL}queue.add("ask", data, { attempts: 3 });`],
  ["a queue whose jobs have one attempt", `${BULL}queue.add("ask", data, { attempts: 1 });`, BARE],
  ["a queue whose attempts are only logged", `${BULL}console.log({ attempts: job.attemptsMade });`, BARE],
  [
    "a button that is labelled retry",
    `${OPENAI}panel({ onSubmit: () => ${ASK}, retry: "Try again" });`,
    BARE,
  ],
  ["a worker thread", `${OPENAI}new Worker(() => ${ASK}, { attempts: 3 });`, BARE],
  [
    "a message that is sent round again",
    `${OPENAI}for (const message of batch.messages) {\n  try {\n    await ${ASK};\n  } catch {\n    message.retry();\n  }\n}`,
  ],
  [
    "a graph's node with a policy",
    `${GRAPH}new StateGraph(state).addNode("think", think, { retryPolicy: {} });`,
  ],
  [
    "a graph's node with a count, on top of the SDK's",
    `${GRAPH}new StateGraph(state).addNode("think", think, { retryPolicy: { maxAttempts: 4 } });`,
    "no-stacked-retries",
  ],
  [
    "a graph's node beside one with a policy",
    `${GRAPH}new StateGraph(state).addNode("think", think).addNode("act", act, { retryPolicy: {} });`,
    BARE,
  ],
  [
    "a Mastra step in a workflow that retries",
    `${STEP}const ask = createStep({ execute: () => ${ASK} });\ncreateWorkflow({ retryConfig: { attempts: 2 } }).then(ask);`,
  ],
  ["a Mastra step with no retries", `${STEP}createStep({ execute: () => ${ASK} });`, BARE],
  ["any library that is told to retry", `${OPENAI}useMutation({ mutationFn: () => ${ASK}, retry: 2 });`],
  [
    "any library that is told not to",
    `${OPENAI}useMutation({ mutationFn: () => ${ASK}, retry: false });`,
    BARE,
  ],
];
