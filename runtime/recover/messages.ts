import { isObject, type Loose } from "../shape.js";

/** A prompt, a list of chat messages in any provider's form, or a request that has `messages`. */
export type Prompt = string | readonly object[] | { messages: readonly object[] };

/** Fits `adapt` whatever the exact type of the input is. */
export type PromptHandler = <I extends Prompt>(input: I) => I;

/** Makes a handler from what it does to text and to messages. It returns the input itself if nothing changed. */
export function promptHandler(
  name: string,
  onText: (text: string) => string,
  onMessages: (messages: readonly Loose[]) => readonly Loose[],
): PromptHandler {
  const handle = (input: unknown): unknown => {
    if (typeof input === "string") return onText(input);
    if (Array.isArray(input)) return onMessages(input);
    if (!isObject(input) || !Array.isArray(input.messages)) {
      throw new TypeError(
        `llm-recourse: ${name}() needs the run's input to be a string, chat messages or { messages }`,
      );
    }
    const messages = onMessages(input.messages);
    return messages === input.messages ? input : { ...input, messages };
  };
  return handle as PromptHandler;
}

/** LangChain's messages have a `type` in place of a role. */
export function roleOf(message: Loose): string {
  const role = Array.isArray(message) ? message[0] : (message.role ?? message.getType?.() ?? message.type);
  return { human: "user", ai: "assistant", model: "assistant", developer: "system" }[role as string] ?? role;
}

export function partsOf(message: Loose): Loose[] {
  const parts = message.parts ?? message.content;
  return Array.isArray(parts) ? parts.filter(isObject) : [];
}

/** A message in the form of those beside it. */
export function message(role: "user" | "assistant", text: string, beside: readonly Loose[]): Loose {
  const isGemini = beside.some(({ parts }) => parts?.length && !parts[0].type);
  if (isGemini) return { role: role === "user" ? role : "model", parts: [{ text }] };
  const isBedrock = beside.some((other) => partsOf(other).some((part) => !part.type));
  return { role, content: isBedrock ? [{ text }] : text };
}

/** Adds to the end of a conversation. A closing assistant message starts the answer, and has to stay last. */
export function withReply(messages: readonly Loose[], added: Loose[]): readonly Loose[] {
  const last = messages.at(-1);
  const at = messages.length - Number(last !== undefined && roleOf(last) === "assistant");
  return [...messages.slice(0, at), ...added, ...messages.slice(at)];
}
