// How tools are written. SDKs borrow these names from one another, so they are not kept table by table.

/** The fields in which a tool has its code. openai's `function` may hold a whole tool instead. */
export const TOOL_CODE_FIELDS: readonly string[] = [
  "execute",
  "run",
  "func",
  "function",
  "callTool",
  "_call",
];
/** Factories that take the code as an argument: `tool(fn)`, `defineTool(config, fn)`, `toolDefinition().server(fn)`. */
export const TAKES_TOOL_CODE = /tool(\.from|\w*\(\)\.server)?\(\)$/i;
/** What an MCP client offers comes with the code that calls its server. */
export const MCP_TOOLS = /mcpToTool\(\)$|MCPClient\(\)\.(tools|getTools|listTools)\(\)$/;
/** LangChain's older agents only choose a tool. It is their executor that runs it. */
export const ONLY_PLANS = /^(langchain|@langchain\/classic)\/agents create\w+Agent$/;
/** Methods of an SDK with tools that ignore them. */
export const IGNORES_TOOLS = /^(generate|stream)Object$/;
/** These forbid all tools when they are `"none"`. */
export const CHOICE_OPTIONS: readonly string[] = ["toolChoice", "tool_choice"];
/** These list the only tools that the model is offered. */
export const ACTIVE_OPTIONS: readonly string[] = ["activeTools", "experimental_activeTools"];
/** With one of these, an agent that is run again goes on from its last step. */
export const RESUMING_OPTIONS: readonly string[] = ["checkpointer", "checkpointSaver"];
/** With one of these, the SDK hands the model's tool calls back to its caller. */
export const HANDING_BACK_OPTIONS: readonly string[] = ["returnToolRequests"];
/** An agent's methods that give their result before the agent has finished. */
export const RETURNS_EARLY = /stream|runTools$|^(callModel|network)$/i;
/** The callbacks by which code learns that a tool has run. */
export const PROGRESS_CALLBACKS = /^execute$|on\w*(Step|Tool|Chunk)/;
