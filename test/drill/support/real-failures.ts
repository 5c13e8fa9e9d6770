// How each vendor really fails. It is written apart from the product's own table, which it is there to check.
import { answerBody, wantsStream } from "../../support/dialects.js";
import { answer, noAnswer, type Reply, type Request } from "../../support/fake-provider.js";

const INVALID = "invalid_request_error";
const HINT = { "retry-after": "1" };

const openai = (status, type, code, message, headers?) => ({
  status,
  headers,
  body: { error: { message, type, param: null, code } },
});
const anthropic = (status, type, message, headers?) => ({
  status,
  headers,
  body: { type: "error", error: { type, message }, request_id: "req_1" },
});
const gemini = (code, status, message, ...details) => ({
  status: code,
  body: { error: { code, message, status, details } },
});
const geminiQuota = (quotaId) =>
  gemini(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    violations: [{ quotaId }],
  });

const REFUSALS = {
  rate_limit: {
    openai: openai(429, "requests", "rate_limit_exceeded", "Rate limit reached on requests per min.", HINT),
    anthropic: anthropic(429, "rate_limit_error", "This request would exceed the rate limit.", HINT),
    gemini: geminiQuota("GenerateRequestsPerMinutePerProjectPerModel"),
  },
  overloaded: {
    openai: openai(503, "server_error", null, "The engine is currently overloaded."),
    anthropic: anthropic(529, "overloaded_error", "Overloaded"),
    gemini: gemini(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
  },
  server: {
    openai: openai(500, "server_error", null, "The server had an error while processing your request."),
    anthropic: anthropic(500, "api_error", "Internal server error"),
    gemini: gemini(500, "INTERNAL", "An internal error has occurred."),
  },
  quota: {
    openai: openai(429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
    anthropic: anthropic(400, INVALID, "Your credit balance is too low to access the Anthropic API."),
    gemini: geminiQuota("GenerateRequestsPerDayPerProjectPerModel"),
  },
  auth: {
    openai: openai(401, INVALID, "invalid_api_key", "Incorrect API key provided."),
    anthropic: anthropic(401, "authentication_error", "invalid x-api-key"),
    gemini: gemini(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", {
      "@type": "type.googleapis.com/google.rpc.ErrorInfo",
      reason: "API_KEY_INVALID",
    }),
  },
  not_found: {
    openai: openai(404, INVALID, "model_not_found", "The model does not exist."),
    anthropic: anthropic(404, "not_found_error", "model: retired"),
    gemini: gemini(404, "NOT_FOUND", "models/retired is not found for API version v1beta."),
  },
  bad_request: {
    openai: openai(400, INVALID, "unsupported_parameter", "Unsupported parameter: 'max_tokens'."),
    anthropic: anthropic(400, INVALID, "max_tokens: Field required"),
    gemini: gemini(400, "INVALID_ARGUMENT", "Request contains an invalid argument."),
  },
  token_limit: {
    openai: openai(400, INVALID, "context_length_exceeded", "This model's maximum context length is 8192."),
    anthropic: anthropic(400, INVALID, "prompt is too long: 201130 tokens > 200000 maximum"),
    gemini: gemini(400, "INVALID_ARGUMENT", "The input exceeds the maximum number of tokens allowed."),
  },
  content_policy: {
    openai: openai(
      400,
      INVALID,
      "content_policy_violation",
      "Your request was rejected by our safety system.",
    ),
    anthropic: anthropic(400, INVALID, "Output blocked by content filtering policy"),
    // Gemini has no error for it.
    gemini: { body: { promptFeedback: { blockReason: "SAFETY" } } },
  },
};

function vendorOf({ path }: Request) {
  if (path.includes("/messages")) return "anthropic";
  return /generateContent/i.test(path) ? "gemini" : "openai";
}

function cutShort(request: Request, text: string): Reply {
  const hasContent = (chunk) => JSON.stringify(chunk).includes(text.split(" ")[0]);
  if (wantsStream(request))
    return answer(text, { chunks: (all) => all.slice(0, all.findIndex(hasContent) + 1), ending: "reset" });
  const whole = JSON.stringify(answerBody(request, text));
  return { body: whole.slice(0, whole.length / 2), ending: "reset" };
}

/** The reply of a vendor that has this kind of failure, and would otherwise have said `text`. */
export function realFailure(kind: string, request: Request, text: string): Reply {
  if (kind === "timeout") return noAnswer;
  if (kind === "network") return { drops: true };
  if (kind === "format") return { body: "<html>Welcome to the proxy</html>" };
  if (kind === "incomplete_output") return cutShort(request, text);
  return REFUSALS[kind][vendorOf(request)];
}
