// Whether two requests ask the same, in whichever vendor's API. Prompts are compared in memory, and go no further.
import { isObject, type Loose } from "../../runtime/shape.js";

/** A shorter text may be part of another by chance. */
const LEAST_PART = 12;
/** What is asked for, if it is not text. No other kind of request can stand in for these. */
const JOB = /embed|moderation|rerank|images|audio|count_?tokens/i;

export interface Prompt {
  job: string | undefined;
  system: string;
  /** The last thing that the user has said. */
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

function overlaps(one: string, other: string): boolean {
  const [short, long] = one.length < other.length ? [one, other] : [other, one];
  return short === long || (short.length >= LEAST_PART && long.includes(short));
}

/** A fallback often puts the system prompt and the question together, and a retry may shorten them. */
export function isAlike(one: Prompt, other: Prompt): boolean {
  const isSameTask = !one.system || !other.system || overlaps(one.system, other.system);
  return one.job === other.job && overlaps(one.question, other.question) && isSameTask;
}
