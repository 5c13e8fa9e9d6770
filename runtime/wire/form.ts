// The form that every API's request is read into, and that every API's answer is written from. A request has the
// shape of an AI SDK model's call options, in version 2 of that specification.
import type { Loose } from "../shape.js";

export interface TextPart {
  type: "text";
  text: string;
}

export interface FilePart {
  type: "file";
  /** Base64, or where the file is. */
  data: string | URL;
  mediaType: string;
  filename?: string;
}

export type Content = TextPart | FilePart;

export interface CallPart {
  type: "tool-call";
  toolCallId: string;
  toolName: string;
  input: unknown;
}

export type ToolOutput =
  | { type: "text" | "error-text"; value: string }
  | { type: "json"; value: unknown }
  | {
      type: "content";
      value: (TextPart | { type: "media"; data: string; mediaType: string; filename?: string })[];
    };

export interface ResultPart {
  type: "tool-result";
  toolCallId: string;
  toolName: string;
  output: ToolOutput;
}

export type Part = Content | CallPart | ResultPart;

export type Message =
  { role: "system"; content: string } | { role: "user" | "assistant" | "tool"; content: Part[] };

export interface Tool {
  type: "function";
  name: string;
  description?: string;
  inputSchema: Loose;
  strict?: boolean;
}

export type ToolChoice = { type: "auto" | "none" | "required" } | { type: "tool"; toolName: string };

export interface JsonFormat {
  type: "json";
  schema?: Loose;
  name?: string;
  description?: string;
  strict?: boolean;
}

export interface CallSettings {
  maxOutputTokens?: number;
  temperature?: number;
  topP?: number;
  topK?: number;
  frequencyPenalty?: number;
  presencePenalty?: number;
  stopSequences?: string[];
  tools?: Tool[];
  toolChoice?: ToolChoice;
  responseFormat?: JsonFormat;
  /** An answer may call one tool at most. */
  isSerial?: boolean;
}

export interface ModelCall extends CallSettings {
  prompt: Message[];
}

export interface AnswerCall {
  type: "tool-call";
  id: string;
  name: string;
  /** The arguments, as JSON. */
  text: string;
}

export type AnswerPart = TextPart | AnswerCall;

export type Finish = "stop" | "tool-calls" | "length" | "content-filter";

/** `input` includes `cached`, and `output` includes `reasoning`. */
export type Usage = Record<"input" | "cached" | "output" | "reasoning", number>;

/** An answer, as far as it has come. */
export interface Answer {
  id: string;
  model: string;
  /** In seconds since the epoch. */
  created: number;
  parts: AnswerPart[];
  finish?: Finish;
  stopSequence?: string;
  usage: Usage;
}

/** A step in the streaming of an answer. Each part is closed before the next is opened. */
export type AnswerEvent =
  | { type: "begin" | "finish" }
  | { type: "open" | "close"; part: AnswerPart; index: number }
  | { type: "delta"; part: AnswerPart; index: number; text: string };

export interface AnswerWriter {
  whole(answer: Answer, request: Loose): object;
  /** The API's events for each step. A string is sent as it is. */
  stream(answer: Answer, request: Loose): (event: AnswerEvent) => (Loose | string)[];
}
