import { isErrorBody } from "../../classify/answer.js";
import { headerOf } from "../../classify/evidence.js";
import { recourseError } from "../../errors.js";
import { isJson, responseLike } from "../../run/response-body.js";
import { detach, type Loose, parseJson } from "../../shape.js";
import type { Api } from "../../wire/apis.js";
import { listIn } from "../../wire/history.js";
import { type Edit, edited, editingEvents, withoutEncoding } from "./edited-response.js";
import type { Outgoing } from "./outgoing.js";

function noAnswer(): Error {
  return recourseError(
    "INVALID_OUTPUT",
    "format",
    "the fallback's 200 is no answer in this API. Check its baseURL",
  );
}

/** Where embeddings, moderation, images, completions and token counts have their result. */
const RESULT_FIELDS = "data embedding embeddings results choices input_tokens totalTokens".split(" ");

function hasAnswersType({ headers }: Response, { given, traits }: Outgoing): boolean {
  const type = headerOf(headers, "content-type") ?? "";
  // Speech comes in many types.
  if (given.url.pathname.endsWith("/audio/speech")) return !/json|html/.test(type);
  return type.includes(traits.asksForStream && !traits.streamsJson ? "event-stream" : "json");
}

/** A vendor's usual error is let through, for the run to tell its kind. */
function isAnswer(json: unknown, api: Api | undefined): boolean {
  const hasResult = api?.isAnswer ?? ((body: Loose) => RESULT_FIELDS.some((field) => body[field] != null));
  return listIn(json).some((body) => isErrorBody(body) || (!body.error && hasResult(body)));
}

/** A same-API fallback's response, after `edit`. A wrong address may show only now, and must not pass for an answer. */
export async function checkedAnswer(
  response: Response,
  outgoing: Outgoing,
  edit: Edit | undefined,
): Promise<Response> {
  // A transcript may be any text, and servers give it any type.
  if (/\/audio\/trans\w+$/.test(outgoing.given.url.pathname)) return response;
  if (!hasAnswersType(response, outgoing)) {
    detach(() => response.body?.cancel());
    throw noAnswer();
  }
  const withBody = (body: Blob | ReadableStream): Response => withoutEncoding(responseLike(response, body));
  if (isJson(response)) {
    const text = await response.text();
    if (!isAnswer(parseJson(text), outgoing.api)) throw noAnswer();
    return withBody(new Blob([edit ? edited(text, edit) : text]));
  }
  if (!edit) return response;
  // node-fetch's bodies are no web streams.
  const events = response.body?.getReader ? response.body : new Blob([await response.text()]).stream();
  return withBody(events.pipeThrough(editingEvents(edit)));
}
