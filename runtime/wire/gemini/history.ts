import type { Loose } from "../../shape.js";
import { type History, listIn } from "../history.js";

/** What Gemini's docs give a call that the model did not make. It refuses one with no signature at all. */
export const NO_SIGNATURE = "skip_thought_signature_validator";

function unsign(content: Loose | undefined, isForeign: (signature: unknown) => boolean): void {
  for (const part of listIn(content?.parts)) {
    if (!isForeign(part.thoughtSignature ?? part.thought_signature)) continue;
    delete part.thought_signature;
    part.thoughtSignature = (part.functionCall ?? part.function_call) && NO_SIGNATURE;
  }
}

export const geminiHistory: History = {
  belongsTo: "model",

  leaveOut({ contents }, isForeign) {
    for (const content of listIn(contents)) unsign(content, isForeign);
  },

  disown(answer) {
    for (const { candidates } of listIn(answer))
      for (const { content } of listIn(candidates)) unsign(content, () => true);
  },
};
