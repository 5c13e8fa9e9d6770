// Every field and variant in the SDKs' request types has a class here, and the reader is held to it.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import assert from "node:assert/strict";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import ts from "typescript";
import { APIS, readRequest } from "../../runtime/wire/apis.js";

/**
 * A table lists an object's fields, or a union's variants, under these classes. A name with a table of its own is
 * classed there. A variant goes by its `type`, its `role`, its value or the name of its type.
 */
const CLASSES = {
  /** It changes the call. */
  carried: ({ before, after }) => !after.refused.length && !isDeepStrictEqual(after.call, before?.call),
  /** It is tuning with no equal, or asks for nothing. */
  dropped: ({ before, after }) => !after.refused.length && isDeepStrictEqual(after, before),
  /** It is named in `refused`. A variant may be named by its field, and `a:b` says that `a` is named as `b`. */
  refused: ({ before, after, names }) =>
    after.refused.some((name) => !before?.refused.includes(name) && names.includes(name.split(".").at(-1))),
  /** It is not for the model, but chooses the fallback or shapes the response. */
  shaping: ({ before, after }) => CLASSES.dropped({ before: before ?? after, after }),
  /** The SDK keeps it out of the body. */
  unsent: ({ before, after }) => isDeepStrictEqual(after.body, before.body),
  /** The SDK rewrites it as another variant. */
  shorthand: undefined,
  /** The types allow it there, but the API does not. */
  invalid: undefined,
};
/**
 * A table's other keys. `usual` has the values of refused fields that ask for nothing, and are dropped. `base` has
 * what a valid object needs beyond its required fields, and `beside` what one field needs of the others.
 */
const NOTES = ["usual", "base", "beside"];

const ID = "call_1";
const SCHEMA = { type: "object", properties: { city: { type: "string" } } };
const DATA = btoa("bytes");
const LINK = "https://127.0.0.1/file";

/** By a field's name, where the least that its type allows would not be valid. */
const SAMPLES = Object.fromEntries(
  [
    [ID, "id call_id tool_call_id tool_use_id"],
    [DATA, "data"],
    [`data:application/pdf;base64,${DATA}`, "file_data"],
    [`data:image/png;base64,${DATA}`, "image_url"],
    [LINK, "url file_url fileUri"],
    ["image/png", "mimeType"],
    ["application/json", "responseMimeType"],
    ['{"city":"Oslo"}', "arguments"],
    ["2", "minItems maxItems minLength maxLength minProperties maxProperties"],
    ["model", "role"],
    [{ fileUri: LINK, mimeType: "image/gif" }, "fileData"],
    [new AbortController().signal, "abortSignal"],
  ].flatMap(([sample, names]) => names.split(" ").map((name) => [name, sample])),
);

const OPENAI_TUNING =
  "metadata user safety_identifier store service_tier prompt_cache_key prompt_cache_options prompt_cache_retention";
const MODES = { carried: "auto required" };

const CHAT_TEXT = { carried: "text", dropped: "prompt_cache_breakpoint" };
const CHAT_TEXTS = { carried: "string", text: CHAT_TEXT };
const CHAT_SYSTEM = { content: CHAT_TEXTS, dropped: "name" };
const CHAT = {
  carried:
    "max_tokens max_completion_tokens temperature top_p frequency_penalty presence_penalty stop parallel_tool_calls",
  shaping: "model stream",
  dropped: `${OPENAI_TUNING} seed prediction reasoning_effort verbosity`,
  refused:
    "audio modalities n logprobs top_logprobs logit_bias functions function_call moderation web_search_options",
  usual: { n: 1, logprobs: false, top_logprobs: 0, logit_bias: {}, modalities: ["text"] },
  stream_options: { shaping: "include_usage", dropped: "include_obfuscation" },
  messages: {
    refused: "function:role",
    system: CHAT_SYSTEM,
    developer: CHAT_SYSTEM,
    user: {
      // Until a second user has another name.
      dropped: "name",
      content: {
        ...CHAT_TEXTS,
        refused: "input_audio",
        image_url: { dropped: "prompt_cache_breakpoint", image_url: { carried: "url", dropped: "detail" } },
        file: {
          dropped: "prompt_cache_breakpoint",
          file: { carried: "file_data filename", refused: "file_id", base: { file_data: DATA } },
          base: { file: { file_data: DATA } },
        },
      },
    },
    assistant: {
      carried: "refusal",
      dropped: "name",
      refused: "audio function_call",
      content: { ...CHAT_TEXTS, refusal: { carried: "refusal" } },
      tool_calls: { refused: "custom", function: { carried: "id", function: { carried: "name arguments" } } },
    },
    tool: { carried: "tool_call_id", content: CHAT_TEXTS },
  },
  tools: { refused: "custom", function: { function: { carried: "name description parameters strict" } } },
  tool_choice: {
    carried: "auto none required",
    refused: "custom",
    function: { function: { carried: "name" } },
    allowed_tools: { allowed_tools: { carried: "tools", mode: MODES } },
  },
  response_format: {
    carried: "json_object",
    dropped: "text",
    json_schema: { json_schema: { carried: "name description schema strict" } },
  },
};

const DIRECT = { caller: { type: "direct" } };
const RESPONSES_PARTS = {
  carried: "string",
  input_text: CHAT_TEXT,
  input_image: {
    carried: "image_url",
    dropped: "detail prompt_cache_breakpoint",
    refused: "file_id",
    base: { image_url: SAMPLES.image_url },
  },
  input_file: {
    carried: "file_data file_url filename",
    dropped: "detail prompt_cache_breakpoint",
    refused: "file_id",
    base: { file_data: DATA },
    beside: { file_url: { file_data: undefined } },
  },
};
const RESPONSES = {
  carried: "instructions max_output_tokens temperature top_p parallel_tool_calls",
  shaping: "model stream",
  dropped: `${OPENAI_TUNING} stream_options reasoning truncation context_management max_tool_calls image storage_routing`,
  refused:
    "previous_response_id conversation prompt background background_options top_logprobs moderation access_programs",
  usual: { background: false, top_logprobs: 0 },
  include: {
    dropped: `reasoning.encrypted_content message.input_image.image_url file_search_call.results web_search_call.results
      web_search_call.action.sources computer_call_output.output.image_url code_interpreter_call.outputs`,
    refused: "message.output_text.logprobs:logprobs",
  },
  input: {
    carried: "string",
    dropped: "reasoning",
    refused: `item_reference compaction compaction_trigger configuration_update additional_tools reasoning_deadline
      current_time_reminder file_search_call web_search_call image_generation_call code_interpreter_call computer_call
      computer_call_output tool_search_call tool_search_output clock_call clock_call_output local_shell_call
      local_shell_call_output shell_call shell_call_output apply_patch_call apply_patch_call_output mcp_list_tools
      mcp_approval_request mcp_approval_response mcp_call custom_tool_call custom_tool_call_output program
      program_output video_metadata_call video_metadata_call_output video_read_call video_read_call_output`,
    message: {
      dropped: "id status phase",
      role: { carried: "user assistant system developer" },
      content: {
        ...RESPONSES_PARTS,
        refused: "input_audio input_video_reference",
        output_text: { carried: "text", dropped: "annotations logprobs" },
        refusal: { carried: "refusal" },
      },
      base: { role: "user" },
    },
    function_call: {
      carried: "call_id name arguments",
      dropped: "id status",
      refused: "async caller namespace",
      usual: { ...DIRECT, async: false },
    },
    function_call_output: {
      carried: "call_id",
      dropped: "id status name",
      refused: "caller namespace",
      usual: DIRECT,
      output: {
        ...RESPONSES_PARTS,
        refused: "input_audio",
        input_file: {
          ...RESPONSES_PARTS.input_file,
          carried: "file_data filename",
          refused: "file_id file_url:url",
        },
      },
      base: { call_id: ID },
    },
  },
  tools: {
    refused: `custom namespace mcp file_search web_search web_search_2025_08_26 web_search_preview
      web_search_preview_2025_03_11 computer computer_use_preview shell local_shell apply_patch tool_search
      code_interpreter clock programmatic_tool_calling image_generation video_read`,
    function: {
      carried: "name description parameters strict",
      dropped: "defer_loading output_schema",
      refused: "async allowed_callers",
      usual: { async: false, allowed_callers: ["direct"] },
    },
  },
  tool_choice: {
    carried: "auto none required",
    refused: `custom mcp file_search web_search_preview web_search_preview_2025_03_11 computer computer_use
      computer_use_preview shell apply_patch code_interpreter programmatic_tool_calling image_generation`,
    function: { carried: "name" },
    allowed_tools: { carried: "tools", mode: MODES },
  },
  text: {
    dropped: "verbosity",
    format: {
      carried: "json_object",
      dropped: "text",
      json_schema: { carried: "name description schema strict" },
    },
  },
};

const TEXT_BLOCKS = { carried: "string", text: { carried: "text", dropped: "cache_control citations" } };
/** `links` classes a source that is an address. */
function fileBlocks(links) {
  const sources = { refused: "file:file_id", ...links };
  const image = {
    dropped: "cache_control transformations",
    source: {
      ...sources,
      base64: { carried: "data", media_type: { carried: "image/jpeg image/png image/gif image/webp" } },
    },
  };
  // Each of these has one media type, which so says nothing.
  const data = { carried: "data", dropped: "media_type" };
  const document = {
    carried: "title context",
    dropped: "cache_control",
    refused: "citations",
    usual: { citations: { enabled: false } },
    source: { ...sources, base64: data, text: data, content: { content: { ...TEXT_BLOCKS, image } } },
  };
  return { image, document };
}
const HOSTED_BLOCKS = `search_result server_tool_use web_search_tool_result web_fetch_tool_result advisor_tool_result
  code_execution_tool_result bash_code_execution_tool_result text_editor_code_execution_tool_result
  tool_search_tool_result mcp_tool_use mcp_tool_result mcp_tool_listing container_upload compaction tool_addition
  tool_removal`;
const TURN_BLOCKS = {
  ...TEXT_BLOCKS,
  dropped: "thinking redacted_thinking fallback",
  tool_use: {
    carried: "id name input",
    dropped: "cache_control",
    refused: "caller toolset_name",
    usual: DIRECT,
  },
  tool_result: {
    carried: "tool_use_id is_error",
    dropped: "cache_control",
    refused: "status toolset_name",
    usual: { status: "completed" },
    content: {
      ...TEXT_BLOCKS,
      refused: "search_result tool_reference browser_state",
      ...fileBlocks({ refused: "file:file_id url" }),
    },
  },
};
const JSON_FORMAT = { json_schema: { carried: "schema" } };
const SERIAL = { carried: "disable_parallel_tool_use" };
const MESSAGES = {
  carried: "max_tokens stop_sequences",
  shaping: "model stream",
  unsent: "betas user_profile_id workspace_id",
  dropped: `metadata thinking cache_control context_management diagnostics service_tier speed fallbacks
    fallback_credit_token billing_policy server_timeout_minutes`,
  refused: "container mcp_servers compaction resumption thread inference_geo",
  usual: { inference_geo: "global", thread: { type: "create" }, resumption: { type: "disabled" } },
  system: TEXT_BLOCKS,
  messages: {
    user: { content: { ...TURN_BLOCKS, refused: HOSTED_BLOCKS, ...fileBlocks({ url: { carried: "url" } }) } },
    assistant: { content: { ...TURN_BLOCKS, refused: `${HOSTED_BLOCKS} image:file document:file` } },
    system: {
      dropped: "output_config",
      refused: "clear_at",
      usual: { clear_at: "never" },
      content: { ...TEXT_BLOCKS, refused: "tool_addition tool_removal" },
    },
  },
  tools: {
    refused: `advisor_20260301 bash_20241022 bash_20250124 browser_toolset_20260801 code_execution_20250522
      code_execution_20250825 code_execution_20260120 code_execution_20260521 computer_20241022 computer_20250124
      computer_20251124 computer_toolset_20260801 mcp_toolset memory_20250818 text_editor_20241022
      text_editor_20250124 text_editor_20250429 text_editor_20250728 tool_search_tool_bm25
      tool_search_tool_bm25_20251119 tool_search_tool_regex tool_search_tool_regex_20251119 wait_20261101
      web_fetch_20250910 web_fetch_20260209 web_fetch_20260309 web_fetch_20260318 web_search_20250305
      web_search_20260209 web_search_20260318`,
    custom: {
      carried: "name description input_schema strict",
      dropped: "cache_control defer_loading eager_input_streaming input_examples",
      refused: "allowed_callers",
      usual: { allowed_callers: ["direct"] },
    },
  },
  tool_choice: {
    carried: "none",
    auto: SERIAL,
    any: SERIAL,
    tool: { carried: "name disable_parallel_tool_use" },
  },
  output_config: { dropped: "effort task_budget", format: JSON_FORMAT },
  output_format: JSON_FORMAT,
};

const GEMINI_SCHEMA = {
  carried: `anyOf items properties required enum format pattern nullable default title description minimum maximum
    minItems maxItems minLength maxLength minProperties maxProperties`,
  dropped: "example propertyOrdering",
  // A tool's schema is an object unless it says otherwise.
  type: { carried: "STRING NUMBER INTEGER BOOLEAN ARRAY NULL", dropped: "OBJECT TYPE_UNSPECIFIED" },
};
const INLINE_DATA = {
  carried: "data mimeType",
  dropped: "displayName",
  base: { data: DATA, mimeType: "image/gif" },
};
const MEDIA_NOTES = "mediaProcessing videoMetadata audioMetadata documentMetadata spreadsheetMetadata";
const GEMINI_PART = {
  carried: "text thought",
  dropped: "thoughtSignature mediaResolution partMetadata",
  refused: `${MEDIA_NOTES} speechMetadata audioTranscription toolCall toolResponse executableCode codeExecutionResult`,
  base: { text: "Hello." },
};
const GEMINI_CONTENT = {
  carried: "role",
  parts: {
    ...GEMINI_PART,
    inlineData: INLINE_DATA,
    fileData: { carried: "fileUri mimeType", dropped: "displayName", base: SAMPLES.fileData },
    functionCall: { carried: "id name args", refused: "partialArgs willContinue", base: { name: "sample" } },
    functionResponse: {
      carried: "id name response",
      refused: "scheduling willContinue",
      parts: {
        inlineData: INLINE_DATA,
        dropped: "mediaResolution",
        refused: `${MEDIA_NOTES} fileData:url`,
        base: { inlineData: INLINE_DATA.base },
        beside: { fileData: { inlineData: undefined } },
      },
      base: { id: ID },
      beside: { name: { id: undefined } },
    },
  },
  base: { role: "user", parts: [{ text: "Hello." }] },
};
const GEMINI = {
  shaping: "model",
  contents: { shorthand: "string Part", Content: GEMINI_CONTENT },
  config: {
    carried:
      "maxOutputTokens temperature topP topK frequencyPenalty presencePenalty stopSequences responseMimeType responseJsonSchema responseSchema",
    unsent: "httpOptions abortSignal automaticFunctionCalling automaticContinuation",
    dropped: `seed thinkingConfig mediaResolution routingConfig modelSelectionConfig enableEnhancedCivicAnswers labels
      serviceTier store`,
    refused: `cachedContent continuationToken candidateCount responseLogprobs logprobs responseModalities speechConfig
      audioTimestamp audioTranscriptionConfig imageConfig modelArmorConfig generationOutputConfig:outputConfig`,
    usual: { candidateCount: 1, responseLogprobs: false, responseModalities: ["TEXT"] },
    beside: {
      responseSchema: { responseMimeType: "application/json" },
      responseJsonSchema: { responseMimeType: "application/json" },
    },
    systemInstruction: {
      shorthand: "string Part",
      Content: {
        dropped: "role",
        parts: { ...GEMINI_PART, invalid: "inlineData fileData functionCall functionResponse" },
        base: GEMINI_CONTENT.base,
      },
    },
    safetySettings: {
      dropped: "category method",
      threshold: {
        dropped: "HARM_BLOCK_THRESHOLD_UNSPECIFIED BLOCK_MEDIUM_AND_ABOVE BLOCK_ONLY_HIGH BLOCK_NONE OFF",
        refused: "BLOCK_LOW_AND_ABOVE:safetySettings",
      },
    },
    tools: {
      shorthand: "CallableTool",
      Tool: {
        refused: `retrieval googleMaps mcpServers codeExecution computerUse enterpriseWebSearch exaAiSearch googleSearch
          googleSearchRetrieval parallelAiSearch urlContext fileSearch`,
        functionDeclarations: {
          carried: "name description parametersJsonSchema",
          dropped: "response responseJsonSchema",
          refused: "behavior",
          usual: { behavior: "BLOCKING" },
          parameters: GEMINI_SCHEMA,
        },
      },
    },
    toolConfig: {
      dropped: "includeServerSideToolInvocations",
      refused: "retrievalConfig",
      functionCallingConfig: {
        carried: "allowedFunctionNames",
        dropped: "streamFunctionCallArguments",
        mode: { carried: "MODE_UNSPECIFIED AUTO ANY NONE VALIDATED" },
        beside: { allowedFunctionNames: { mode: "ANY" } },
      },
    },
  },
};

/** Gives the body that `send` has its SDK write. Nothing listens at the address, since `fetch` answers in-process. */
function bodiesOf(connect) {
  let body;
  const send = connect({
    url: "http://127.0.0.1:1",
    apiKey: "fake-key",
    async fetch(url, init) {
      body = init.body;
      return Response.json({});
    },
  });
  return (request) => send(request).then(() => JSON.parse(body));
}

const asItIs = async (request) => JSON.parse(JSON.stringify(request));
const byAnthropic = (resourceOf) =>
  bodiesOf(({ url, ...options }) => {
    const { messages } = resourceOf(
      new Anthropic({ baseURL: url, maxRetries: 0, timeout: 10_000, ...options }),
    );
    return async (request) => messages.create(request).asResponse();
  });
/** Some fields are for Vertex alone. */
const byGemini = bodiesOf(({ url, apiKey, fetch }) => {
  const [developer, vertex] = [false, true].map(
    (vertexai) => new GoogleGenAI({ apiKey, vertexai, httpOptions: { baseUrl: url, fetch } }).models,
  );
  return (request) =>
    developer.generateContent(request).catch((error) => {
      if (!/only supported in/.test(error.message)) throw error;
      return vertex.generateContent(request);
    });
});

/** Each request's history opens with `call`, so that a result has one to answer. */
const REQUESTS = {
  chat: {
    table: CHAT,
    types: [["openai/resources/chat/completions/completions.d.ts", "ChatCompletionCreateParams", asItIs]],
    history: "messages",
    call: { role: "assistant", tool_calls: [{ id: ID, type: "function", function: { name: "sample" } }] },
  },
  responses: {
    table: RESPONSES,
    types: [["openai/resources/responses/responses.d.ts", "ResponseCreateParams", asItIs]],
    history: "input",
    call: { type: "function_call", call_id: ID, name: "sample" },
  },
  messages: {
    table: MESSAGES,
    types: [
      [
        "@anthropic-ai/sdk/resources/messages/messages.d.ts",
        "MessageCreateParams",
        byAnthropic((client) => client),
      ],
      [
        "@anthropic-ai/sdk/resources/beta/messages/messages.d.ts",
        "MessageCreateParams",
        byAnthropic(({ beta }) => beta),
      ],
    ],
    history: "messages",
    call: { role: "assistant", content: [{ type: "tool_use", id: ID, name: "sample" }] },
  },
  gemini: {
    table: GEMINI,
    types: [["@google/genai/dist/genai.d.ts", "GenerateContentParameters", byGemini]],
    history: "contents",
    call: { role: "model", parts: [{ functionCall: { id: ID, name: "sample" } }] },
  },
};

let program;
let checker;

const pathOf = (file) => path.resolve(import.meta.dirname, "../node_modules", file);

function exportedType(file, name) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(pathOf(file)));
  return checker.getDeclaredTypeOfSymbol(
    checker.getExportsOfModule(module).find((each) => each.name === name),
  );
}

const isOptional = (field) => field.flags & ts.SymbolFlags.Optional;

/**
 * What a value of the type can be, with lists looked through. A variant has a `name`, and `wrap` to put it in its
 * list. It is either a `value`, or an object with `fields` and perhaps a `tag`.
 */
function variantsOf(type, field, wrap = (value) => value) {
  const { flags } = type;
  if (flags & (ts.TypeFlags.Null | ts.TypeFlags.Undefined | ts.TypeFlags.Never)) return [];
  // Any model's name will do, and an SDK warns of the old ones.
  if (field === "model") return [{ name: "string", value: "sample", wrap }];
  if (type.isUnion()) return type.types.flatMap((each) => variantsOf(each, field, wrap));
  if (checker.isArrayType(type))
    return variantsOf(checker.getTypeArguments(type)[0], field, (value) => wrap([value]));
  const simple = (name, value) => [{ name, value, wrap }];
  if (type.isLiteral()) return [{ name: String(type.value), value: type.value, wrap, isNamed: true }];
  if (flags & ts.TypeFlags.BooleanLiteral) return simple("boolean", checker.typeToString(type) === "true");
  if (flags & ts.TypeFlags.Number) return simple("number", 2);
  if (checker.isTypeAssignableTo(type, checker.getStringType()) && !(flags & ts.TypeFlags.Any))
    return simple("string", SAMPLES[field] ?? "sample");
  const fields = checker.getPropertiesOfType(type);
  if (type.getStringIndexType() || !fields.length)
    return simple("object", field === "properties" ? SCHEMA.properties : structuredClone(SCHEMA));

  for (const key of ["type", "role"]) {
    const tag = type.getProperty(key);
    const values = tag ? variantsOf(checker.getTypeOfSymbol(tag), key) : [];
    if (!values.length || !values.every(({ isNamed }) => isNamed) || (isOptional(tag) && values.length > 1))
      continue;
    const others = fields.filter((each) => each !== tag);
    return values.map(({ name }) => ({
      name,
      type,
      wrap,
      fields: others,
      tag: { [key]: name },
      isNamed: true,
    }));
  }
  return [{ name: type.symbol?.name, type, wrap, fields }];
}

const variantsIn = (field) => variantsOf(checker.getTypeOfSymbol(field), field.name);

/** The least that the variant's type allows. */
function sampleOf({ value, fields, tag }) {
  if (!fields) return value;
  const entries = fields
    .filter((field) => !isOptional(field))
    .map((field) => {
      const [first] = variantsIn(field);
      return [field.name, first?.wrap(sampleOf(first))];
    });
  return { ...Object.fromEntries(entries), ...tag };
}

function entriesOf(table) {
  return Object.entries(table).flatMap(([key, value]) => {
    if (NOTES.includes(key)) return [];
    if (!(key in CLASSES)) return { name: key, inner: value };
    return (value.match(/\S+/g) ?? []).map((word) => {
      const [name, alias] = word.split(":");
      return { name, alias, kind: key };
    });
  });
}

/** Walks types beside their table. It gives the names that either lacks, and a trial for each place that has a class. */
function survey(table, roots) {
  const unclassed = new Set();
  const unused = new Map();
  const trials = [];

  function lookUp(table, name, place) {
    const entries = entriesOf(table);
    if (!unused.has(table)) unused.set(table, { place, names: entries.map((entry) => entry.name) });
    const { names } = unused.get(table);
    const entry = entries.find((each) => each.name === name);
    if (!entry) unclassed.add([...place, name].join("."));
    // A name that is listed twice stays, and so is stale.
    else if (
      names.filter((each) => each === name).length === entries.filter((each) => each.name === name).length
    )
      names.splice(names.indexOf(name), 1);
    return entry;
  }

  /** `put` makes a request with a value in this place. With no value it makes the request to compare with. */
  function walkObject(variant, table, { place, put, within, ...root }) {
    const base = { ...sampleOf(variant), ...table.base };
    for (const field of variant.fields) {
      const { name } = field;
      const entry = lookUp(table, name, place);
      if (!entry) continue;
      const at = {
        ...root,
        place: [...place, name],
        put: (value) => put(variant.wrap({ ...base, ...table.beside?.[name], [name]: value })),
        within: [...within, variant.type],
      };
      const variants = variantsIn(field);
      if (entry.inner) walkUnion(variants, entry.inner, at);
      else addTrials(entry, variants, at, table.usual?.[name]);
    }
  }

  function walkUnion(variants, table, at) {
    const isOneObject = variants.every(({ type, isNamed }) => type && type === variants[0].type && !isNamed);
    for (const variant of variants) {
      const { name, fields } = variant;
      const entry = isOneObject ? { inner: table } : lookUp(table, name, at.place);
      const inside = isOneObject ? at : { ...at, place: [...at.place, name] };
      if (entry?.inner && fields) walkObject(variant, entry.inner, inside);
      else if (entry?.inner) unclassed.add(inside.place.join("."));
      else if (entry) addTrials({ ...entry, field: at.place.at(-1) }, [variant], inside);
    }
  }

  function addTrials({ kind, name, alias, field }, variants, at, usual) {
    if (!CLASSES[kind]) return;
    // What is carried is classed all the way down, unless it is a type within itself.
    if (kind === "carried")
      for (const { type, fields = [], isNamed, name } of variants) {
        const below =
          isNamed && !field ? [name] : at.within.includes(type) ? [] : fields.map((each) => each.name);
        for (const each of below) unclassed.add([...at.place, each].join("."));
      }
    const samples = variants.map((variant) =>
      variant.wrap(variant.fields && !field && name in SAMPLES ? SAMPLES[name] : sampleOf(variant)),
    );
    const isFlag = kind === "carried" && variants.every(({ name }) => name === "boolean");
    const names = alias ? [alias] : [name, field];
    trials.push({
      ...at,
      kind,
      names,
      isFlag,
      samples: samples.filter((each) => !isDeepStrictEqual(each, usual)),
    });
    if (usual !== undefined) trials.push({ ...at, kind: "dropped", samples: [usual] });
  }

  for (const [file, name, bodyOf] of roots) {
    // The streaming and the whole request differ only in `stream`, and the compiler gives what they have in common.
    const type = exportedType(file, name);
    const root = { type, fields: checker.getPropertiesOfType(type), wrap: (value) => value };
    walkObject(root, table, { place: [], put: (request) => request, within: [], bodyOf });
  }
  const stale = [...unused.values()].flatMap(({ place, names }) =>
    names.map((name) => [...place, name].join(".")),
  );
  return { unclassed: [...unclassed], stale, trials };
}

describe("the fields of the SDKs' request types", () => {
  before(() => {
    const files = Object.values(REQUESTS).flatMap(({ types }) => types.map(([file]) => pathOf(file)));
    program = ts.createProgram(files, {
      strict: true,
      types: [],
      lib: ["lib.es5.d.ts"],
      module: ts.ModuleKind.NodeNext,
    });
    checker = program.getTypeChecker();
  });
  after(() => {
    program = checker = undefined;
  });

  for (const [api, { table, types, history, call }] of Object.entries(REQUESTS)) {
    it(`each have a class in the table for ${api}, which has no others`, () => {
      const { unclassed, stale } = survey(table, types);
      assert.deepEqual({ unclassed, stale }, { unclassed: [], stale: [] });
    });

    it(`are read as the table for ${api} says`, async () => {
      const wrong = new Set();
      for (const { kind, place, put, bodyOf, samples, names, isFlag } of survey(table, types).trials) {
        const readWith = async (value) => {
          const body = await bodyOf(put(value));
          if (kind === "unsent") return { body };
          const turns = body[history] ?? [];
          return readRequest(
            APIS[api],
            Array.isArray(turns) ? { ...body, [history]: [call, ...turns] } : body,
          );
        };
        // An SDK may refuse a request that lacks the field.
        const before = await readWith(undefined).catch(() => undefined);
        const faults = [];
        for (const sample of samples) {
          const after = await readWith(sample).catch((error) => ({ refused: [`(${error.message})`] }));
          if (!CLASSES[kind]({ before, after, names }))
            faults.push(
              `${place.join(".")} is not ${kind} as ${JSON.stringify(sample)}; refused: [${after.refused}]`,
            );
        }
        // One of a flag's two values is the default.
        if (faults.length > (isFlag ? 1 : 0)) wrong.add(faults[0]);
      }
      assert.deepEqual([...wrong], []);
    });
  }
});
