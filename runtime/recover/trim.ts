import { expecting, fields } from "../check.js";
import type { Loose } from "../shape.js";
import { partsOf, type PromptHandler, promptHandler, roleOf } from "./messages.js";

const GAP = "\n[…]\n";

/** Anthropic, Gemini and Bedrock send a tool's result in a user message, which then starts no turn. */
function startsTurn(message: Loose): boolean {
  const isToolResult = (part: Loose): unknown =>
    /tool.result/.test(part.type) || (part.toolResult ?? part.functionResponse);
  return roleOf(message) === "user" && !partsOf(message).some(isToolResult);
}

function dropOldestTurns(messages: readonly Loose[], keep: number): readonly Loose[] {
  const sizes = messages.map((message) =>
    roleOf(message) === "system" ? 0 : JSON.stringify(message).length,
  );
  const excess = sizes.reduce((sum, size) => sum + size, 0) * (1 - keep);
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

/** Instructions tend to come first and the question last, so the middle goes. */
function dropMiddle(text: string, keep: number): string {
  const half = Math.floor((text.length * keep - GAP.length) / 2);
  if (half < 1) return text;
  return (
    text.slice(0, half).replace(/[\uD800-\uDBFF]$/, "") +
    GAP +
    text.slice(-half).replace(/^[\uDC00-\uDFFF]/, "")
  );
}

/**
 * An `adapt` handler for `token_limit`. It drops whole turns, oldest first, until about `keep` of the text is
 * left (default 0.5). System messages and the last turn stay, and a tool call stays with its result.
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
    (text) => dropMiddle(text, keep),
    (messages) => dropOldestTurns(messages, keep),
  );
}
