import fs from "node:fs/promises";

const MAX_LINE_BYTES = 65_536;
const CHUNK_BYTES = 1 << 20;
const HEAD_BYTES = 160;
const NEWLINE = 0x0a;

export interface LineSink {
  line(text: string): void;
  /** A line longer than `MAX_LINE_BYTES` was passed over. */
  longLine(): void;
}

function isWholeRecord(text: string): boolean {
  try {
    return text.trimEnd().endsWith("}") && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** Reads a growing file line by line, and remembers where it has got to. */
export class LineReader {
  #offset = 0;
  /** The file's first bytes, which change when it is truncated and written again. */
  #head: Buffer = Buffer.alloc(0);
  #isInLongLine = false;
  /** There are bytes after the last whole line. */
  hasUnfinishedLine = false;

  /** Hands over every line that is new. An unfinished last line is kept for the next time. */
  async read(file: string, sink: LineSink): Promise<void> {
    const handle = await fs.open(file);
    try {
      const { size } = await handle.stat();
      const readAt = async (position: number, length: number): Promise<Buffer> => {
        const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
        return buffer.subarray(0, bytesRead);
      };
      const head = await readAt(0, HEAD_BYTES);
      if (size < this.#offset || !head.subarray(0, this.#head.length).equals(this.#head)) {
        this.#offset = 0;
        this.#isInLongLine = false;
      }
      this.#head = head;
      while (this.#offset < size) {
        const used = this.#consume(
          await readAt(this.#offset, Math.min(CHUNK_BYTES, size - this.#offset)),
          sink,
        );
        if (!used) break;
        this.#offset += used;
      }
      this.hasUnfinishedLine = this.#offset < size;
    } finally {
      await handle.close();
    }
  }

  /** Returns how many bytes of the chunk are done with. */
  #consume(chunk: Buffer, sink: LineSink): number {
    if (this.#isInLongLine) {
      this.#isInLongLine = !chunk.includes(NEWLINE);
      return chunk.indexOf(NEWLINE) + 1 || chunk.length;
    }
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (!end && chunk.length > MAX_LINE_BYTES) {
      this.#isInLongLine = true;
      sink.longLine();
      return chunk.length;
    }
    const text = new TextDecoder().decode(chunk.subarray(0, end || chunk.length));
    if (!end && !isWholeRecord(text)) return 0;
    for (const line of text.split("\n")) {
      if (line.length > MAX_LINE_BYTES) sink.longLine();
      else sink.line(line);
    }
    return end || chunk.length;
  }
}
