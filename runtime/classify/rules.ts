import type { FailureKind } from "./kinds.js";

/** The first rule whose pattern matches gives the kind. */
export type Rules = readonly (readonly [FailureKind, RegExp])[];

/** Errors raised on this side, whose messages can quote the model's output and so are not read. */
export const LOCAL_CODES: Rules = [
  ["incomplete_output", / INCOMPLETE_OUTPUT |LengthFinishReason/],
  ["token_limit", / TOKEN_LIMIT /],
  ["content_policy", /ContentFilterFinishReason/],
  [
    "format",
    / FORMAT_ERROR |(Syntax|Zod|Vali|JSONParse|TypeValidation|NoObjectGenerated|InvalidToolInput|NoSuchTool)Error|OutputParser/,
  ],
];

/** Codes that mean one thing whatever the status says. */
export const SPECIFIC_CODES: Rules = [
  ["rate_limit", /in_flight_budget/],
  [
    "quota",
    /insufficient_(quota|credit|balance)|credit_balance|(spend|usage|hard)_limit|billing_|PerDay|QuotaExceededEx|usage-exhausted|budget_exceeded/,
  ],
  // Anthropic's, about a stored conversation.
  ["bad_request", / thread_(not_found|unsupported_request) /],
  // The Responses API's. They go first, since an image that is too large is no matter of tokens.
  [
    "bad_request",
    / (invalid_(base64_)?image|image_(file_|too_|parse_)|(unsupported|empty)_image|failed_to_download_|data_residency)/,
  ],
  ["token_limit", /context_(length|size|window)|ContextOverflow|max_tokens_per|_too_large/],
  [
    "content_policy",
    /(content|bio|cyber)_policy|policy_violation|content_filter|invalid_prompt|moderation|ResponsibleAI/,
  ],
  ["format", /json_validate_failed|tool_use_failed|output_parse_failed/],
  ["auth", /API_KEY_|invalid_api_key|UnrecognizedClient|ExpiredToken|LoadAPIKey|CredentialsProvider/],
  ["not_found", /model_(not_found|decommissioned)|invalid_model|DeploymentNotFound/],
  ["overloaded", /overloaded|ModelNotReady|capacity_exceeded/],
];

/** Workers AI's binding drops the status, and starts its message with one of these codes. */
export const WORKERS_AI_CODES: Rules = [
  ["overloaded", /\b3040:/],
  ["quota", /\b3036:/],
  ["timeout", /\b300[78]:/],
  ["token_limit", /\b3006:/],
  ["auth", /\b(3023|3041|501[68]):/],
  ["not_found", /\b(3042|5007):/],
  ["bad_request", /\b(3003|3039|500[45]|5019):/],
];

/** A limit that may come back little by little, as OpenAI's and Groq's do. Gemini's lasts all day, whatever its hint. */
export const DAILY_LIMIT = /^(?![^]*your current quota)[^]*(per[- ]day|daily)/i;

/** What a refused key, quota or model is not to blame for: another request may well be answered. */
export const ABOUT_REQUEST =
  /max_tokens|can only afford|\b(file|item|image|tool|thread|conversation|previous response|response with id|cached ?content)s?\b/i;

/** Providers' wording, for the cases where their status misleads. */
export const WORDING: Rules = [
  ["token_limit", /request too large/i],
  [
    "quota",
    /per[- ]day|\/ month|(daily|monthly) (\w+ )?(limit|quota)|limit: 0\b|credit balance|credits are depleted|included free usage|free allocation|insufficient (credits|balance)|budget has been exceeded|API usage limits|spend(ing)? (limit|cap)|after \d{5,} seconds/i,
  ],
  ["rate_limit", /per.?min|too many tokens, please wait|please retry in/i],
  ["quota", /exceeded your current quota/i],
  [
    "token_limit",
    /context (length|limit|size|window)|(prompt|input) (is )?too long|too many (\w+ )?tokens|maximum ((number of )?tokens|prompt length)|reduce the length|max_tokens(: \d+ >| is too large)/i,
  ],
  [
    "token_limit",
    /Invalid '[^']*\b(content|input|text|output|prompt|instructions)(\[\d+\])?': string too long/,
  ],
  ["content_policy", /content (filter|management|policy)|safety system|flagged|requires moderation/i],
  ["auth", /API key (not valid|expired)|(invalid|incorrect) api key|location is not supported/i],
  [
    "not_found",
    /model identifier is invalid|decommissioned|not a valid model|invalid model|model \S+ (was )?(not found|does not exist)/i,
  ],
  ["bad_request", /more system memory/],
  ["overloaded", /overloaded|capacity exceeded/i],
  // LM Studio, while it swaps one model for another.
  ["overloaded", /model (was )?unloaded|failed to load model.*operation cancel/i],
];

/** Used only where there is no error status: streams, sockets, aborts and generic types. */
export const STATUSLESS_CODES: Rules = [
  ["timeout", /timeout|ETIMEDOUT|DEADLINE_EXCEEDED/i],
  ["aborted", /Abort(ed)?Error|ABORT_ERR|ERR_CANCELED/],
  [
    "network",
    / E(CONN|PIPE|NOTFOUND|AI_AGAIN|HOST|NET)|UND_ERR_(SOCKET|CLOSED)|ERR_(HTTP2|NETWORK|STREAM_PREM)|ConnectionError/,
  ],
  ["rate_limit", /rate_?limit|RESOURCE_EXHAUSTED|throttling|slow_down|too_?many_?requests/i],
  ["overloaded", /unavailable/i],
  ["auth", /authentication|permission|UNAUTHENTICATED|AccessDenied/i],
  ["not_found", /not_found_error| not_found |ResourceNotFound/i],
  ["bad_request", /invalid_request|INVALID_ARGUMENT|validationException| memory_\w+_error/i],
  ["server", /server_?(error|exception)| api_error| INTERNAL |model(Stream)?Error| conflict_?e/i],
];

export const STATUSLESS_WORDING: Rules = [
  ["timeout", /timed[ _]out|^timeout/im],
  ["aborted", /(request|operation) (was )?aborted|net::ERR_ABORTED/i],
  [
    "network",
    /fetch failed|failed to fetch|^load failed|network ?error|connection error|socket hang up|^terminated|premature close|ended without|missing finish_reason|did not receive done/im,
  ],
  // Electron's. A bad certificate or address is left out, since it would be as bad the next time.
  ["network", /net::ERR_(CONNECTION|INTERNET|NETWORK_CH|NAME_|ADDRESS_UN|EMPTY_|INCOMPLETE|HTTP2|QUIC)/],
  ["rate_limit", /rate limit|too many requests/i],
  ["server", /server (had an )?error|while running the model/i],
];

export function matchKind(rules: Rules, text: unknown): FailureKind | undefined {
  return typeof text === "string" ? rules.find(([, pattern]) => pattern.test(text))?.[0] : undefined;
}
