import type { Loose } from "../../shape.js";
import { type History, listIn, marked } from "../history.js";

/** The items that mean the same without their id, or may be left out, with how the API wants their ids to begin. */
const PREFIXES: Loose = { message: "msg", function_call: "fc", function_call_output: "fco", reasoning: "rs" };
/** The events that name one of those in `item_id`. */
const EVENTS: [RegExp, string][] = [
  [/^response\.(output_text|refusal|content_part)\./, "msg"],
  [/^response\.function_call_arguments\./, "fc"],
  [/^response\.reasoning/, "rs"],
];

export const responsesHistory: History = {
  belongsTo: "account",

  leaveOut(request, isForeign, ids) {
    if (!Array.isArray(request.input)) return;
    request.input = listIn(request.input).filter((item) => {
      const { type = item.role && "message", id, call_id } = item;
      if (type === "reasoning") return !isForeign(id) && !isForeign(item.encrypted_content);
      if (type === "function_call") item.call_id = ids.ofCall(call_id, isForeign(id));
      if (type === "function_call_output") item.call_id = ids.ofResult(call_id);
      if (PREFIXES[type] && isForeign(id)) delete item.id;
      return true;
    });
  },

  disown(answer, _request, fitId) {
    for (const item of listIn(answer.item ?? (answer.response ?? answer).output)) {
      if (item.type === "function_call") item.call_id = fitId(item.call_id, item.id);
      if (PREFIXES[item.type]) item.id = marked(PREFIXES[item.type], String(item.id));
      if (item.type === "reasoning" && item.encrypted_content) item.encrypted_content = item.id;
    }
    const [, prefix] = EVENTS.find(([types]) => types.test(answer.type)) ?? [];
    if (prefix && answer.item_id) answer.item_id = marked(prefix, answer.item_id);
  },
};
