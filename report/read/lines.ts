import { StringDecoder } from "node:string_decoder";

const MAX_LINE_LENGTH = 65_536;

export interface LineSink {
  line(text: string): void;
  /** A line longer than `MAX_LINE_LENGTH` was passed over. */
  longLine(): void;
}

/** Cuts bytes into lines as they come, and holds no more than one line. CRLF gives a blank line besides. */
export class LineSplitter {
  readonly #sink: LineSink;
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  #isTooLong = false;

  constructor(sink: LineSink) {
    this.#sink = sink;
  }

  /** What has come since the last line end. */
  get unfinished(): string {
    return this.#unfinished;
  }

  write(bytes: Buffer): void {
    const [first, ...others] = this.#decoder.write(bytes).replaceAll("\r", "\n").split("\n");
    this.#append(first!);
    for (const text of others) {
      this.endLine();
      this.#append(text);
    }
  }

  endLine(): void {
    if (!this.#isTooLong) this.#sink.line(this.#unfinished);
    this.#unfinished = "";
    this.#isTooLong = false;
  }

  #append(text: string): void {
    if (this.#isTooLong) return;
    this.#unfinished += text;
    if (this.#unfinished.length <= MAX_LINE_LENGTH) return;
    this.#unfinished = "";
    this.#isTooLong = true;
    this.#sink.longLine();
  }
}
