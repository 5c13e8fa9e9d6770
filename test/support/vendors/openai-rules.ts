// The rules that OpenAI's two APIs share.
import { isClosed, isJsonSchema, need, onlyFields, schemasIn } from "./rules.js";

const SHARED_FIELDS = `model metadata moderation parallel_tool_calls prompt_cache_key prompt_cache_options
  prompt_cache_retention safety_identifier service_tier store stream stream_options temperature tool_choice tools
  top_logprobs top_p user`;

export const openaiHost = {
  downStatus: 503,
  keyOf: ({ headers }) => headers.authorization?.replace(/^Bearer /, ""),
  error: ({ status, message, code }) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code },
  }),
};

export const isReasoner = (model) => /^(o\d|gpt-5(-|$))/.test(model);

export function checkSettings(json, ownFields, maxTokens) {
  onlyFields(json, `${SHARED_FIELDS} ${ownFields}`, (name) => `Unknown parameter: '${name}'.`);
  need(json.model, "you must provide a model parameter");
  const ceiling = isReasoner(json.model) ? 128_000 : 16_384;
  need(
    !(maxTokens > ceiling),
    `max_tokens is too large: ${maxTokens}. This model supports at most ${ceiling} completion tokens.`,
  );
  for (const name of isReasoner(json.model) ? ["temperature", "top_p", "max_tokens", "stop"] : []) {
    need((json[name] ?? 1) === 1, `Unsupported parameter: '${name}' is not supported with this model.`, {
      code: "unsupported_parameter",
    });
  }
}

export function checkId(id, field, limit, mint) {
  need(id, `Invalid '${field}': empty string. Expected a string with minimum length 1.`, {
    code: "empty_string",
  });
  need(
    id.length <= limit || mint.issued.has(id),
    `Invalid '${field}': string too long. Expected a string with maximum length ${limit}.`,
    { code: "string_above_max_length" },
  );
}

/** Reads a function or a response format. */
export function readSchema({ name, description, strict, parameters, schema = parameters }) {
  need(/^[\w-]{1,64}$/.test(name ?? ""), `Invalid 'name': '${name}' does not match '^[a-zA-Z0-9_-]{1,64}$'.`);
  const invalid = `Invalid schema for '${name}':`;
  const isObject = !schema || (schema.type === "object" && isJsonSchema(schema));
  need(isObject, `${invalid} schema must be a JSON Schema of 'type: "object"'.`);
  if (strict) {
    need(isClosed(schema), `${invalid} 'additionalProperties' is required to be supplied and to be false.`);
    const isAllRequired = schemasIn(schema).every(({ properties = {}, required = [] }) =>
      Object.keys(properties).every((key) => required.includes(key)),
    );
    need(isAllRequired, `${invalid} 'required' must be an array including every key in properties.`);
  }
  return { name, description, schema };
}

export function readDataUrl(url) {
  const [, mediaType, data] = /^data:(\w+\/[\w.+-]+);base64,(.+)$/.exec(url) ?? [];
  need(data, "Invalid file data. Expected a base64-encoded data URL with a MIME type.");
  return { mediaType, data };
}

export function readFile({ filename, file_data }) {
  need(filename, "Missing required parameter: 'filename'.");
  return readDataUrl(file_data);
}
