/** A workflow engine or a queue, which runs a function that it is handed again when that fails. */
export interface Platform {
  modules: RegExp;
  /** The path of the function, method, class or decorator that is handed the work. */
  path: RegExp;
  /** For a step that is handed in at run time: how its callee is spelled in code. */
  spelling?: RegExp;
  /** An option that turns its retries on from anywhere in the project. Absent if they are on by default. */
  turnedOnBy?: string;
  /** For a retry that the rules judge: what messages call it, and where its count is written. */
  count?: { subject: string; method: string; option: string; counts: "retries" | "attempts" };
  /** The error that ends its retries, where it repeats any other. */
  stopsWith?: string;
}

export const PLATFORMS: readonly Platform[] = [
  {
    modules: /^cloudflare:workers$/,
    path: /^WorkflowStep\(\)\.do$/,
    spelling: /(^|\.)step\.do$/,
    count: { subject: "This workflow step", method: "do", option: "retries.limit", counts: "retries" },
    stopsWith: "NonRetryableError",
  },
  {
    modules: /^inngest$/,
    path: /\.createFunction$/,
    // A step goes by its spelling alone, so it counts as retried even in a function with `retries: 0`.
    spelling: /(^|\.)(inngest\.createFunction|step\.(run|ai\.wrap))$/,
  },
  { modules: /^@upstash\/workflow(\/\w+)?$/, path: /^(serve|createWorkflow)$/ },
  {
    modules: /^@restatedev\/restate-sdk(\/\w+)?$/,
    path: /^(service|object|workflow)$/,
  },
  { modules: /^pg-boss$/, path: /\.work$/ },
  { modules: /^@temporalio\/worker$/, path: /^Worker\.create$/ },
  {
    modules: /^(@nestjs\/)?bull(mq)?$/,
    path: /^(Worker|Processor|(Queue)?\(\)\.process)$/,
    turnedOnBy: "attempts",
  },
  {
    modules: /^@trigger\.dev\/sdk(\/v3)?$/,
    path: /^(task|schemaTask|schedules\.task)$/,
    turnedOnBy: "maxAttempts",
  },
  {
    modules: /^@langchain\/langgraph(\/web)?$/,
    path: /\.addNode$/,
    turnedOnBy: "setNodeDefaults",
    count: { subject: "This node", method: "addNode", option: "retryPolicy.maxAttempts", counts: "attempts" },
  },
  {
    modules: /^@mastra\/core(\/workflows)?$/,
    path: /^createStep$/,
    turnedOnBy: "retryConfig",
    count: { subject: "This workflow step", method: "createStep", option: "retries", counts: "retries" },
  },
];

/** Options with which any library that is handed a function is told to retry it. */
export const RETRY_OPTIONS: readonly string[] = [
  "retries",
  "retry",
  "retryPolicy",
  "retryConfig",
  "retriesAllowed",
];

/** The fields of such an option that hold its count, each with the value that means "do not retry". */
export const NO_RETRY_COUNTS: Readonly<Record<string, number>> = {
  limit: 0,
  maxAttempts: 1,
  maximumAttempts: 1,
};

/** Temporal runs the functions of an activities file, which says so by its name or by this import. */
export const ACTIVITIES = {
  package: "@temporalio/worker",
  module: "@temporalio/activity",
  file: /(^|[\\/.-])activities[\\/.-]|\.activity\./,
} as const;

/** The directive that makes a function a step of the Workflow DevKit, which retries it. */
export const STEP_DIRECTIVE = "use step";
