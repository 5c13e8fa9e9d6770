// Carries out a run of `protectedFetch`. A streamed response is handed over with its headers, as `fetch` does,
// so that an SDK's timeout does not take in the model's thinking. Retries then go on behind its body.
import { failureOf } from "../../classify/classify.js";
import { recourseError } from "../../errors.js";
import { noteRequestId } from "../../log/usage.js";
import type { Judge } from "../../run/attempt.js";
import { isJson, isWhole } from "../../run/response-body.js";
import { Run, type RunParts } from "../../run/run.js";
import { handOver, judgeWhole, type LiveAnswer, seekAnswer } from "../../run/tree.js";
import type { Outcome } from "../../run/types.js";
import { ignore, isResponse, type Loose } from "../../shape.js";
import { BodySource } from "../../stream/body-source.js";
import { Delivery } from "../../stream/delivery.js";
import { readToContent } from "../../stream/open.js";
import { ReaderSignal } from "../../stream/reader-signal.js";
import type { Source } from "../../stream/source.js";
import { withBody } from "./relay.js";
import type { RequestTraits } from "./request.js";
import { spent } from "./sdk-retries.js";
import { withStatus } from "./status.js";

/** A fallback's stream that fails this soon has not been handed over, so the caller gets the first vendor's own error. */
const FALLBACK_PROVES_MS = 1000;

function isFollowable(value: unknown, { streamsJson, isLookup }: RequestTraits): value is Response {
  if (isLookup) return false;
  // node-fetch's bodies and React Native's `Response` have no web streams.
  if (!isResponse(value) || !value.ok || !value.body?.getReader || !("body" in Response.prototype))
    return false;
  return streamsJson || !isJson(value);
}

/** A broken connection shows as the error that `fetch` itself gives. */
function asFetchWould(error: unknown): unknown {
  const { code, cause } = (error ?? {}) as Loose;
  return code === "STREAM_INTERRUPTED" && cause && cause.name !== "RecourseError" ? cause : error;
}

export class FollowedRun {
  readonly run: Run;
  readonly #reader: ReaderSignal;
  readonly #traits: RequestTraits;
  #onOpen: (response: Response) => void = ignore;
  #hasOpened = false;
  #relayed: Response | undefined;
  /** What shows the reader that the stream is alive while its events are held back. */
  readonly #signsOfLife: Uint8Array[] = [];
  #onSign: () => void = ignore;
  /** The first tier's latest stream that failed with an error event. The caller gets it if no attempt does better. */
  #failedStream: unknown[] | undefined;
  #holdUntil = 0;

  constructor(parts: RunParts, traits: RequestTraits) {
    this.#traits = traits;
    this.#reader = new ReaderSignal(parts.options.signal ?? undefined);
    this.#reader.attach();
    this.run = new Run({ ...parts, readerSignal: this.#reader.signal, isStream: traits.asksForStream });
  }

  readonly cancel = (): void => this.#reader.close();

  /** For `holdMs` from now, the first tier's stream waits for its content, so that the run may yet end in a status. */
  async outcome(holdMs = 0): Promise<Outcome<unknown>> {
    const run = this.run;
    this.#holdUntil = run.settings.clock.now() + holdMs;
    const callerSignal = run.options.signal ?? undefined;
    const opened = new Promise<Response>((resolve) => (this.#onOpen = resolve));
    const search = seekAnswer(run, this.#judge);
    const first = await Promise.race([opened, search]);
    if (isResponse(first)) {
      const value = withBody(first, {
        chunks: this.#bytes(search),
        cancel: this.cancel,
        signal: callerSignal,
      });
      this.#relayed = value;
      return { status: "success", value, attempts: run.attempts };
    }
    this.#reader.detach();
    return "answer" in first ? handOver(run, first, callerSignal) : first;
  }

  readonly #judge: Judge<unknown> = async (run, value, attempt, request) => {
    if (!isFollowable(value, this.#traits)) {
      const verdict = await judgeWhole(run, value, attempt, request);
      if (!("answer" in verdict)) return verdict;
      if (this.#hasOpened) return { failure: { ...failureOf("server"), value, error: value } };
      // An SDK that expects events finds none in one whole answer.
      if (this.#traits.asksForStream && isWhole(value as Response)) attempt.kind ??= "format";
      return verdict;
    }
    attempt.httpStatus = value.status;
    noteRequestId(attempt, value);
    const source = new BodySource(value, attempt, request.signal);
    const isFirstTier = attempt.tier === run.tiers[0]!.name;
    const holdMs = isFirstTier ? Math.max(0, this.#holdUntil - run.settings.clock.now()) : FALLBACK_PROVES_MS;
    if (!this.#traits.isHeldBack || !holdMs) this.#open(value);
    if (!this.#traits.isHeldBack) return { answer: source, isArriving: true };
    source.onHeld = (sign) => {
      this.#signsOfLife.push(sign);
      this.#onSign();
    };
    const stopTimer = holdMs ? run.settings.clock.startTimer(() => this.#open(value), holdMs) : ignore;
    const verdict = await readToContent(run, source, request).finally(stopTimer);
    if ("answer" in verdict) this.#open(value);
    if (source.earlyFindings.reported && isFirstTier) this.#failedStream = source.pending;
    return verdict;
  };

  #open(response: Response): void {
    this.#hasOpened = true;
    // The SDK has its response, and makes no further attempt.
    this.run.hooks.sdk = undefined;
    this.#onOpen(response);
  }

  async *#bytes(search: Promise<LiveAnswer<unknown> | Outcome<unknown>>): AsyncGenerator<unknown> {
    let result;
    do {
      while (this.#signsOfLife.length) yield this.#signsOfLife.shift();
      result = await Promise.race([search, new Promise<void>((resolve) => (this.#onSign = resolve))]);
    } while (!result || this.#signsOfLife.length);
    // The headers are those of the first stream that opened, which may not be the one that answers.
    withStatus(this.#relayed!, result.status);
    try {
      if ("answer" in result)
        return yield* new Delivery(this.run, result as LiveAnswer<Source>, this.#reader).chunks();
    } catch (error) {
      throw asFetchWould(error);
    }
    this.#reader.detach();
    if (result.status === "degraded")
      return yield new Uint8Array(await (result.value as Response).arrayBuffer());
    // An SDK's error for an error event has these headers.
    this.#relayed!.headers.set("x-should-retry", "false");
    if (result.status === "failed" && this.#failedStream) return yield* this.#failedStream;
    if (!isResponse(result.error)) throw result.status === "failed" ? spent(result.error) : result.error;
    const message = `the stream broke, and another attempt was answered with a ${result.error.status}`;
    throw recourseError("STREAM_INTERRUPTED", this.run.lastFailure!.kind, message, result.error);
  }
}
