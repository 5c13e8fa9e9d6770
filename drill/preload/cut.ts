import { parseJson } from "../../runtime/shape.js";
import { readChunk } from "../../runtime/stream/chunks.js";

/** A server-sent event, or a line of JSON. */
const EVENT = /^(?:data: ?)?(\{.*\})(?:\r?\n){1,2}/gm;

/** Holds an answer back until it is known where to break it off: after a stream's first content, or else half-way. */
export class Cut {
  #held = Buffer.alloc(0);

  /** Takes the next chunk, or none at the end. Gives the part that is to arrive, once that is known. */
  take(chunk: Uint8Array | undefined): Buffer | undefined {
    const held = (this.#held = Buffer.concat([this.#held, chunk ?? new Uint8Array()]));
    // One character for each byte, so that an index is an offset.
    for (const { 0: event, 1: data, index } of held.toString("latin1").matchAll(EVENT)) {
      const { hasContent, isEnd } = readChunk(parseJson(data!));
      if (hasContent && !isEnd && /^data|"done":false/.test(event))
        return held.subarray(0, index + event.length);
    }
    return chunk ? undefined : held.subarray(0, held.length >> 1);
  }
}
