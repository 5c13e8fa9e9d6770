import type { Loose } from "../../shape.js";
import type { CallSettings, Content, JsonFormat, Part, Tool } from "../form.js";
import { listIn } from "../history.js";
import { type Classes, type Reader, textPart, toolOf } from "../reader.js";
import { inCamelCase, jsonSchemaOf } from "./schema.js";

const REQUEST = {
  carried: "model systemInstruction contents tools toolConfig generationConfig safetySettings",
  dropped: "labels serviceTier store",
};
const CONFIG = {
  carried:
    "maxOutputTokens temperature topP topK frequencyPenalty presencePenalty stopSequences " +
    "responseMimeType responseSchema responseJsonSchema",
  dropped: "seed thinkingConfig mediaResolution routingConfig modelConfig enableEnhancedCivicAnswers",
  usual: { candidateCount: 1, responseLogprobs: false, responseModalities: ["TEXT"] },
};
const PART = {
  carried: "text thought inlineData fileData functionCall functionResponse",
  dropped: "thoughtSignature mediaResolution partMetadata",
};
const DECLARATION = {
  carried: "name description parameters parametersJsonSchema",
  dropped: "response responseJsonSchema",
  usual: { behavior: "BLOCKING" },
};
/** Only the account that uploaded such a file can read it. */
const UPLOADED = /^(?!https?:)|\/v1\w*\/files\//;

function fieldsOf(reader: Reader, object: Loose | undefined, path: string, classes: Classes): Loose {
  return reader.fields(inCamelCase(object), path, classes);
}

function fileOf(reader: Reader, { inlineData, fileData }: Loose, holder: string): Content[] {
  const path = `${holder}.${inlineData ? "inlineData" : "fileData"}`;
  const classes = { carried: "data fileUri mimeType", dropped: "displayName" };
  const { data, fileUri, mimeType = "" } = fieldsOf(reader, inlineData ?? fileData, path, classes);
  if (fileUri && UPLOADED.test(fileUri)) return reader.refuse(path, "fileUri");
  return reader.file(fileUri ?? data?.replaceAll("-", "+").replaceAll("_", "/"), mimeType, path);
}

function resultOf(reader: Reader, given: Loose, path: string): Part[] {
  const {
    id,
    name,
    response = {},
    parts,
  } = fieldsOf(reader, given, path, { carried: "id name response parts" });
  const files = listIn(parts).flatMap((part) => {
    const classes = { carried: "inlineData fileData", dropped: "mediaResolution" };
    return fileOf(reader, fieldsOf(reader, part, `${path}.parts`, classes), `${path}.parts`);
  });
  const output = files.length
    ? reader.output([...textPart(JSON.stringify(response)), ...files], path)
    : ({ type: "json", value: response } as const);
  return reader.result({ id: id ?? `call_${name}`, name }, output, path);
}

function partsOf(reader: Reader, content: Loose, holder: string): Part[] {
  const path = `${holder}.parts`;
  const { parts } = fieldsOf(reader, content, holder, { carried: "role parts" });
  return listIn(parts).flatMap((part): Part[] => {
    const given = fieldsOf(reader, part, path, PART);
    if (given.thought) return [];
    if (given.inlineData ?? given.fileData) return fileOf(reader, given, path);
    if (given.functionResponse) return resultOf(reader, given.functionResponse, `${path}.functionResponse`);
    if (!given.functionCall) return textPart(given.text);
    const classes = { carried: "id name args" };
    // Where calls have no ids, their results go by name and order.
    const { id, name, args } = fieldsOf(reader, given.functionCall, `${path}.functionCall`, classes);
    return [reader.call(id ?? `call_${name}`, name, args)];
  });
}

/** A streamed answer comes back with a content for each of its chunks. */
function readContents(reader: Reader, contents: Loose[]): void {
  const answer: Part[] = [];
  for (const [index, content] of contents.entries()) {
    const parts = partsOf(reader, content, "contents");
    if (content.role !== "model") {
      reader.addTurn("user", parts, "contents");
      continue;
    }
    for (const part of parts) {
      const last = answer.at(-1);
      if (part.type === "text" && last?.type === "text") last.text += part.text;
      else answer.push(part);
    }
    if (contents[index + 1]?.role !== "model") reader.add("assistant", answer.splice(0), "contents");
  }
}

function toolsIn(reader: Reader, tool: Loose): Tool[] {
  const { functionDeclarations } = fieldsOf(reader, tool, "tools", { carried: "functionDeclarations" });
  return listIn(functionDeclarations).map((declaration) => {
    const given = fieldsOf(reader, declaration, "tools.functionDeclarations", DECLARATION);
    return toolOf(given, given.parametersJsonSchema ?? jsonSchemaOf(given.parameters));
  });
}

function choiceOf(reader: Reader, config: Loose, all: Tool[]): Pick<CallSettings, "tools" | "toolChoice"> {
  const { functionCallingConfig } = fieldsOf(reader, config, "toolConfig", {
    carried: "functionCallingConfig",
    dropped: "includeServerSideToolInvocations",
  });
  const { mode = "", allowedFunctionNames: names } = fieldsOf(
    reader,
    functionCallingConfig,
    "toolConfig.functionCallingConfig",
    { carried: "mode allowedFunctionNames", dropped: "streamFunctionCallArguments" },
  );
  const isForced = /^any$/i.test(mode);
  if (isForced && names?.length === 1)
    return { tools: all, toolChoice: { type: "tool", toolName: names[0] } };
  const tools = names ? all.filter(({ name }) => names.includes(name)) : all;
  const type = isForced ? "required" : /^none$/i.test(mode) ? "none" : "auto";
  return { tools, toolChoice: mode ? { type } : undefined };
}

function formatOf(reader: Reader, config: Loose): JsonFormat | undefined {
  const { responseMimeType: type = "text/plain", responseSchema, responseJsonSchema } = config;
  const schema = responseJsonSchema ?? (responseSchema && jsonSchemaOf(responseSchema));
  if (type === "application/json") return { type: "json", schema, strict: true };
  if (type !== "text/plain" || schema) reader.refuse("generationConfig", "responseMimeType");
  return undefined;
}

export function readGemini(body: Loose, reader: Reader): CallSettings {
  const request = fieldsOf(reader, body, "", REQUEST);
  reader.add("system", partsOf(reader, request.systemInstruction, "systemInstruction"), "systemInstruction");
  readContents(reader, listIn(request.contents));
  // A looser filter is tuning. The strictest is a promise to the app's users, which no other vendor would keep.
  if (listIn(request.safetySettings).some(({ threshold }) => threshold === "BLOCK_LOW_AND_ABOVE"))
    reader.refuse("", "safetySettings");

  const config = fieldsOf(reader, request.generationConfig, "generationConfig", CONFIG);
  const { maxOutputTokens, temperature, topP, topK, frequencyPenalty, presencePenalty, stopSequences } =
    config;
  const tools = listIn(request.tools).flatMap((tool) => toolsIn(reader, tool));
  return {
    ...{ maxOutputTokens, temperature, topP, topK, frequencyPenalty, presencePenalty, stopSequences },
    responseFormat: formatOf(reader, config),
    ...choiceOf(reader, request.toolConfig, tools),
  };
}
