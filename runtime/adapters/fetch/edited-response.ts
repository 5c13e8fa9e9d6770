import { isObject, type Loose, parseJson } from "../../shape.js";

export type Edit = (answer: Loose) => void;

/** What `edit` does not change stays as it came, byte for byte. */
export function edited(text: string, edit: Edit): string {
  const json = parseJson(text);
  if (!isObject(json)) return text;
  const before = JSON.stringify(json);
  edit(json);
  const after = JSON.stringify(json);
  return after === before ? text : after;
}

export function editingEvents(edit: Edit): TransformStream<Uint8Array, Uint8Array> {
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

/** `fetch` has decoded the body, and these would mislead whoever the response is passed on to. */
export function withoutEncoding(response: Response): Response {
  for (const name of ["content-encoding", "content-length", "transfer-encoding"])
    response.headers.delete(name);
  return response;
}
