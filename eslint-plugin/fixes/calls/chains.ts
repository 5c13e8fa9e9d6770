import { langchain } from "../../sdks/langchain.js";
import { type CallLike, descendants, keyOf, lastName, type Node, receiverOf } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isSet, optionOf } from "../../analysis/values/options.js";
import type { Project } from "../../analysis/project.js";
import { resolve } from "../../analysis/values/resolve.js";
import { externalsIn } from "../../analysis/values/value.js";
import { Unsafe } from "../edit.js";

const HARMLESS = /Prompt|Parser|^Runnable(Sequence|Map|Parallel|Passthrough)|^LLMChain/;
const MAX_NESTING = 8;

function stepsOf(link: CallLike): (Node | undefined)[] {
  if (lastName(link.callee) === "pipe") return [receiverOf(link), ...link.arguments];
  return /^(from|assign|Runnable\w+|LLMChain)$/.test(lastName(link.callee)) ? link.arguments : [];
}

/** Whether a step is made of prompts, models and parsers alone. A function, a tool or a memory may act. */
function isHarmless(project: Project, step: Node | null | undefined, depth = 0): boolean {
  const all = (steps: (Node | null | undefined)[]): boolean =>
    steps.every((inner) => isHarmless(project, inner, depth + 1));
  return (
    depth < MAX_NESTING &&
    resolve(project, step).every((value) => {
      if (value.kind === "array") return all(value.node.elements);
      if (value.kind === "object")
        return all(
          value.node.properties.map((part) => (part.type === "Property" ? part.value : part.argument)),
        );
      if (value.kind !== "external") return value.kind === "constant";
      const isKnown =
        langchain.modules.test(value.module) &&
        (HARMLESS.test(value.path) || langchain.client.test(value.path));
      return (
        isKnown &&
        project.once(isHarmless, value.calls.at(-1), true, false, () => all(value.calls.flatMap(stepsOf)))
      );
    })
  );
}

/** Throws if calling a LangChain runnable again could repeat more than the request. */
export function checkRunnable(project: Project, call: LlmCall): void {
  if (call.method === "batch" || call.method === "generate")
    throw new Unsafe("a retry of the whole batch would repeat the items that succeeded");
  const links = externalsIn(resolve(project, receiverOf(call.node))).flatMap(({ calls }) => calls);
  const sets = [
    ...links
      .filter(({ callee }) => /^(withConfig|bind\w*)$/.test(lastName(callee)))
      .flatMap((link) => link.arguments),
    call.node.arguments[1],
    ...call.origins.map((origin) => origin.arguments[origin.type === "NewExpression" ? 0 : 1]),
  ];
  const callbacks = sets.flatMap((options) =>
    ["callbacks", "callbackManager"]
      .filter((name) => isSet(project, options, name))
      .flatMap((name) => optionOf(project, options, name)),
  );
  const isStreamed = call.method === "stream" || sets.some((options) => isSet(project, options, "streaming"));
  const hearsTokens = callbacks.some(
    (value) => "node" in value && descendants(value.node).some((node) => keyOf(node) === "handleLLMNewToken"),
  );
  if (hearsTokens || (callbacks.length && isStreamed))
    throw new Unsafe("its model has token callbacks, which a retry would make repeat themselves");
  if (call.isChain && !isHarmless(project, receiverOf(call.node)))
    throw new Unsafe("the chain has steps that a retry of the whole would repeat");
}
