import { isJson, responseLike } from "../../run/response-body.js";
import { isObject, type Loose, parseJson } from "../../shape.js";

export type Edit = (answer: Loose) => void;

/** What `edit` does not change stays as it came, byte for byte. */
function edited(text: string, edit: Edit): string {
  const json = parseJson(text);
  if (!isObject(json)) return text;
  const before = JSON.stringify(json);
  edit(json);
  const after = JSON.stringify(json);
  return after === before ? text : after;
}

function editingEvents(edit: Edit): TransformStream<Uint8Array, Uint8Array> {
  const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];
  let unfinished = "";
  const send = (lines: string, controller: TransformStreamDefaultController<Uint8Array>): void => {
    const text = lines.replace(/(?<=(?:^|\n)data: ?){[^\r\n]*/g, (data) => edited(data, edit));
    if (text) controller.enqueue(encoder.encode(text));
  };
  return new TransformStream({
    transform(bytes, controller) {
      const text = decoder.decode(bytes, { stream: true });
      const end = text.lastIndexOf("\n") + 1;
      if (end) send(unfinished + text.slice(0, end), controller);
      unfinished = end ? text.slice(end) : unfinished + text;
    },
    flush: (controller) => send(unfinished + decoder.decode(), controller),
  });
}

/** A response whose JSON, or each of whose events, has been through `edit`. */
export async function editedResponse(response: Response, edit: Edit): Promise<Response> {
  const body =
    isJson(response) || !response.body?.pipeThrough
      ? new Blob([edited(await response.text(), edit)])
      : response.body.pipeThrough(editingEvents(edit));
  return withoutEncoding(responseLike(response, body));
}

/** `fetch` has decoded the body, and these would mislead whoever the response is passed on to. */
export function withoutEncoding(response: Response): Response {
  for (const name of ["content-encoding", "content-length", "transfer-encoding"])
    response.headers.delete(name);
  return response;
}
