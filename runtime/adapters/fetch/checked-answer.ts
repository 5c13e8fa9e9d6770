import { isErrorBody } from "../../classify/answer.js";
import { headerOf } from "../../classify/evidence.js";
import { recourseError } from "../../errors.js";
import { detach } from "../../shape.js";
import { listIn } from "../../wire/history.js";
import { type Edit, editedResponse } from "./edited-response.js";
import type { Outgoing } from "./outgoing.js";

const ANSWER_FIELDS = ["choices", "output", "content", "candidates", "promptFeedback"];

function noAnswer(): Error {
  return recourseError(
    "INVALID_OUTPUT",
    "format",
    "the fallback's 200 is no answer in this API. Check its baseURL",
  );
}

/** A same-API fallback's response, after `edit`. A wrong address may show only now, and must not pass for an answer. */
export async function checkedAnswer(
  response: Response,
  outgoing: Outgoing,
  edit: Edit | undefined,
): Promise<Response> {
  const hasEvents = outgoing.asked.framing === "events";
  if (!headerOf(response.headers, "content-type")?.includes(hasEvents ? "event-stream" : "json")) {
    detach(() => response.body?.cancel());
    throw noAnswer();
  }
  if (hasEvents) return edit ? editedResponse(response, edit) : response;
  return editedResponse(response, (json) => {
    const [answer = {}] = listIn(json);
    if (!ANSWER_FIELDS.some((field) => field in answer) && !isErrorBody(answer)) throw noAnswer();
    edit?.(json);
  });
}
