// OpenAI's Responses.
import { checkId, checkSettings, openaiHost, readDataUrl, readFile, readSchema } from "./openai-rules.js";
import { need, needPairs, piecesOf, turnsOf } from "./rules.js";

const FIELDS = `background context_management conversation include input instructions max_output_tokens
  max_tool_calls previous_response_id prompt reasoning text truncation`;
const PREFIXES = { message: "msg", function_call: "fc", function_call_output: "fc", reasoning: "rs" };

/** Gives the item itself, or the stored one that it refers to. */
function resolve(item, mint) {
  const { id, type = "message", encrypted_content: secret } = item;
  const known = mint.issued.get(id);
  const notFound = [`Item with id '${id}' not found.`, { status: 404 }];
  if (type === "item_reference") {
    need(known?.isStored, ...notFound);
    return known.item;
  }
  const prefix = PREFIXES[type];
  need(prefix, `Invalid value: '${type}'.`);
  need(id != null || type !== "reasoning", "Missing required parameter: 'input[].id'.");
  if (id == null) return item;
  need(id.startsWith(prefix), `Invalid 'input[].id': '${id}'. Expected an ID that begins with '${prefix}'.`);
  need(!secret || secret === known?.secret, `The encrypted content for item ${id} could not be verified.`, {
    code: "invalid_encrypted_content",
  });
  need(known && (type !== "reasoning" || secret || known.isStored), ...notFound);
  return item;
}

function readContent(role, content) {
  if (typeof content === "string") return [{ role, text: content }];
  const allowed = role === "assistant" ? /^output_text$/ : /^input_(text|image|file)$/;
  return content.map((part) => {
    need(allowed.test(part.type), `Invalid value: '${part.type}'.`);
    if (part.type.endsWith("text")) return { role, text: part.text };
    return { role, file: part.type === "input_file" ? readFile(part) : readDataUrl(part.image_url) };
  });
}

function readItem({ type = "message", role, content, call_id: id, name, arguments: input, output }, mint) {
  if (type === "reasoning") return [];
  if (type === "message") return readContent(role === "developer" ? "system" : role, content);
  checkId(id, "input[].call_id", 64, mint);
  if (type === "function_call") return [{ role: "assistant", call: { id, name, input: JSON.parse(input) } }];
  const texts = readContent("user", output).map(({ text }) => text);
  return [{ role: "user", result: { id, output: texts.join("") } }];
}

function read({ json }, mint) {
  const { input, instructions, max_output_tokens: maxTokens, previous_response_id: previous } = json;
  checkSettings(json, FIELDS, maxTokens);
  need(!(maxTokens < 16), "Invalid 'max_output_tokens': integer below minimum value. Expected >= 16.");
  need(!previous, `Previous response with id '${previous}' not found.`);
  const given = typeof input === "string" ? [{ role: "user", content: input }] : input;
  const items = given.map((item) => resolve(item, mint));
  for (const { id } of items) {
    const { reasoningId } = mint.issued.get(id) ?? {};
    const hasReasoning = !reasoningId || items.some((item) => item.id === reasoningId);
    need(hasReasoning, `Item '${id}' was provided without its required 'reasoning' item: '${reasoningId}'.`);
  }
  const parts = items.flatMap((item) => readItem(item, mint));
  const turns = turnsOf(instructions ? [{ role: "system", text: instructions }, ...parts] : parts);
  needPairs(turns, {
    noResult: (id) => `No tool output found for function call ${id}.`,
    noCall: (id) => `No tool call found for function call output with call_id ${id}.`,
  });
  const format = json.text?.format;
  return {
    model: json.model,
    turns,
    tools: (json.tools ?? []).map(readSchema),
    toolChoice: json.tool_choice?.name ?? json.tool_choice,
    schema: format?.type === "json_schema" ? readSchema(format).schema : undefined,
    maxTokens,
  };
}

function itemsOf({ thought, text, calls }, mint, { store, include }) {
  const items = [];
  const reasoningId = thought && mint.id("rs_");
  const add = (item, more = { reasoningId }) => {
    items.push(item);
    mint.issued.set(item.id, { item, isStored: store !== false, ...more });
  };
  if (thought) {
    const secret = include?.includes("reasoning.encrypted_content") ? mint.signature() : undefined;
    const summary = [{ type: "summary_text", text: thought }];
    add({ type: "reasoning", id: reasoningId, summary, encrypted_content: secret }, { secret });
  }
  const status = "completed";
  const content = [{ type: "output_text", text, annotations: [] }];
  if (text) add({ type: "message", id: mint.id("msg_"), role: "assistant", status, content });
  for (const { oddId: call_id = mint.id("call_"), name, input } of calls)
    add({
      type: "function_call",
      id: mint.id("fc_"),
      call_id,
      name,
      arguments: JSON.stringify(input),
      status,
    });
  return items;
}

function eventsOf(item, output_index) {
  const event = (type, more) => ({ type: `response.${type}`, output_index, ...more });
  const at = { item_id: item.id };
  const pieces = (type, field, whole) => [
    ...piecesOf(whole).map((delta) => event(`${type}.delta`, { ...at, delta })),
    event(`${type}.done`, { ...at, [field]: whole }),
  ];
  const around = (empty, inner) => [
    event("output_item.added", { item: { ...item, ...empty } }),
    ...inner,
    event("output_item.done", { item }),
  ];
  if (item.type === "function_call")
    return around({ arguments: "" }, pieces("function_call_arguments", "arguments", item.arguments));
  const [list, partType, textType] = item.summary
    ? ["summary", "reasoning_summary_part", "reasoning_summary_text"]
    : ["content", "content_part", "output_text"];
  const [part] = item[list];
  at[`${list}_index`] = 0;
  return around({ [list]: [] }, [
    event(`${partType}.added`, { ...at, part: { ...part, text: "" } }),
    ...pieces(textType, "text", part.text),
    event(`${partType}.done`, { ...at, part }),
  ]);
}

function write(said, { model }, mint, { json }) {
  const [input_tokens, output_tokens] = said.usage;
  const head = { id: mint.id("resp_"), object: "response", created_at: 1, model, error: null };
  const body = {
    ...head,
    status: said.isCut ? "incomplete" : "completed",
    incomplete_details: said.isCut ? { reason: "max_output_tokens" } : null,
    output: itemsOf(said, mint, json),
    usage: { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens },
  };
  const events = [
    { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
    ...body.output.flatMap(eventsOf),
    { type: `response.${body.status}`, response: body },
  ];
  return { body, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) };
}

export const responses = { ...openaiHost, path: /^\/v1\/responses(\?|$)/, read, write };
