import { answerIn } from "../classify/answer.js";
import { contentOf } from "../classify/content.js";
import { finishReasonOf } from "../classify/finish-reasons.js";
import type { RunFailure } from "../classify/kinds.js";
import type { SchemaIssue } from "../run/validate.js";
import { isObject, isResponse, type Loose } from "../shape.js";
import { message, type Prompt, promptHandler, withReply } from "./messages.js";
import { dropMiddle } from "./shorten.js";

const MAX_ANSWER_LENGTH = 20_000;
const MAX_PROBLEM_LENGTH = 2000;
const MAX_ISSUES = 20;

/** Fits `adapt` whatever the exact type of the input is. */
export type RepairHandler = <I extends Prompt>(input: I, failure: RunFailure) => I;

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** The words in a provider's content. A tool call gives its arguments: sent back as a call, it would need a result. */
function wordsIn(part: unknown): string {
  if (Array.isArray(part)) return part.map(wordsIn).join("");
  if (!isObject(part)) return typeof part === "string" ? part : "";
  if (part.thought || /reasoning|thinking|thought|user_input/.test(part.type)) return "";
  const call = part.function ?? part.functionCall ?? part.toolUse ?? part;
  const given = call.arguments ?? call.args ?? call.input;
  if (given !== undefined) return asText(given);
  // Where there are several of these, the later ones repeat the first.
  const fields = [part.content, part.parts, part.message, part.text, part.response];
  return [...fields, part.tool_calls, part.toolCalls].map(wordsIn).find(Boolean) ?? "";
}

/** The model's answer, from what the call returned or from the AI SDK's error for a missing object. */
function rejectedAnswer({ value, error }: RunFailure): string {
  if (value === undefined)
    return wordsIn((error as Loose | undefined)?.text ?? (error as Loose | undefined)?.llmOutput);
  if (!isObject(value)) return asText(value);
  if (isResponse(value)) return "";
  const answer = answerIn(value);
  // Without a finish reason, it is the application's own data.
  if (!finishReasonOf(answer)) return asText(value);
  // The content of LangChain and Ollama takes in their reasoning, which has no type to tell it by.
  const isMessage = answer.response_metadata ?? answer.done;
  const words = wordsIn(isMessage ? answer : contentOf(answer)) || wordsIn(answer.text);
  return words || (isObject(answer.object) ? asText(answer.object) : "");
}

function describeIssue({ message, path = [] }: SchemaIssue): string {
  const place = Array.from(path, (step) => String(isObject(step) ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}

function problemWith({ kind, error }: RunFailure): string {
  if (kind === "incomplete_output") return "It was empty or cut short.";
  const chain: Loose[] = [];
  for (let link = error; isObject(link) && chain.length < 4; link = link.cause) chain.push(link);
  const issues: SchemaIssue[] | undefined = chain.find((link) => Array.isArray(link.issues))?.issues;
  if (issues) return Array.from(issues, describeIssue).slice(0, MAX_ISSUES).join("\n");
  const messages = chain.filter(({ name }) => name !== "RecourseError").map((link) => link.message);
  return (
    messages.at(-1) ?? (typeof error === "string" ? error : "It was not in the form that was asked for.")
  );
}

/**
 * An `adapt` handler for `format`. It shows the model its rejected answer and what was wrong with it, and asks
 * for another. Both go to the model alone, and never to the log.
 */
export function repair(): RepairHandler {
  return (input, failure) => {
    const answer = dropMiddle(rejectedAnswer(failure), MAX_ANSWER_LENGTH);
    const problem = dropMiddle(problemWith(failure), MAX_PROBLEM_LENGTH);
    const request = `That answer was rejected:\n${problem}\nGive the whole answer again, corrected, with no other text.`;
    return promptHandler(
      "repair",
      (text) => `${text}\n\nYou answered:\n${answer}\n\n${request}`,
      (messages) => {
        // Providers refuse a message that is blank.
        const shown = answer.trim() ? [message("assistant", answer, messages)] : [];
        return withReply(messages, [...shown, message("user", request, messages)]);
      },
    )(input);
  };
}
