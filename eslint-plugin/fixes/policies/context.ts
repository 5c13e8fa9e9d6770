import { descendants, type FunctionNode, isFunction, keyOf, type Node } from "../../analysis/ast.js";
import { isReference, lookUp, variableOf } from "../../analysis/files/source-file.js";
import type { Draft } from "../draft.js";
import { insert, Unsafe } from "../edit.js";

/** A run's callback, if it is written in the run. Any other may have callers that give it no context. */
export function inlineCallback(callback: Node): FunctionNode {
  // A function is written in a run as an argument, or as a fallback's `call`.
  if (isFunction(callback) && /^(CallExpression|Property)$/.test(callback.parent.type)) return callback;
  throw new Unsafe("its callback is declared elsewhere, and may have other callers");
}

/** The name of a parameter, if nothing hides it at `places`. */
function visibleName(binding: Node, places: Node[]): string {
  if (
    binding.type === "Identifier" &&
    places.every((place) => lookUp(place, binding.name) === variableOf(binding))
  )
    return binding.name;
  throw new Unsafe("another variable hides the callback's parameter");
}

/** Whether a new parameter of this name would hide a variable from the callback, or be hidden by one. */
function usesName(callback: FunctionNode, name: string): boolean {
  return descendants(callback).some((node) => isReference(node) && node.name === name);
}

/** The code that reads a field of the callback's context at `places`. The parameter gains it if need be. */
export function readContext(draft: Draft, callback: FunctionNode, field: string, places: Node[]): string {
  const [context] = callback.params;
  if (context && "typeAnnotation" in context && context.typeAnnotation)
    throw new Unsafe("the callback's parameter has a type of its own");
  if (context && context.type !== "ObjectPattern") return `${visibleName(context, places)}.${field}`;
  const existing = context?.properties.find((part) => keyOf(part) === field);
  if (existing) return visibleName(existing.value!, places);

  const capitalised = field[0]!.toUpperCase() + field.slice(1);
  const name = usesName(callback, field) ? draft.freshName(`attempt${capitalised}`) : field;
  const part = name === field ? field : `${field}: ${name}`;
  const last = context?.properties.at(-1);
  if (last) draft.edits.push(...draft.append(last, [part]));
  else if (context) draft.edits.push({ range: context.range, text: draft.braces([part]) });
  else {
    const bracket = draft.sourceCode.getFirstToken(callback, ({ value }) => value === "(")!;
    draft.edits.push(insert(bracket.range[1], draft.braces([part])));
  }
  return name;
}
