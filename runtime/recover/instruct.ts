import { aName } from "../check.js";
import type { Loose } from "../shape.js";
import { partsOf, type PromptHandler, promptHandler, roleOf } from "./messages.js";

/** A user message in the form of those beside it. */
function userMessage(text: string, messages: readonly Loose[]): Loose {
  const isGemini = messages.some(({ parts }) => parts?.length && !parts[0].type);
  const isBedrock = messages.some((message) => partsOf(message).some((part) => !part.type));
  return isGemini
    ? { role: "user", parts: [{ text }] }
    : { role: "user", content: isBedrock ? [{ text }] : text };
}

function instructing(name: string, instruction: string): PromptHandler {
  aName(instruction, `the instruction of ${name}()`);
  return promptHandler(
    name,
    (text) => (text.includes(instruction) ? text : `${text}\n\n${instruction}`),
    (messages) => {
      if (messages.some((message) => (partsOf(message)[0]?.text ?? message.content) === instruction))
        return messages;
      // A closing assistant message starts the answer, and has to stay last.
      const last = messages.at(-1);
      const at = messages.length - Number(last !== undefined && roleOf(last) === "assistant");
      return [...messages.slice(0, at), userMessage(instruction, messages), ...messages.slice(at)];
    },
  );
}

/** An `adapt` handler for `format`: it adds an instruction to keep to the format, once. */
export function stricterFormat(
  instruction = "Reply in exactly the format that was asked for, with no other text and no code fence.",
): PromptHandler {
  return instructing("stricterFormat", instruction);
}

/** An `adapt` handler for `incomplete_output`: it adds an instruction to be brief, once. */
export function askForLess(
  instruction = "Keep the reply much shorter, so that it is complete.",
): PromptHandler {
  return instructing("askForLess", instruction);
}
