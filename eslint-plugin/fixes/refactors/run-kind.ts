import {
  closest,
  descendants,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  returnsOf,
} from "../../analysis/ast.js";
import { urlsOf } from "../../analysis/calls/http.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isReference, variableOf } from "../../analysis/files/source-file.js";
import { returnsEarly } from "../../analysis/misuse/late-results.js";
import type { Project } from "../../analysis/project.js";
import { llmCallsRunBy } from "../../analysis/retries/callbacks.js";
import { isSet, optionOf, soleConstant } from "../../analysis/values/options.js";
import { resolve } from "../../analysis/values/resolve.js";
import { textsIn } from "../../analysis/values/text.js";
import { externalsIn } from "../../analysis/values/value.js";
import { requestOf } from "../calls/request.js";
import { promptOf, type RunSite } from "./run-site.js";

/**
 * What a run asks of a model.
 * - `chat`: a reply to a conversation or a text, to which an instruction can be added.
 * - `prompt`: something else that is made from a prompt, such as an image.
 * - `other`: such as a moderation, or a request that cannot be seen.
 */
export type Task = "chat" | "prompt" | "embedding" | "other";

/**
 * What a run gives its caller. `chunks` come from `llm.stream`. An `open stream` or a `response` comes from
 * `llm.run` with its body still to be read.
 */
export type Result = "value" | "chunks" | "open stream" | "response";

const CHAT = /responses|(generate|stream)(Text|Object|Content)/;
/** The parts of a stream or a response that hold its whole body. */
const WHOLE_BODY = /^(json|text|object|output|arrayBuffer|blob|buffer|bytes|final[A-Z]\w*)$/;

/** The words by which a call says what it is: its method, its command, and its address. */
function wordsOf(project: Project, call: LlmCall): string {
  const commands = call.sdk.commands ? externalsIn(resolve(project, call.node.arguments[0])) : [];
  const paths = call.sdk.http ? urlsOf(project, call).map((url) => url.replace(/^\w+:\/\/[^/]*/, "")) : [];
  return [call.method, ...commands.map(({ path }) => path), ...paths].join(" ");
}

function embeds(project: Project, call: LlmCall): boolean {
  // Bedrock and Workers AI have one method for every task, so only the model tells.
  const models = call.sdk.takesModelFirst
    ? textsIn(resolve(project, call.node.arguments[0]))
    : textsIn(["model", "modelId"].flatMap((key) => optionOf(project, requestOf(call), key)));
  return /embed|featureExtraction/i.test([wordsOf(project, call), ...models].join(" "));
}

export function taskOf(project: Project, site: RunSite): Task {
  const { call, callback } = site;
  if (!call)
    return llmCallsRunBy(project, callback).some((one) => embeds(project, one)) ? "embedding" : "other";
  if (embeds(project, call)) return "embedding";
  const field = promptOf(site);
  if (!field) return "other";
  const words = wordsOf(project, call);
  if (keyOf(field) === "messages" || CHAT.test(words)) return "chat";
  const isPrompt = keyOf(field) === "prompt" ? !/transcri|translat/.test(words) : /interactions/.test(words);
  return isPrompt ? "prompt" : "other";
}

function streams(project: Project, call: LlmCall): boolean {
  const request = requestOf(call);
  const isAsked =
    isSet(project, request, "stream") && soleConstant(optionOf(project, request, "stream")) !== false;
  return isAsked || returnsEarly(call) || /stream/i.test(wordsOf(project, call));
}

/** axios and ofetch read the body themselves. A client that does not is `fetch`, or has methods for it. */
function responds({ sdk, method, node, isIndirect }: LlmCall): boolean {
  const leavesBody = isIndirect || (sdk.http && (sdk.http.returnsFailures || sdk.promiseMethods));
  return Boolean(leavesBody) || method === "audio.speech.create" || lastName(node.parent) === "asResponse";
}

/** `response.json`, or `.then((response) => response.json())`. */
function readsBody(node: Node): boolean {
  if (node.type === "MemberExpression") return WHOLE_BODY.test(lastName(node));
  const [next] = isCall(node) && lastName(node.callee) === "then" ? node.arguments : [];
  return isFunction(next) && returnsOf(next).every((value) => descendants(value).some(readsBody));
}

/** Whether the function round a call may return the call's result with its body unread. */
function returnsUnread({ node: call }: LlmCall): boolean {
  const fn = closest(call, isFunction);
  const isUnread = (node: Node): boolean => !readsBody(node);
  const sources = new Set(fn && returnsOf(fn));
  for (const source of sources)
    for (const part of isUnread(source) ? descendants(source, isUnread) : []) {
      if (part === call) return true;
      for (const { writeExpr } of (isReference(part) && variableOf(part)?.references) || [])
        // A loop gives its variable the chunks, and not the stream.
        if (writeExpr && writeExpr.parent?.type !== "ForOfStatement") sources.add(writeExpr);
    }
  return false;
}

function unreadCallsOf(project: Project, { callback }: RunSite): LlmCall[] {
  return llmCallsRunBy(project, callback).filter(returnsUnread);
}

/** Whether the caller reads the answer as it arrives. */
export function isStreamed(project: Project, site: RunSite): boolean {
  return (
    lastName(site.run.callee) === "stream" ||
    unreadCallsOf(project, site).some((call) => streams(project, call))
  );
}

export function resultOf(project: Project, site: RunSite): Result {
  if (lastName(site.run.callee) === "stream") return "chunks";
  if (unreadCallsOf(project, site).some(responds)) return "response";
  return isStreamed(project, site) ? "open stream" : "value";
}
