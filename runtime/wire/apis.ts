import type { Loose } from "../shape.js";
import { chatAnswer } from "./chat/answer.js";
import { chatHistory } from "./chat/history.js";
import { readChat } from "./chat/request.js";
import type { AnswerWriter, CallSettings, ModelCall } from "./form.js";
import { geminiAnswer } from "./gemini/answer.js";
import { geminiHistory } from "./gemini/history.js";
import { readGemini } from "./gemini/request.js";
import type { History } from "./history.js";
import { messagesAnswer } from "./messages/answer.js";
import { messagesHistory } from "./messages/history.js";
import { readMessages } from "./messages/request.js";
import { Reader } from "./reader.js";
import { responsesAnswer } from "./responses/answer.js";
import { responsesHistory } from "./responses/history.js";
import { readResponses } from "./responses/request.js";

/** An API whose requests another vendor's model can answer. */
export interface Api {
  path: RegExp;
  read(body: Loose, reader: Reader): CallSettings;
  answer: AnswerWriter;
  /** Whether a body has the shape of a whole answer. */
  isAnswer(body: Loose): boolean;
  history: History;
}

const isGeminis = ({ candidates, promptFeedback }: Loose): boolean => Boolean(candidates ?? promptFeedback);

export const APIS: Record<"chat" | "responses" | "messages" | "vertex" | "gemini", Api> = {
  chat: {
    path: /\/chat\/completions$/,
    read: readChat,
    answer: chatAnswer,
    isAnswer: ({ choices }) => Array.isArray(choices),
    history: chatHistory,
  },
  responses: {
    path: /\/responses$/,
    read: readResponses,
    answer: responsesAnswer,
    isAnswer: ({ output }) => Array.isArray(output),
    history: responsesHistory,
  },
  messages: {
    path: /\/messages$/,
    read: readMessages,
    answer: messagesAnswer,
    isAnswer: ({ content }) => Array.isArray(content),
    history: messagesHistory,
  },
  // It refuses a call's id in a history.
  vertex: {
    path: /\/publishers\/[^/]+\/models\/[^/:]+:(streamG|g)enerateContent$/,
    read: readGemini,
    answer: /* @__PURE__ */ geminiAnswer({ hasIds: false }),
    isAnswer: isGeminis,
    history: geminiHistory,
  },
  gemini: {
    path: /\/models\/[^/:]+:(streamG|g)enerateContent$/,
    read: readGemini,
    answer: /* @__PURE__ */ geminiAnswer({ hasIds: true }),
    isAnswer: isGeminis,
    history: geminiHistory,
  },
};

export function apiAt(pathname: string, body: Loose): Api | undefined {
  const api = Object.values(APIS).find(({ path }) => path.test(pathname));
  // Other things have messages too, such as an assistant's thread.
  return api === APIS.messages && !Array.isArray(body.messages) ? undefined : api;
}

export interface Reading {
  /** With a field refused, this is only part of the request. */
  call: ModelCall;
  refused: string[];
}

export function readRequest(api: Api, body: Loose): Reading {
  const reader = new Reader();
  let settings: CallSettings = {};
  try {
    settings = api.read(body, reader);
  } catch {
    // It is not in the API's shape.
    reader.refuse("", "body");
  }
  return { call: { ...settings, prompt: reader.prompt }, refused: [...reader.refused] };
}
