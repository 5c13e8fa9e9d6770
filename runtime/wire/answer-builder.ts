import { finishReasonOf, flawOfReason } from "../classify/finish-reasons.js";
import { type FailureKind, isTransient } from "../classify/kinds.js";
import { recourseError } from "../errors.js";
import { isObject, type Loose, parseJson } from "../shape.js";
import { callIdFrom } from "./call-ids.js";
import type { Answer, AnswerCall, AnswerEvent, AnswerPart, CallSettings, Finish } from "./form.js";
import { StopSequences, type TextFilter } from "./text-filters.js";

type Events = Generator<AnswerEvent, void>;

const FINISHES: Partial<Record<FailureKind, Finish>> = {
  incomplete_output: "length",
  token_limit: "length",
  content_policy: "content-filter",
};

export function unusable(kind: FailureKind, why: string): Error {
  return recourseError("INVALID_OUTPUT", kind, `the fallback's answer ${why}`);
}

/** Older providers end a stream that was cut with a finish that gives no reason. */
function flawOfFinish(part: Loose): FailureKind | undefined {
  const { unified, raw = part.rawFinishReason } = part.finishReason;
  return unified === "other" && !raw ? "network" : flawOfReason(finishReasonOf(part));
}

export function forcesTool({ toolChoice }: Loose): boolean {
  return toolChoice?.type === "required" || toolChoice?.type === "tool";
}

/** Whether a text alone can answer the request. */
export function fitsRequest(text: string, request: Loose): boolean {
  if (forcesTool(request)) return false;
  return request.responseFormat?.type !== "json" || parseJson(text) !== undefined;
}

/**
 * Makes an answer of an AI SDK model's parts, in version 4 of that specification. Those may interleave, but the
 * answer's parts come one after another. Reasoning is left out, since the first vendor would refuse it in a history.
 * It throws if the model has not done what the request asked.
 */
export class AnswerBuilder {
  readonly answer: Answer;
  #hasBegun = false;
  #open: AnswerPart | undefined;
  /** The model's id for the open part, if that is a call. Every other part is held until it is complete. */
  #callId: string | undefined;
  readonly #held: Loose[] = [];
  /** White space that has yet to be followed by a word. Anthropic refuses a text of nothing else. */
  #blank = "";

  constructor(
    model: string,
    readonly call: CallSettings,
    readonly filter: TextFilter = new StopSequences(call.stopSequences ?? []),
  ) {
    const id = [0, 1, 2].map(() => callIdFrom(String(Math.random()))).join("");
    const usage = { input: 0, cached: 0, output: 0, reasoning: 0 };
    this.answer = { id, model, created: Math.floor(Date.now() / 1000), parts: [], usage };
  }

  /** Takes a part of a stream, or of a result's content. */
  *add(part: Loose): Events {
    const { type, id = part.toolCallId } = part;
    const isOfCall = type === "tool-call" || type === "tool-input-start" || type === "tool-input-delta";
    if (type === "error")
      throw new Error("llm-recourse: the fallback's stream failed", { cause: part.error });
    if (type === "file") throw unusable("format", "holds a file");
    if (type === "finish") return yield* this.#finish(part);
    if (type === "response-metadata" && !this.#hasBegun)
      this.answer.model = part.modelId ?? this.answer.model;
    if (this.filter.stoppedAt || !(isOfCall || type === "text" || type === "text-delta")) return;
    if (this.#callId !== undefined && !(isOfCall && id === this.#callId)) this.#held.push(part);
    else if (isOfCall) yield* this.#addToCall(id, part);
    else yield* this.#addText(this.filter.push(part.delta ?? part.text));
  }

  *#addText(more: string): Events {
    const text = this.#blank + more;
    this.#blank = this.#open || more.trim() ? "" : text;
    if (!text || this.#blank) return;
    if (!this.#open) yield* this.#openPart({ type: "text", text: "" });
    yield* this.#append(text);
  }

  *#addToCall(id: string, { type, toolName, delta, input }: Loose): Events {
    if (this.#callId === undefined) {
      const { parts, id: answerId } = this.answer;
      if (this.call.isSerial && parts.some((part) => part.type === "tool-call")) return;
      yield* this.#addText(this.filter.flush());
      yield* this.#close();
      this.#callId = id;
      yield* this.#openPart({
        type: "tool-call",
        id: callIdFrom(answerId + parts.length),
        name: toolName,
        text: "",
      });
    }
    if (type !== "tool-call") return yield* this.#append(delta);
    // Whatever has been streamed of the arguments cannot be taken back.
    const { text: sent } = this.#open as AnswerCall;
    const whole: string = input || "{}";
    if (whole.startsWith(sent)) yield* this.#append(whole.slice(sent.length));
    yield* this.#endCall();
  }

  *#endCall(): Events {
    yield* this.#close();
    this.#callId = undefined;
    for (const part of this.#held.splice(0)) yield* this.add(part);
  }

  *#begin(): Events {
    if (!this.#hasBegun) yield { type: "begin" };
    this.#hasBegun = true;
  }

  *#openPart(part: AnswerPart): Events {
    yield* this.#begin();
    this.#open = part;
    this.answer.parts.push(part);
    yield { type: "open", part, index: this.answer.parts.length - 1 };
  }

  *#append(text: string | undefined): Events {
    const part = this.#open!;
    if (!text) return;
    part.text += text;
    yield { type: "delta", part, index: this.answer.parts.length - 1, text };
  }

  *#close(): Events {
    if (this.#open) yield { type: "close", part: this.#open, index: this.answer.parts.length - 1 };
    this.#open = undefined;
  }

  *#finish(part: Loose): Events {
    const { answer, filter } = this;
    const flaw = filter.stoppedAt ? undefined : flawOfFinish(part);
    if (flaw && !FINISHES[flaw]) throw unusable(flaw, isTransient(flaw) ? "broke off" : "is malformed");
    while (this.#callId !== undefined) yield* this.#endCall();
    yield* this.#addText(filter.flush());
    const finish = flaw ? FINISHES[flaw] : this.#checkedFinish();
    yield* this.#close();
    yield* this.#begin();

    const { inputTokens, outputTokens } = part.usage ?? {};
    answer.usage = {
      input: inputTokens?.total ?? 0,
      cached: inputTokens?.cacheRead ?? 0,
      output: outputTokens?.total ?? 0,
      reasoning: outputTokens?.reasoning ?? 0,
    };
    answer.stopSequence = filter.stoppedAt ?? part.providerMetadata?.anthropic?.stopSequence ?? undefined;
    answer.finish = finish;
    yield { type: "finish" };
  }

  #checkedFinish(): Finish {
    const { parts } = this.answer;
    const calls = parts.filter((part) => part.type === "tool-call");
    const { toolChoice: choice } = this.call;
    const isRuledOut = ({ name }: AnswerCall): boolean =>
      choice?.type === "none" || (choice?.type === "tool" && choice.toolName !== name);
    if (calls.some(isRuledOut)) throw unusable("format", "calls a tool that was ruled out");
    if (!calls.every(({ text }) => isObject(parseJson(text))))
      throw unusable("format", "calls a tool with arguments that are not JSON");
    if (calls.length) return "tool-calls";
    if (fitsRequest(parts.map(({ text }) => text).join(""), this.call)) return "stop";
    throw unusable("format", "lacks the JSON or the tool call that was asked for");
  }
}
