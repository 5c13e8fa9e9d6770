// How each API refuses a request, for a drill. No entry point of the runtime imports this.
import type { FailureKind } from "../classify/kinds.js";

export interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** The status, the API's own name for the error, its message, and what else is in the error. */
type Row = [status: number, type: string, message: string, more?: object];

interface Dialect {
  rows: Partial<Record<FailureKind, Row>>;
  body(row: Row): object;
  /** Its SDKs look for a rate limit's hint in `Retry-After`. */
  hintsInHeader?: boolean;
}

const INVALID = "invalid_request_error";
const OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details.";

const OPENAI: Dialect = {
  hintsInHeader: true,
  body: ([, type, message, more]) => ({ error: { message, type, param: null, code: null, ...more } }),
  rows: {
    rate_limit: [429, "requests", "Rate limit reached on requests per min.", { code: "rate_limit_exceeded" }],
    overloaded: [503, "server_error", "The engine is currently overloaded, please try again later."],
    server: [500, "server_error", "The server had an error while processing your request."],
    token_limit: [400, INVALID, "Over the maximum context length.", { code: "context_length_exceeded" }],
    auth: [401, INVALID, "Incorrect API key provided.", { code: "invalid_api_key" }],
    quota: [429, "insufficient_quota", OVER_QUOTA, { code: "insufficient_quota" }],
    not_found: [404, INVALID, "The model does not exist.", { code: "model_not_found" }],
    bad_request: [400, INVALID, "Unsupported parameter.", { code: "unsupported_parameter" }],
    content_policy: [400, INVALID, "Rejected by our safety system.", { code: "content_policy_violation" }],
  },
};

const ANTHROPIC: Dialect = {
  hintsInHeader: true,
  body: ([, type, message]) => ({ type: "error", error: { type, message }, request_id: "req_drill" }),
  rows: {
    rate_limit: [429, "rate_limit_error", "This request would exceed your rate limit per minute."],
    overloaded: [529, "overloaded_error", "Overloaded"],
    server: [500, "api_error", "Internal server error"],
    token_limit: [400, INVALID, "prompt is too long"],
    auth: [401, "authentication_error", "invalid x-api-key"],
    quota: [400, INVALID, "Your credit balance is too low to access the Anthropic API."],
    not_found: [404, "not_found_error", "model: not found"],
    bad_request: [400, INVALID, "Extra inputs are not permitted"],
    content_policy: [400, INVALID, "Output blocked by content filtering policy"],
  },
};

const detail = (type: string, fields: object): object => ({
  "@type": `type.googleapis.com/google.rpc.${type}`,
  ...fields,
});

/** Only the id tells a minute's limit from a day's: the words are the same, and both have a short hint. */
const exhausted = (period: "Minute" | "Day"): Row => {
  const violations = [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel` }];
  const details = [detail("QuotaFailure", { violations }), detail("RetryInfo", { retryDelay: "1s" })];
  return [429, "RESOURCE_EXHAUSTED", `${OVER_QUOTA}\nPlease retry in 1s.`, { details }];
};

const badKey = { details: [detail("ErrorInfo", { reason: "API_KEY_INVALID", domain: "googleapis.com" })] };

const GEMINI: Dialect = {
  // It blocks a prompt inside an answer.
  body: ([code, status, message, more]) =>
    code === 200
      ? { promptFeedback: { blockReason: status } }
      : { error: { code, message, status, ...more } },
  rows: {
    rate_limit: exhausted("Minute"),
    overloaded: [503, "UNAVAILABLE", "The model is overloaded. Please try again later."],
    server: [500, "INTERNAL", "An internal error has occurred."],
    token_limit: [400, "INVALID_ARGUMENT", "The input exceeds the maximum number of tokens allowed."],
    auth: [400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", badKey],
    quota: exhausted("Day"),
    not_found: [404, "NOT_FOUND", "The model is not found for this API version."],
    bad_request: [400, "INVALID_ARGUMENT", "Request contains an invalid argument."],
    content_policy: [200, "SAFETY", ""],
  },
};

const OLLAMA: Dialect = {
  body: ([, , error]) => ({ error }),
  rows: {
    rate_limit: [429, "", "too many requests, please retry in 1s"],
    overloaded: [503, "", "server busy, please try again"],
    server: [500, "", "an error was encountered while running the model"],
    token_limit: [400, "", "the input length exceeds the context length"],
    auth: [401, "", "unauthorized"],
    quota: [402, "", "payment required"],
    not_found: [404, "", "model not found"],
    bad_request: [400, "", "invalid options"],
    // It has no filter of its own, but a gateway in front of it may.
    content_policy: [400, "", "blocked by a content filter"],
  },
};

/** By the path, since a proxy or a gateway speaks a vendor's API from another host. */
function dialectAt(path: string): Dialect {
  // A thread's messages are OpenAI's.
  if (/(?<!\/threads\/[^/]+)\/messages$/.test(path)) return ANTHROPIC;
  if (/\/models\/[^/:]+:\w+$/.test(path)) return GEMINI;
  return /\/api\/(chat|generate|embed|embeddings)$/.test(path) ? OLLAMA : OPENAI;
}

/** The response with which the vendor at this URL refuses a request, for a kind that has one. */
export function refusalAt(url: URL, kind: FailureKind): Refusal | undefined {
  const dialect = dialectAt(url.pathname);
  const row = dialect.rows[kind];
  if (!row) return undefined;
  const headers: Refusal["headers"] = { "content-type": "application/json" };
  if (kind === "rate_limit" && dialect.hintsInHeader) headers["retry-after"] = "1";
  const [status, body] = [row[0], JSON.stringify(dialect.body(row))];
  if (status === 200 && url.searchParams.get("alt") === "sse")
    return { status, headers: { "content-type": "text/event-stream" }, body: `data: ${body}\n\n` };
  return { status, headers, body };
}
