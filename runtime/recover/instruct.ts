import { aName } from "../check.js";
import { message, partsOf, type PromptHandler, promptHandler, withReply } from "./messages.js";

function instructing(name: string, instruction: string): PromptHandler {
  aName(instruction, `the instruction of ${name}()`);
  return promptHandler(
    name,
    (text) => (text.includes(instruction) ? text : `${text}\n\n${instruction}`),
    (messages) => {
      const hasIt = messages.some((sent) => (partsOf(sent)[0]?.text ?? sent.content) === instruction);
      return hasIt ? messages : withReply(messages, [message("user", instruction, messages)]);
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
