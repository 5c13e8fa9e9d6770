import { type CallLike, lastName, type Node, receiverOf, unwrap } from "../ast.js";
import type { Project } from "../project.js";
import { resolve } from "./resolve.js";
import { constant, HOLE, unknown, type Value } from "./value.js";

const MAX_TEXTS = 8;
const MAX_LENGTH = 500;
const KEEPS_TEXT = /^(toString|trim|trimEnd|replace|replaceAll)$/;

function isText(value: Value): boolean {
  return value.kind === "constant" && typeof value.value === "string";
}

export function textsIn(values: Value[]): string[] {
  const texts = values.map((value) =>
    value.kind === "constant" && /string|number/.test(typeof value.value) ? String(value.value) : HOLE,
  );
  return texts.length ? [...new Set(texts)] : [HOLE];
}

/** The strings that joining one value from each part can give. */
export function concatenate(parts: Value[][]): Value[] {
  if (!parts.some((part) => part.some(isText))) return unknown;
  let texts = [""];
  for (const part of parts) {
    const endings = textsIn(part);
    texts = texts
      .flatMap((text) => endings.map((ending) => (text + ending).slice(0, MAX_LENGTH)))
      .slice(0, MAX_TEXTS);
  }
  return texts.flatMap(constant);
}

/** The result of a call that builds or tidies a string, such as a URL. */
export function textOfCall(project: Project, call: CallLike): Value[] | undefined {
  const name = lastName(call.callee);
  const receiver = receiverOf(call);
  const joined = (parts: (Node | null | undefined)[], separator: Value[]): Value[] =>
    concatenate(parts.flatMap((part, index) => [...(index ? [separator] : []), resolve(project, part)]));

  if (name === "URL" && call.type === "NewExpression")
    return joined(call.arguments.toReversed(), constant("/"));
  if (/^(urlJoin|joinUrl|joinURL)$/.test(name)) return joined(call.arguments, constant("/"));
  if (!receiver) return undefined;
  const list = unwrap(receiver);
  if (name === "join" && list.type === "ArrayExpression")
    return joined(list.elements, resolve(project, call.arguments[0]));
  const texts = KEEPS_TEXT.test(name) ? resolve(project, receiver) : [];
  return texts.some(isText) ? texts : undefined;
}
