import { NO_SIGNATURE } from "../gemini/history.js";
import { type History, listIn } from "../history.js";

/** Gemini wants a signature on each call through this API too. */
export function signatureFor(recipient: string): object | undefined {
  return /gemini/i.test(recipient) ? { google: { thought_signature: NO_SIGNATURE } } : undefined;
}

export const chatHistory: History = {
  belongsTo: "host",

  leaveOut({ messages }, isForeign, ids) {
    for (const message of listIn(messages)) {
      for (const call of listIn(message.tool_calls)) {
        if (isForeign(call.id)) call.extra_content = signatureFor(ids.recipient);
        call.id = ids.ofCall(call.id, isForeign(call.id));
      }
      if (message.role === "tool") message.tool_call_id = ids.ofResult(message.tool_call_id);
      // Where OpenRouter keeps signed reasoning.
      if (isForeign(message.reasoning_details)) delete message.reasoning_details;
    }
  },

  disown({ choices }, { model }, fitId) {
    for (const { message, delta } of listIn(choices))
      for (const [position, call] of listIn((message ?? delta)?.tool_calls).entries())
        // In a stream, the later pieces of a call have neither.
        if (call.id || call.function?.name)
          Object.assign(call, {
            id: fitId(call.id, call.index ?? position),
            extra_content: signatureFor(model),
          });
  },
};
