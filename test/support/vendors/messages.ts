// Anthropic's Messages.
import {
  isClosed,
  isJsonSchema,
  need,
  needPairs,
  onlyFields,
  piecesOf,
  schemasIn,
  turnsOf,
} from "./rules.js";

const FIELDS = `max_tokens messages model cache_control container context_management inference_geo mcp_servers
  metadata output_config output_format service_tier speed stop_sequences stream system temperature thinking
  thread tool_choice tools top_k top_p`;
const ERRORS = { 401: "authentication_error", 404: "not_found_error", 529: "overloaded_error" };

const blocksOf = (content = []) =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;
const has = (blocks = [], type) => blocks.some((block) => block.type === type);

function readBlock(role, block, mint) {
  const { type, text, source, name, input, id = block.tool_use_id } = block;
  if (type === "text") {
    need(text.trim(), "messages: text content blocks must be non-empty");
    return { role, text };
  }
  if (type === "thinking") {
    need(mint.issued.get(block.signature) === block.thinking, "Invalid `signature` in `thinking` block");
    return { role };
  }
  if (type === "image" || type === "document") {
    const allowed = type === "image" ? /^image\/(jpeg|png|gif|webp)$/ : /^(application\/pdf|text\/plain)$/;
    need(allowed.test(source.media_type), `${type}.source.media_type: Input is not a supported type`);
    return { role, file: { mediaType: source.media_type, data: source.data } };
  }
  need(type === (role === "user" ? "tool_result" : "tool_use"), `Input tag '${type}' is not expected here`);
  need(
    /^[\w-]+$/.test(id ?? "") || mint.issued.has(id),
    `${type}.id: String should match '^[a-zA-Z0-9_-]+$'`,
  );
  if (type === "tool_result") {
    const texts = blocksOf(block.content).map(({ text }) => text);
    return { role, result: { id, output: texts.join("") } };
  }
  need(input?.constructor === Object, "tool_use.input: Input should be a valid dictionary");
  return { role, call: { id, name, input } };
}

function readMessages({ system, messages }, mint) {
  const parts = blocksOf(system).map((block) => readBlock("system", block, mint));
  const noResult = (id) =>
    `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${id}`;
  let open = [];
  for (const { role, content } of messages) {
    need(role === "user" || role === "assistant", `messages: Unexpected role "${role}".`);
    need(content.length, "messages: all messages must have non-empty content");
    const own = blocksOf(content).map((block) => readBlock(role, block, mint));
    const leading = own.slice(0, open.length).map(({ result }) => result?.id);
    for (const id of open) need(leading.includes(id), noResult(id));
    open = own.flatMap(({ call }) => call?.id ?? []);
    parts.push(...own);
  }
  const ids = parts.flatMap(({ call }) => call?.id ?? []);
  need(new Set(ids).size === ids.length, "messages: `tool_use` ids must be unique");
  const turns = turnsOf(parts);
  needPairs(turns, {
    noResult,
    noCall: (id) => `unexpected \`tool_use_id\` found in \`tool_result\`: ${id}`,
  });
  return turns;
}

function checkSettings({ model, max_tokens, temperature, top_p, thinking, tool_choice, messages }) {
  need(max_tokens, "max_tokens: Field required");
  const ceiling = model.startsWith("claude-3") ? 8192 : 64_000;
  need(max_tokens <= ceiling, `max_tokens: ${max_tokens} > ${ceiling}, which is the maximum for ${model}`);
  need(!(temperature > 1), "temperature: range: 0..1");
  need(temperature == null || !/opus-4-[78]/.test(model), "`temperature` is deprecated for this model.");
  const hasBoth = temperature != null && top_p != null && model.includes("-4-5");
  need(!hasBoth, "`temperature` and `top_p` cannot both be specified for this model.");
  if (thinking?.type !== "enabled") return;
  need(max_tokens > thinking.budget_tokens, "`max_tokens` must be greater than `thinking.budget_tokens`.");
  need(!/any|tool/.test(tool_choice?.type), "Thinking may not be enabled when tool_choice forces tool use.");
  const last = blocksOf(messages.at(-2)?.content);
  need(
    !has(last, "tool_use") || last[0].type === "thinking",
    `Expected \`thinking\` or \`redacted_thinking\`, but found \`${last[0]?.type}\`. When \`thinking\` is enabled, a final \`assistant\` message must start with a thinking block.`,
  );
}

function checkCompiled(schema) {
  need(isJsonSchema(schema) && isClosed(schema), "For 'object' type, 'additionalProperties' must be false");
  const optional = schemasIn(schema).flatMap(({ properties = {}, required = [] }) =>
    Object.keys(properties).filter((key) => !required.includes(key)),
  );
  need(optional.length <= 24, `Schemas contains too many optional parameters (${optional.length}).`);
}

function readTool({ name, description, strict, input_schema: schema }) {
  need(/^[\w-]{1,128}$/.test(name), "tools.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'");
  const isPlain = !(schema?.oneOf || schema?.allOf || schema?.anyOf);
  need(isPlain, "input_schema does not support oneOf, allOf, or anyOf at the top level");
  need(schema?.type === "object" && isJsonSchema(schema), "tools.input_schema: JSON schema is invalid.");
  if (strict) checkCompiled(schema);
  return { name, description, schema };
}

/** The SDK's tool runner sends only its new messages, and leaves the rest to the thread that the vendor holds. */
function withThread(json, mint) {
  if (json.thread?.type !== "continue") return json;
  const held = mint.issued.get(json.thread.previous_message_id);
  need(held, "No thread was found for `previous_message_id`.", { status: 404, code: "thread_not_found" });
  need(!json.system && !json.tools, "`system` and `tools` cannot be set when a thread is continued.");
  return { ...json, ...held, messages: [...held.messages, ...json.messages] };
}

function read({ json: sent, headers }, mint) {
  const json = withThread(sent, mint);
  need(headers["anthropic-version"], "anthropic-version: header is required");
  need(
    !json.thread || /message-threads/.test(headers["anthropic-beta"]),
    "thread: Extra inputs are not permitted",
  );
  onlyFields(json, FIELDS, (name) => `${name}: Extra inputs are not permitted`);
  checkSettings(json);
  const { schema } = json.output_config?.format ?? json.output_format ?? {};
  if (schema) checkCompiled(schema);
  const { type, name } = json.tool_choice ?? {};
  return {
    model: json.model,
    turns: readMessages(json, mint),
    tools: (json.tools ?? []).map(readTool),
    toolChoice: name ?? (type === "any" ? "required" : type),
    schema,
    maxTokens: json.max_tokens,
  };
}

function eventsOf(block, index) {
  const deltas = (type, field, whole) => piecesOf(whole).map((piece) => ({ type, [field]: piece }));
  const { text = "", thinking = "", signature, input = {} } = block;
  const [empty, all] = {
    text: [{ text: "" }, deltas("text_delta", "text", text)],
    tool_use: [{ input: {} }, deltas("input_json_delta", "partial_json", JSON.stringify(input))],
    thinking: [
      { thinking: "", signature: "" },
      [...deltas("thinking_delta", "thinking", thinking), { type: "signature_delta", signature }],
    ],
  }[block.type];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    ...all.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

function write({ thought, text, calls, isCut, usage }, { model }, mint, { json }) {
  const [input_tokens, output_tokens] = usage;
  const content = [
    thought && { type: "thinking", thinking: thought, signature: mint.signature(thought) },
    text && { type: "text", text },
    ...calls.map(({ oddId: id = mint.id("toolu_"), name, input }) => ({ type: "tool_use", id, name, input })),
  ].filter(Boolean);
  const head = { id: mint.id("msg_"), type: "message", role: "assistant", model };
  if (json.thread) {
    const { system, tools, messages } = withThread(json, mint);
    mint.issued.set(head.id, { system, tools, messages: [...messages, { role: "assistant", content }] });
  }
  const stop_reason = isCut ? "max_tokens" : calls.length ? "tool_use" : "end_turn";
  const ending = { stop_reason, stop_sequence: null };
  const start = { ...head, content: [], stop_reason: null, usage: { input_tokens, output_tokens: 1 } };
  return {
    body: { ...head, content, ...ending, usage: { input_tokens, output_tokens } },
    events: [
      { type: "message_start", message: start },
      { type: "ping" },
      ...content.flatMap(eventsOf),
      { type: "message_delta", delta: ending, usage: { output_tokens } },
      { type: "message_stop" },
    ],
  };
}

export const messages = {
  path: /^\/v1\/messages(\?|$)/,
  downStatus: 529,
  keyOf: ({ headers }) => headers["x-api-key"] ?? headers.authorization?.replace(/^Bearer /, ""),
  error: ({ status, message, code }) => ({
    type: "error",
    error: {
      type: ERRORS[status] ?? "invalid_request_error",
      message,
      ...(code && { details: { error_code: code } }),
    },
  }),
  read,
  write,
};
