// Reads each installed SDK's own list of finish reasons and error codes. After an upgrade, a new one fails here
// until it has been given its kind below, and in runtime/classify/ if the rules do not already agree.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ROOT } from "../support/files.js";
import { drain, quick } from "../support/policies.js";

/** By kind, the words that stand for it. `fine` is no failure. */
const FINISH_REASONS = {
  fine: `stop STOP end_turn COMPLETE completed stop_sequence STOP_SEQUENCE tool_calls tool-calls tool_use TOOL_CALL
    function_call pause_turn compaction steered other unknown FINISH_REASON_UNSPECIFIED in_progress queued idle
    requires_action requires_continuation`,
  incomplete_output: `length max_tokens MAX_TOKENS max_output_tokens max_messages reasoning_deadline_exceeded OTHER
    IMAGE_OTHER NO_IMAGE CONTINUATION TOO_MANY_TOOL_CALLS USER_CANCEL incomplete cancelled budget_exceeded`,
  token_limit: "model_length model_context_window_exceeded ERROR_LIMIT",
  content_policy: `content_filter content-filter content_filtered refusal guardrail_intervened ERROR_TOXIC SAFETY
    RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION
    ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR`,
  format: `schema_enforcement_failed MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL
    malformed_model_output malformed_tool_use`,
  bad_request: "MISSING_THOUGHT_SIGNATURE",
  server: "error ERROR failed",
  timeout: "TIMEOUT server_timeout",
  network: "interrupted",
};
const ERROR_CODES = {
  rate_limit: "rate_limit_exceeded rate_limit_error ThrottlingException",
  overloaded: "overloaded_error ServiceUnavailableException ModelNotReadyException",
  server: `server_error api_error conflict_error ConflictException InternalServerException ModelErrorException
    ModelStreamErrorException`,
  timeout: "vector_store_timeout timeout_error ModelTimeoutException",
  auth: "authentication_error permission_error AccessDeniedException",
  quota: "billing_error ServiceQuotaExceededException",
  not_found: "not_found_error ResourceNotFoundException",
  content_policy: "invalid_prompt bio_policy misalignment_policy_violation image_content_policy_violation",
  bad_request: `invalid_request_error ValidationException memory_precondition_failed_error memory_path_conflict_error
    data_residency_mismatch invalid_image invalid_image_format invalid_base64_image invalid_image_url image_too_large
    image_too_small image_parse_error invalid_image_mode image_file_too_large unsupported_image_media_type
    empty_image_file failed_to_download_image image_file_not_found`,
};

const content = [{ type: "text", text: "words" }];
const chat = (finish_reason) => ({ choices: [{ finish_reason, message: { content: "words" } }] });
const response = (fields) => ({ object: "response", output: [{ type: "message", content }], ...fields });
const gemini = (finishReason) => ({ candidates: [{ finishReason, content: { parts: content } }] });
const aiSdk = (unified) => ({ content, finishReason: { unified } });

const RESPONSES = "openai/resources/responses/responses.d.ts";
const GENAI = "@google/genai/dist/genai.d.ts";
const BEDROCK = "@aws-sdk/client-bedrock-runtime/dist-types/models";
const MISTRAL = "@mistralai/mistralai/esm/models/components";

/** A file of types, the declarations in it that list the reasons, and an answer that stops for one. */
const REASON_LISTS = [
  ["openai/resources/chat/completions/completions.d.ts", /finish_reason: .*/g, chat],
  ["groq-sdk/resources/chat/completions.d.ts", /finish_reason: .*/g, chat],
  [
    RESPONSES,
    /interface IncompleteDetails [^}]*/g,
    (reason) => response({ status: "incomplete", incomplete_details: { reason } }),
  ],
  [RESPONSES, /^export type ResponseStatus = .*/gm, (status) => response({ status })],
  [
    "@anthropic-ai/sdk/resources/messages/messages.d.ts",
    /type StopReason = .*/g,
    (stop_reason) => ({ content, stop_reason }),
  ],
  [
    "@anthropic-ai/sdk/resources/beta/messages/messages.d.ts",
    /type BetaStopReason = .*/g,
    (stop_reason) => ({ content, stop_reason }),
  ],
  [GENAI, /enum FinishReason [^}]*/g, gemini],
  [
    GENAI,
    /type InteractionSseEventInteractionStatus = .*/g,
    (status) => ({ object: "interaction", status, steps: content }),
  ],
  ["@google/generative-ai/dist/generative-ai.d.ts", /enum FinishReason [^}]*/g, gemini],
  [
    `${BEDROCK}/enums.d.ts`,
    /const StopReason: [^}]*/g,
    (stopReason) => ({ output: { message: { content } }, stopReason }),
  ],
  [`${MISTRAL}/chatcompletionchoice.d.ts`, /const \w+FinishReason: [^}]*/g, chat],
  [`${MISTRAL}/completionresponsestreamchoice.d.ts`, /const \w+FinishReason: [^}]*/g, chat],
  [
    "cohere-ai/api/types/ChatFinishReason.d.ts",
    /const \w+: [^}]*/g,
    (finishReason) => ({ message: { content }, finishReason }),
  ],
  [
    "cohere-ai/api/types/FinishReason.d.ts",
    /const \w+: [^}]*/g,
    (finishReason) => ({ text: "words", finishReason }),
  ],
  ["@ai-sdk/provider/dist/index.d.ts", /type LanguageModelV\dFinishReason =[^;]*/g, aiSdk],
];

/** The same for error codes, with the event that carries one in a stream. */
const CODE_LISTS = [
  [
    RESPONSES,
    /interface ResponseError \{\s*code: .*/g,
    (code) => ({ type: "response.failed", response: { error: { code, message: "No." } } }),
  ],
  [
    "@anthropic-ai/sdk/resources/shared.d.ts",
    /type ErrorType = .*/g,
    (type) => ({ type: "error", error: { type, message: "No." } }),
  ],
  [
    `${BEDROCK}/errors.d.ts`,
    /readonly name: .*/g,
    (name) => ({ type: "error", error: { name, message: "No." } }),
  ],
];

function wordsIn(file, declarations) {
  const text = fs
    .readFileSync(path.join(ROOT, "test/node_modules", file), "utf8")
    .replace(/\/\*[^]*?\*\//g, "");
  const quoted = text
    .match(declarations)
    ?.join()
    .match(/(?<=['"])[\w-]+(?=['"])/g);
  assert.ok(quoted?.length > 2, `${file} no longer has its list at ${declarations}`);
  return [...new Set(quoted)];
}

function walk(title, lists, placed, kindOf) {
  describe(title, () => {
    for (const [file, declarations, shapeOf] of lists) {
      it(`${file}: ${declarations.source}`, async () => {
        for (const word of wordsIn(file, declarations)) {
          const kind = Object.keys(placed).find((name) => placed[name].split(/\s+/).includes(word));
          assert.ok(kind, `"${word}" has not been given a kind`);
          assert.equal(`${word}: ${await kindOf(shapeOf(word))}`, `${word}: ${kind}`);
        }
      });
    }
  });
}

walk("every finish reason that an SDK lists", REASON_LISTS, FINISH_REASONS, async (answer) => {
  const { attempts } = await quick({ maxAttempts: 1 }).track(() => answer);
  return attempts[0].kind ?? "fine";
});

walk("every error code that an SDK lists", CODE_LISTS, ERROR_CODES, async (event) => {
  const { error } = await drain(quick({ maxAttempts: 1 }).stream(() => ReadableStream.from([event])));
  return error.kind;
});
