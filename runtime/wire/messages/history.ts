import type { Loose } from "../../shape.js";
import { type History, listIn, marked } from "../history.js";

const isThinking = ({ type }: Loose): boolean => type === "thinking" || type === "redacted_thinking";
const holds = ({ content }: Loose, wanted: (block: Loose) => boolean): boolean =>
  listIn(content).some(wanted);

function stopThinking(request: Loose): void {
  const { thinking, context_management: management } = request;
  if (thinking?.type !== "disabled") delete request.thinking;
  if (management?.edits)
    management.edits = listIn(management.edits).filter(({ type }) => !/thinking/.test(type));
}

export const messagesHistory: History = {
  belongsTo: "model",

  leaveOut(request, isForeign, ids) {
    const messages = listIn(request.messages);
    const turnStart = messages.findLastIndex(
      (message) => message.role === "user" && !holds(message, ({ type }) => type === "tool_result"),
    );
    // With thinking on, Claude wants a turn with tools to open with thinking of its own.
    const isSharedTurn = messages
      .slice(turnStart + 1)
      .some((message) => holds(message, ({ type, id }) => type === "tool_use" && isForeign(id)));
    if (isSharedTurn) stopThinking(request);
    if (request.thread?.type === "create" && isForeign(request.thread)) delete request.thread;

    request.messages = messages.filter((message, index) => {
      if (!Array.isArray(message.content) || !message.content.length) return true;
      message.content = listIn(message.content).filter((block) => {
        if (block.type === "tool_use") block.id = ids.ofCall(block.id, isForeign(block.id));
        if (block.type === "tool_result") block.tool_use_id = ids.ofResult(block.tool_use_id);
        if (!isThinking(block)) return true;
        return !isForeign(block.signature ?? block.data) && !(isSharedTurn && index > turnStart);
      });
      return message.content.length > 0;
    });
  },

  disown(answer, request, fitId) {
    const signature = marked("signature", "");
    if (answer.delta?.type === "signature_delta") answer.delta.signature = signature;
    for (const [position, block] of listIn(answer.content ?? answer.content_block).entries()) {
      // A vendor that signs nothing sends no delta for it either.
      if (isThinking(block)) block[block.type === "thinking" ? "signature" : "data"] = signature;
      if (block.type !== "tool_use") continue;
      const id = fitId(block.id, answer.index ?? position);
      block.id = request.thinking ? marked("toolu", id) : id;
    }
  },
};
