import { endsTurn, flawOfReason } from "../classify/finish-reasons.js";
import type { FailureKind } from "../classify/kinds.js";
import type { Attempt } from "../log/records.js";
import { noteUsage } from "../log/usage.js";
import { stopStream } from "../run/live-value.js";
import { detach, iteratorOf, type Loose } from "../shape.js";
import { finalCountTest, readChunk, usageHolderOf } from "./chunks.js";

/** What is wrong with a stream, as far as it has been read. */
export interface Findings {
  /** An error that the provider sent as an event, and that the SDK did not throw. */
  reported?: unknown;
  /** The answer is empty, refused or cut short. A stream that was cut off has the flaw `network`. */
  flaw?: FailureKind;
}

/** One attempt's stream of an SDK's chunks, and what they have shown so far. */
export class Source {
  /** Chunks that have been read but not yet delivered. */
  readonly pending: unknown[] = [];
  readonly findings: Findings = {};
  /** Those that came no later than the first content, and so still allow a retry. */
  readonly earlyFindings: Findings = {};
  /** Whether the reader gets the provider's error events, and so needs no error from us. */
  readonly passesErrorsOn: boolean = false;
  hasContent = false;
  /** The policy's `requireFinishMarker`. */
  needsMarker = true;
  /** Nothing more will be read: it has ended, or has been closed. */
  isDone = false;
  /** A stream that ends while its finish marker is `awaited` has been cut off. Not every kind has one. */
  finishMarker: "unknown" | "awaited" | "seen" = "unknown";
  #finishReason: unknown;
  #hasEvents = false;
  readonly #isFinalCount = finalCountTest();
  readonly #stream: Loose;
  readonly #iterator: AsyncIterator<unknown>;

  constructor(
    stream: AsyncIterable<unknown>,
    readonly attempt: Attempt,
    signal: AbortSignal,
  ) {
    this.#stream = stream;
    this.#iterator = iteratorOf(stream);
    signal.addEventListener("abort", () => this.close());
  }

  /** Nothing in it can be understood, as with audio. */
  get isOpaque(): boolean {
    return false;
  }

  /** Reads one more chunk into `pending`, or finds the end. */
  async pull(): Promise<void> {
    const { done, value } = await this.#iterator.next();
    if (this.isDone) return;
    if (done) return this.#end();
    for (const event of this.eventsIn(value)) this.#read(event);
    if (this.findings.reported && !this.passesErrorsOn) this.close();
    else this.pending.push(value);
  }

  close(): void {
    if (this.isDone) return;
    this.isDone = true;
    detach(() => this.#iterator.return?.());
    // That waits for a pending read, which would go on if the call was not given our signal.
    stopStream(this.#stream);
  }

  protected eventsIn(chunk: unknown): unknown[] {
    return [chunk];
  }

  protected eventsAtEnd(): unknown[] {
    return [];
  }

  /**
   * Whether ending with no event at all means that it was cut off, as with openai, Anthropic and Groq.
   * Any other stream with no chunk, such as `@google/genai`'s, counts as an empty answer.
   */
  protected owesEvents(): boolean {
    return this.#stream.controller instanceof AbortController;
  }

  #read(event: unknown): void {
    const { hasContent, promisesEnd, isEnd, finishReason, error } = readChunk(event);
    this.#hasEvents = true;
    this.#finishReason = finishReason ?? this.#finishReason;
    if (this.#isFinalCount(event) || isEnd) this.finishMarker = "seen";
    else if (promisesEnd && this.finishMarker === "unknown") this.finishMarker = "awaited";
    this.findings.reported ||= error;
    if (finishReason !== "interrupted" || this.#owesMarker) this.findings.flaw ??= flawOfReason(finishReason);
    this.#keepEarlyFindings();
    this.hasContent ||= hasContent;
    detach(() => noteUsage(this.attempt, usageHolderOf(event)));
  }

  #end(): void {
    this.isDone = true;
    for (const event of this.eventsAtEnd()) this.#read(event);
    const wasCut =
      (this.finishMarker === "awaited" && this.#owesMarker) || (!this.#hasEvents && this.owesEvents());
    // A tool call with no arguments may have come in framing events alone.
    const isEmpty = !this.hasContent && endsTurn(this.#finishReason ?? "stop");
    if (wasCut) this.findings.flaw = "network";
    else if (isEmpty) this.findings.flaw ??= "incomplete_output";
    this.#keepEarlyFindings();
  }

  get #owesMarker(): boolean {
    return this.needsMarker || !this.hasContent;
  }

  #keepEarlyFindings(): void {
    if (!this.hasContent) Object.assign(this.earlyFindings, this.findings);
  }
}
