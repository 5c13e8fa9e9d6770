// Whether two requests ask the same, in whichever vendor's API. Prompts are compared in memory, and go no further.
import { isObject, type Loose } from "../../runtime/shape.js";

/** What is asked for, if it is not text. No other kind of request can stand in for these. */
const JOB = /embed|moderation|rerank|images|audio|count_?tokens/i;

export interface Prompt {
  job: string | undefined;
  system: string;
  /** The last thing that the user has said. Only its text: images are not compared. */
  question: string;
}

function textIn(part: unknown): string {
  if (Array.isArray(part)) return part.map(textIn).filter(Boolean).join("\n");
  if (isObject(part)) return textIn(part.text ?? part.content ?? part.parts);
  return typeof part === "string" ? part : "";
}

export function promptOf({ pathname }: URL, json: Loose): Prompt {
  const given: unknown =
    json.messages ?? json.contents ?? json.input ?? json.prompt ?? json.message ?? json.content;
  const turns: Loose[] = Array.isArray(given) ? given : [];
  const system = turns.filter((turn) => turn?.role === "system" || turn?.role === "developer");
  return {
    job: JOB.exec(pathname)?.[0].toLowerCase(),
    system: textIn([json.system, json.instructions, json.systemInstruction, json.system_instruction, system]),
    question: textIn(turns.findLast((turn) => turn?.role === "user") ?? given),
  };
}

const overlaps = (one: string, other: string): boolean =>
  one === other || (other !== "" && one.includes(other));

/** A fallback may have instructions of its own, or put them in the question, and a retry may shorten that. */
export function isAlike(one: Prompt, other: Prompt): boolean {
  return (
    one.job === other.job &&
    (overlaps(one.question, other.question) || overlaps(other.question, one.question))
  );
}

/** Whether `later` has both the instructions and the question of `earlier`. */
export function asksAllOf(earlier: Prompt, later: Prompt): boolean {
  return [earlier.system, earlier.question].every(
    (text) => later.question.includes(text) || later.system.includes(text),
  );
}
