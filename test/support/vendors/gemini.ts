// Gemini's generateContent.
import { need, onlyFields, piecesOf, schemasIn, turnsOf } from "./rules.js";

const PATH = /^\/v1(?:beta)?\/models\/([^/:]+):(generateContent|streamGenerateContent(?=\?.*alt=sse))/;
const FIELDS = "contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent";
const CONFIG_FIELDS = `candidateCount frequencyPenalty logprobs maxOutputTokens mediaResolution presencePenalty
  responseJsonSchema responseLogprobs responseMimeType responseModalities responseSchema seed stopSequences
  temperature thinkingConfig topK topP`;
const PART_FIELDS = "text thought thoughtSignature inlineData fileData functionCall functionResponse";
const SCHEMA_FIELDS = `anyOf default description enum example format items maxItems maxLength maxProperties maximum
  minItems minLength minProperties minimum nullable pattern properties propertyOrdering required title type`;
const STAND_IN = "skip_thought_signature_validator";
const ERRORS = { 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 503: "UNAVAILABLE" };

const unknown = (name) => `Invalid JSON payload received. Unknown name "${name}": Cannot find field.`;
const alwaysSigns = (model) => model.startsWith("gemini-3");

/** `parameters` and `responseSchema` take a subset of OpenAPI, and not JSON Schema. */
function inDialect(schema) {
  for (const one of schemasIn(schema)) {
    onlyFields(one, SCHEMA_FIELDS, unknown);
    need(!Array.isArray(one.type), 'Unknown name "type": Proto field is not repeating, cannot start list.');
  }
  return schema;
}

function readPart(role, part, mint) {
  onlyFields(part, PART_FIELDS, unknown);
  const { text, thought, thoughtSignature: signature, inlineData, functionCall, functionResponse } = part;
  const isSound = !signature || [STAND_IN, btoa(STAND_IN)].includes(signature) || mint.issued.has(signature);
  need(isSound, "Corrupted thought signature.");
  if (inlineData) return { role, file: { mediaType: inlineData.mimeType, data: inlineData.data } };
  if (functionCall) {
    const { id, name, args: input = {} } = functionCall;
    return { role, call: { id, name, input, signature } };
  }
  if (functionResponse) {
    const { id, name, response } = functionResponse;
    need(name, "function_response.name: Name cannot be empty.");
    need(response?.constructor === Object, "Invalid value at 'function_response.response'");
    return { role, result: { id, name, output: JSON.stringify(response) } };
  }
  need(text !== undefined, "parts.data: required oneof field 'data' must have one initialized field");
  return { role, text: thought ? "" : text };
}

/** Ids are optional, so a result with none belongs to the call at its own place. */
function pairUp(turns) {
  const message = "Please ensure that the number of function response parts is equal to the number of calls.";
  [{ calls: [] }, ...turns].forEach(({ calls }, index) => {
    const { results = [] } = turns[index] ?? {};
    need(results.length === calls.length, message);
    calls.forEach((call, place) => {
      const result = results.find(({ id }) => id && id === call.id) ?? results[place];
      need(result.name === call.name, message);
      result.id = call.id ||= `${index}.${place}`;
    });
  });
}

function read({ json, path }, mint) {
  const [, model] = PATH.exec(path);
  const { systemInstruction, contents, generationConfig: config = {}, tools = [], toolConfig } = json;
  onlyFields(json, FIELDS, unknown);
  onlyFields(config, CONFIG_FIELDS, unknown);
  need(!(config.maxOutputTokens > 65_536), "The supported range of maxOutputTokens is from 1 to 65537.");
  const turns = turnsOf([
    ...(systemInstruction?.parts ?? []).map((part) => readPart("system", part, mint)),
    ...contents.flatMap(({ role = "user", parts }) => {
      need(role === "user" || role === "model", "Please use a valid role: user, model.");
      need(parts?.length, "contents.parts must not be empty.");
      return parts.map((part) => readPart(role === "model" ? "assistant" : role, part, mint));
    }),
  ]);
  pairUp(turns);
  const current = turns.slice(turns.findLastIndex(({ role, results }) => role === "user" && !results.length));
  need(
    !alwaysSigns(model) || current.every(({ calls }) => !calls.length || calls[0].signature),
    "Function call is missing a thought_signature in functionCall parts.",
  );
  const schema = config.responseJsonSchema ?? inDialect(config.responseSchema);
  need(
    !schema || config.responseMimeType === "application/json",
    "A schema needs a JSON response mime type.",
  );
  const { mode, allowedFunctionNames: [only] = [] } = toolConfig?.functionCallingConfig ?? {};
  return {
    model,
    turns,
    tools: tools
      .flatMap(({ functionDeclarations = [] }) => functionDeclarations)
      .map(({ name, description, parameters, parametersJsonSchema }) => ({
        name,
        description,
        schema: parametersJsonSchema ?? inDialect(parameters),
      })),
    toolChoice: only ?? (mode === "ANY" ? "required" : mode?.toLowerCase()),
    schema,
    maxTokens: config.maxOutputTokens,
  };
}

function write({ thought, text, calls, isCut, usage: [input, output] }, { model }, mint) {
  const signed = thought || alwaysSigns(model) ? { thoughtSignature: mint.signature() } : {};
  const thoughts = thought ? [{ text: thought, thought: true }] : [];
  const callParts = calls.map(({ oddId: id, name, input: args }, index) => ({
    functionCall: { id, name, args },
    ...(index === 0 && signed),
  }));
  const partsWith = (texts) => {
    const parts = [...thoughts, ...texts.filter(Boolean).map((text) => ({ text })), ...callParts];
    return calls.length ? parts : parts.with(-1, { ...parts.at(-1), ...signed });
  };
  const responseId = mint.id("");
  const usageMetadata = {
    promptTokenCount: input,
    candidatesTokenCount: output,
    totalTokenCount: input + output,
  };
  const chunk = (parts, isLast) => ({
    candidates: [
      {
        index: 0,
        content: { role: "model", parts },
        ...(isLast && { finishReason: isCut ? "MAX_TOKENS" : "STOP" }),
      },
    ],
    usageMetadata: isLast ? usageMetadata : { promptTokenCount: input, totalTokenCount: input },
    modelVersion: model,
    responseId,
  });
  return {
    body: chunk(partsWith([text]), true),
    events: partsWith(piecesOf(text)).map((part, index, all) => chunk([part], index === all.length - 1)),
  };
}

export const gemini = {
  path: PATH,
  downStatus: 503,
  keyOf: ({ headers, path }) => headers["x-goog-api-key"] ?? /[?&]key=([^&]*)/.exec(path)?.[1],
  error: ({ status: code, message }) => ({
    error: { code, message, status: ERRORS[code] ?? "INVALID_ARGUMENT" },
  }),
  read,
  write,
};
