import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isErrorBody } from "../classify/answer.js";
import { headerOf } from "../classify/evidence.js";
import { isTransient } from "../classify/kinds.js";
import type { Attempt } from "../log/records.js";
import { isObject, parseJson } from "../shape.js";
import { Source } from "./source.js";

/** An event beyond this many characters ends the parsing. The bytes still go through. */
const MAX_EVENT_LENGTH = 32 * 2 ** 20;
/** No more than this is held back for want of content. */
const MAX_HELD_BYTES = 4 * 2 ** 20;

const CONTENT = "content";
const DONE_LINE = /data: ?\[DONE\][\r\n]*$/;
const KEEP_ALIVES = /^((:.*|event: ?ping\r?\ndata:.*)(\r?\n){2})+$/;
const END = { type: "finish" };
const MISLABELLED = { type: "finish", finishReason: "malformed" };

const errorEvent = (error: unknown): object => ({ type: "error", error });
const notJson = (): object => errorEvent(new SyntaxError("not JSON"));

/** An event of a name that says nothing of the kind may carry an `error` that no SDK acts on. */
function reportsError(name: string, json: unknown): boolean {
  if (name === "error" || !isObject(json)) return name === "error";
  const hasErrorField = json.error && /^message$|err|fail|exception/i.test(name);
  return Boolean(hasErrorField) || json.type === "error" || json.object === "error";
}

type Framing = "events" | "lines" | "none";

function framingOf({ headers }: Response): Framing {
  const type = headerOf(headers, "content-type") ?? "";
  if (type.includes("event-stream")) return "events";
  return /ndjson|jsonl|stream\+json/.test(type) ? "lines" : "none";
}

/** A response's body. Its chunks are bytes, which are delivered as they came and are parsed only to be understood. */
export class BodySource extends Source {
  override readonly passesErrorsOn = true;
  /** Gets each keep-alive that comes before the content, in place of `pending`, and no bytes for any other chunk. */
  onHeld: ((sign: Uint8Array) => void) | undefined;
  #framing: Framing;
  #isKeepAlive = false;
  #isBetweenEvents = true;
  #bytesRead = 0;
  #isFlushing = false;
  #hasSentObjects = false;
  readonly #isHtml: boolean;
  readonly #events: unknown[] = [];
  readonly #decoder = new TextDecoder();
  readonly #parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onEvent: (message) => this.#parse(message),
    onError: ({ type }) => type === "max-buffer-size-exceeded" && this.#stopParsing(),
  });

  constructor(response: Response, attempt: Attempt, signal: AbortSignal) {
    super(response.body!, attempt, signal);
    this.#framing = framingOf(response);
    this.#isHtml = /^text\/html/.test(headerOf(response.headers, "content-type") ?? "");
    if (this.#framing === "lines") this.#parser.feed("data:");
  }

  override get isOpaque(): boolean {
    return this.#framing === "none";
  }

  override async pull(): Promise<void> {
    await super.pull();
    if (!this.hasContent && !this.isDone)
      this.onHeld?.(this.#isKeepAlive ? (this.pending.pop() as Uint8Array) : new Uint8Array());
    const { flaw, reported } = this.findings;
    const hasFailingFinishReason = flaw && isTransient(flaw) && !reported;
    if (hasFailingFinishReason && !this.isDone) this.#closeBeforeDone();
  }

  /** An SDK that met "[DONE]" would stop there, and never come to our error. */
  #closeBeforeDone(): void {
    const bytes = this.pending.pop() as Uint8Array;
    const [done = ""] = DONE_LINE.exec(new TextDecoder().decode(bytes.subarray(-32))) ?? [];
    this.pending.push(bytes.subarray(0, bytes.length - done.length));
    this.close();
  }

  protected override eventsIn(chunk: unknown): unknown[] {
    const bytes = chunk as Uint8Array;
    if (this.#framing === "none") return this.#startsWebPage(bytes) ? [CONTENT, notJson()] : [CONTENT];
    const text = this.#decoder.decode(bytes, { stream: true });
    if (!this.hasContent) {
      this.#isKeepAlive = this.#isBetweenEvents && KEEP_ALIVES.test(text);
      this.#isBetweenEvents = /\n\r?\n$/.test(text);
    }
    if (this.#framing === "events" && text.startsWith("{")) this.#readBareJson(text);
    // Each line is read as an event of its own, so that one parser serves both.
    this.#parser.feed(this.#framing === "lines" ? text.replaceAll("\n", "\n\ndata:") : text);
    this.#bytesRead += bytes.length;
    if (this.#bytesRead > MAX_HELD_BYTES && !this.hasContent) this.#events.push(CONTENT);
    return this.#events.splice(0);
  }

  /** A proxy's sign-in page, or a wrong address. The type alone does not tell, as some servers give it to anything. */
  #startsWebPage(bytes: Uint8Array): boolean {
    return this.#isHtml && !this.hasContent && /^\s*</.test(this.#decoder.decode(bytes.subarray(0, 64)));
  }

  /** Gemini breaks into its events with a bare error. Any other JSON at the start shows that the type was wrong. */
  #readBareJson(text: string): void {
    const json = parseJson(text);
    const isFirst = this.#bytesRead === 0;
    if (isObject(json) && (isErrorBody(json) || (isFirst && json.error))) this.#events.push(errorEvent(json));
    else if (isFirst) this.#stopParsing(MISLABELLED);
  }

  protected override eventsAtEnd(): unknown[] {
    // A body that is no answer of a model's may well be empty.
    if (this.#framing === "none") return [CONTENT];
    this.#isFlushing = true;
    this.#parser.feed("\n\n");
    return this.#events.splice(0);
  }

  protected override owesEvents(): boolean {
    return !this.isOpaque;
  }

  #parse({ event = "message", data }: EventSourceMessage): void {
    const text = data.trim();
    if (event === "ping" || !text) return;
    const json = parseJson(text);
    this.#hasSentObjects ||= isObject(json) && Object.keys(json).length > 1;
    if (text === "[DONE]") this.#events.push(END);
    else if (reportsError(event, json)) this.#events.push(errorEvent(json ?? text));
    else if (json !== undefined) this.#events.push(json);
    // Half an event at the very end shows as a missing finish marker.
    else if (!this.#isFlushing || !text.startsWith("{"))
      this.#events.push(...this.#eventsForText(event, text));
  }

  #eventsForText(name: string, text: string): unknown[] {
    const isUnnamed = name === "message";
    // An SDK skips an event whose name it does not know, so the body has to go on.
    if (text.startsWith("{")) return isUnnamed ? [notJson()] : [CONTENT, notJson()];
    return isUnnamed && this.#hasSentObjects && this.#framing === "events" ? [CONTENT, notJson()] : [CONTENT];
  }

  #stopParsing(end: object = END): void {
    this.#framing = "none";
    this.#events.push(CONTENT, end);
  }
}
