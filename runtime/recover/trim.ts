import { expecting, fields } from "../check.js";
import type { Loose } from "../shape.js";
import { partsOf, type PromptHandler, promptHandler, roleOf } from "./messages.js";
import { dropMiddle } from "./shorten.js";
import { textOf } from "../text-size.js";
import { shortenToolResults } from "./tool-results.js";

/** So much of a tool's result stays, for the model to see what it was. */
const LEAST_RESULT_LENGTH = 200;

/** Anthropic, Gemini and Bedrock send a tool's result in a user message, which then starts no turn. */
function startsTurn(message: Loose): boolean {
  const isToolResult = (part: Loose): unknown =>
    /tool.result/.test(part.type) || (part.toolResult ?? part.functionResponse);
  return roleOf(message) === "user" && !partsOf(message).some(isToolResult);
}

function sizeOf(message: Loose): number {
  return roleOf(message) === "system" ? 0 : JSON.stringify(message).length;
}

function textSizeOf(message: Loose): number {
  return roleOf(message) === "system" ? 0 : textOf(message).length;
}

function totalSize(messages: readonly Loose[], measure = sizeOf): number {
  return messages.reduce((sum, message) => sum + measure(message), 0);
}

function dropOldestTurns(messages: readonly Loose[], excess: number): readonly Loose[] {
  const sizes = messages.map(sizeOf);
  let cut = 0;
  let before = 0;
  for (const [index, message] of messages.entries()) {
    if (before && startsTurn(message)) {
      cut = index;
      if (before >= excess) break;
    }
    before += sizes[index]!;
  }
  return cut ? messages.filter((_, index) => index >= cut || !sizes[index]) : messages;
}

function trim(messages: readonly Loose[], keep: number): readonly Loose[] {
  const turns = dropOldestTurns(messages, totalSize(messages) * (1 - keep));
  // An agent's whole run is one turn. Its results are not to pay for a picture in it.
  const excessBy = (measure: typeof sizeOf): number =>
    totalSize(turns, measure) - totalSize(messages, measure) * keep;
  let excess = Math.min(excessBy(sizeOf), excessBy(textSizeOf));
  return shortenToolResults(turns, (text) => {
    if (excess <= 0) return text;
    const shorter = dropMiddle(text, Math.max(LEAST_RESULT_LENGTH, text.length - excess));
    excess -= text.length - shorter.length;
    return shorter;
  });
}

/**
 * An `adapt` handler for `token_limit`. It drops whole turns, oldest first, until about `keep` of the text is
 * left (default 0.5). System messages and the last turn stay, and a tool call stays with its result. If that is
 * not enough, it cuts the middle out of tool results, oldest first.
 */
export function trimMessages(options: { keep?: number } = {}): PromptHandler {
  fields({
    keep: expecting(
      "a number between 0 and 1",
      (share) => typeof share === "number" && share > 0 && share < 1,
    ),
  })(options, "trimMessages");
  const { keep = 0.5 } = options;
  return promptHandler(
    "trimMessages",
    (text) => dropMiddle(text, text.length * keep),
    (messages) => trim(messages, keep),
  );
}
