import { isObject, type Loose, parseJson } from "../shape.js";

/** Marks an error for which `protectedFetch` has made its attempts, as `x-should-retry: false` marks a response. */
export const SPENT: unique symbol = Symbol.for("llm-recourse.spent");

/**
 * What an error says about itself, whichever SDK wrapped it. What that has dropped cannot be had back:
 * openai 6 loses an error body that has no `error` key.
 */
export interface Evidence {
  /** Class names, codes and types, with a space on both sides of each. */
  codes: string;
  /** Messages. */
  text: string;
  /** The HTTP status of the response. */
  status?: number;
  /** An error status named in the body or the message, for errors that arrive without one or under a 200. */
  quotedStatus?: number;
  headers?: Loose;
  /** Gemini's `RetryInfo`, such as "7s", or what Genkit has kept of `Retry-After`. */
  retryDelay?: string;
  /** Why the model stopped, on the AI SDK's error for a missing object. */
  finishReason?: unknown;
  /** The SDK failed to read a 200 because its body was a provider's error. */
  hidesErrorBody?: boolean;
  /** The provider named the error with a code or a type, whether or not that is one that we know. */
  hasCode?: boolean;
  isSpent?: boolean;
}

// Fields that hold the prompt or the model's output are left out on purpose: their words are not evidence.
const CODE_FIELDS = "name code type status reason error_code error_type quotaId limit_source".split(" ");
const INNER_FIELDS =
  "lastError error response $response rawResponse data body responseBody details errorDetails violations metadata raw innererror cause errors message originalMessage detail".split(
    " ",
  );
const QUOTED_STATUS =
  /(?:^|\[|\b(?:status(?: ?code)?|http|error|failed|returned|with)\W{1,3})([45]\d\d)(?![\w.,]\w)\b/i;
/** Some gateways have no field for it: "[input_too_large] …". */
const CODE_IN_MESSAGE = /^(?:\d{3} )?\[([a-z]+(?:_[a-z]+)+)\]/;
const MAX_NODES = 60;
const MAX_TEXT = 8000;

function asStatus(value: unknown, least: number): number | undefined {
  const status = typeof value === "string" ? Number(value) : value;
  // 499 is what Cohere makes up for a request that ended on this side.
  return typeof status === "number" && status >= least && status < 600 && status !== 499 ? status : undefined;
}

/** "error" and "response.failed" only name the event that carries the error. */
function isErrorCode(code: unknown): boolean {
  if (typeof code === "number") return true;
  return typeof code === "string" && !/^(error|response\.failed|)$/.test(code);
}

export function headerOf(headers: Loose | undefined, name: string): string | undefined {
  const value =
    typeof headers?.get === "function"
      ? headers.get(name)
      : Object.entries(headers ?? {}).find(([key]) => key.toLowerCase() === name)?.[1];
  return value?.toString();
}

export function gatherEvidence(error: unknown): Evidence {
  const found: Evidence = { codes: " ", text: "" };
  // A Set visits what is added while it is walked, and a cycle only once.
  const nodes = new Set([error]);
  const add = (node: unknown): unknown => node && nodes.size < MAX_NODES && nodes.add(node);

  for (const node of nodes) {
    if (typeof node === "string") {
      const text = node.slice(0, MAX_TEXT);
      const json = parseJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
      found.text += `${json ? text.slice(0, text.indexOf("{")) : text}\n`;
      found.quotedStatus ??= asStatus(QUOTED_STATUS.exec(text)?.[1], 400);
      found.codes += `${CODE_IN_MESSAGE.exec(text)?.[1] ?? ""} `;
      add(json);
    } else if (Array.isArray(node)) {
      node.slice(0, MAX_NODES).forEach(add);
    } else if (isObject(node)) {
      const { status, statusCode, status_code, $metadata } = node;
      found.status ??= [status, statusCode, status_code, $metadata?.httpStatusCode].find((value) =>
        asStatus(value, 100),
      );
      // Genkit makes up a 500 for each status that it has no name for, such as 404. Its message has the real one.
      if (!(node.originalMessage && status === "UNKNOWN")) found.quotedStatus ??= asStatus(node.code, 400);
      found.headers ??= node.headers ?? node.responseHeaders ?? undefined;
      const waitMs = node.responseMetadata?.retryAfterMs;
      found.retryDelay ??= waitMs ? `${waitMs}ms` : node.retryDelay;
      found.finishReason ??= node.finishReason;
      // The AI SDK keeps that body. LangChain only trips over the missing answer.
      found.hidesErrorBody ||=
        /^\s*{\s*"error":\s*{/.test(node.responseBody) ||
        /^TypeError.*'message'\)\n.*chat_models/.test(node.stack);
      for (const code of [node.constructor?.name, ...CODE_FIELDS.map((field) => node[field])]) {
        if (typeof code === "string") found.codes += `${code} `;
      }
      found.isSpent ||= node[SPENT];
      found.hasCode ||= [node.code, node.type].some(isErrorCode);
      for (const field of INNER_FIELDS) add(node[field]);
    }
  }
  found.status &&= Number(found.status);
  found.codes += `${headerOf(found.headers, "x-amzn-errortype") ?? ""} `;
  return found;
}
