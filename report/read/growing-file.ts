import fs from "node:fs/promises";
import { type LineSink, LineSplitter } from "./lines.js";
import { recordsInLine } from "./unwrap.js";

const HEAD_BYTES = 160;

/** Reads a file that is still being written, and remembers where it has got to. */
export class GrowingFile {
  readonly #sink: LineSink;
  #lines: LineSplitter;
  #offset = 0;
  /** The file's first bytes, which change when it is truncated and written again. */
  #head: Buffer = Buffer.alloc(0);

  constructor(sink: LineSink) {
    this.#sink = sink;
    this.#lines = new LineSplitter(sink);
  }

  /** Hands over every line that is new. An unfinished last line is kept for the next time. */
  async read(file: string): Promise<void> {
    const handle = await fs.open(file);
    try {
      const { size } = await handle.stat();
      const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
      const head = buffer.subarray(0, bytesRead);
      if (size < this.#offset || !head.subarray(0, this.#head.length).equals(this.#head)) {
        this.#offset = 0;
        this.#lines = new LineSplitter(this.#sink);
      }
      this.#head = head;
      for await (const bytes of handle.createReadStream({ start: this.#offset, autoClose: false })) {
        this.#offset += bytes.length;
        this.#lines.write(bytes);
      }
      if (recordsInLine(this.#lines.unfinished).length) this.#lines.endLine();
    } finally {
      await handle.close();
    }
  }
}
