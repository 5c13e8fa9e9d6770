import {
  contains,
  isCall,
  isInConstructor,
  keyOf,
  lastName,
  type Node,
  ownCode,
  unwrap,
  wrapped,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { resolve } from "../../analysis/values/resolve.js";
import type { Value } from "../../analysis/values/value.js";
import type { Draft } from "../draft.js";
import { type Edit, insert, replace, Unsafe } from "../edit.js";
import { reindent } from "../layout.js";
import { isConstant, isStableClient } from "./constants.js";
import { isPure, mustRunOnce } from "./effects.js";
import { fragileReferences } from "./fragile.js";
import { changesTo } from "./mutations.js";
import { namesFor, namesForArgument, namesForClient } from "./names.js";
import { type Placement, placementFor } from "./placement.js";
import { clientOf } from "./request.js";
import { isPlainPath, keepTags, parameterType, type Typing, typingOf } from "./typing.js";
import { opensFile } from "./uploads.js";

// Code inside a run's callback is evaluated later, and once for each attempt. So whatever is not plainly
// constant is evaluated ahead of the statement, and the callback only names it.

/** A part of a call that is evaluated ahead of it. */
interface Part {
  node: Node;
  wishes: string[];
  typing: Typing;
  /** Its place among the arguments, if it is a whole one. */
  index?: number;
}

export interface Hoisted {
  names: ReadonlyMap<Node, string>;
  /** The edits inside the call that use those names. */
  edits: Edit[];
  /** How much further in the call's lines now stand. */
  shift: string;
}

export const NOTHING_HOISTED: Hoisted = { names: new Map(), edits: [], shift: "" };

const TYPE_DIRECTIVE = /@ts-(ignore|expect-error)/;

/** The values of a request that opens a file. The opening itself has to stay in the callback. */
function valuesBesideFile(request: Node): { node: Node; key: string }[] | undefined {
  const object = unwrap(request);
  const namesOfFile = (open: Node): { node: Node; key: string }[] =>
    (isCall(open) ? open.arguments : []).map((node) => ({ node, key: "filePath" }));
  if (opensFile(object)) return namesOfFile(object);
  const properties = object.type === "ObjectExpression" ? object.properties : [];
  if (!properties.some((part) => part.type === "Property" && opensFile(part.value))) return undefined;
  return properties.flatMap((part) => {
    if (part.type !== "Property") return { node: part.argument, key: "rest" };
    return opensFile(part.value)
      ? namesOfFile(unwrap(part.value))
      : { node: part.value, key: lastName(part.key) };
  });
}

/** Whether an argument can stay where it is. The caller's own signal does not count: it moves to the run. */
function canStay(draft: Draft, argument: Node, signal: Node | undefined): boolean {
  if (argument === signal) return true;
  const object = unwrap(argument);
  if (!signal || !contains(argument, signal) || object.type !== "ObjectExpression")
    return isConstant(draft, argument);
  return object.properties.every((part) => part.type === "Property" && canStay(draft, part.value, signal));
}

function argumentParts(draft: Draft, call: LlmCall, signal: Node | undefined, copied: Node[]): Part[] {
  return call.node.arguments.flatMap((argument, index): Part[] => {
    if (argument.type === "SpreadElement") throw new Unsafe("its arguments are not written out");
    const values = valuesBesideFile(argument);
    if (values) {
      return values
        .filter(({ node }) => !isConstant(draft, node))
        .map(({ node, key }) => ({
          node,
          wishes: namesFor(call, key),
          typing: typingOf(draft, call, node, undefined),
        }));
    }
    if (canStay(draft, argument, signal) && !copied.some((list) => contains(argument, list))) return [];
    return [
      {
        node: argument,
        index,
        wishes: namesForArgument(call, argument, index),
        typing: typingOf(draft, call, argument, index),
      },
    ];
  });
}

function clientPart(draft: Draft, call: LlmCall, parts: Part[]): Part | undefined {
  const client = clientOf(call);
  if (!client) return undefined;
  const isNamedInType = parts.some(({ typing }) => typing === "satisfies" || typing === "annotation");
  if (isStableClient(draft, client) && (!isNamedInType || isPlainPath(call.node.callee))) return undefined;
  return { node: wrapped(client), wishes: namesForClient(call, client), typing: "none" };
}

/** Whether a list is there whenever the call is made: the SDK needs it, or it is never anything else. */
function isAlwaysList({ analysis: { project } }: Draft, { sdk }: LlmCall, list: Node): boolean {
  const { parent } = list;
  const isMessages = parent?.type === "Property" ? keyOf(parent) === "messages" : isCall(parent);
  if (isMessages && !sdk.messagesAreOptional) return true;
  const values = resolve(project, list);
  const startsSo = (node: Node): boolean =>
    /^(VariableDeclarator|PropertyDefinition)$/.test(wrapped(node).parent!.type) || isInConstructor(node);
  const isList = (value: Value): boolean => value.kind === "array";
  return values.every(isList) && values.some((value) => "node" in value && startsSo(value.node));
}

/** Makes `messages` into `[...messages]`, or into `messages && [...messages]` if it may be absent. */
function copyOf(draft: Draft, call: LlmCall, written: Node): Edit[] {
  // A cast stays round the copy.
  let list = written;
  while (list.type === "TSAsExpression" || list.type === "TSTypeAssertion") list = list.expression;
  const text = draft.text(list);
  const key = list.parent?.type === "Property" && list.parent.shorthand ? `${text}: ` : "";
  if (isAlwaysList(draft, call, written))
    return [insert(list.range[0], `${key}[...`), insert(list.range[1], "]")];
  if (!isPure(list)) return [insert(list.range[1], "?.slice()")];
  // Beside an operator, such as `??` or a cast, the `&&` needs brackets.
  const standsAlone = list.parent?.type === "Property" || isCall(list.parent);
  const [open, close] = standsAlone ? ["", ""] : ["(", ")"];
  return [insert(list.range[0], `${key}${open}${text} && [...`), insert(list.range[1], `]${close}`)];
}

/** The edit that puts `name` in the place of a part, and of any brackets round it. */
function useName(draft: Draft, { node, index }: Part, name: string): Edit {
  const { sourceCode } = draft;
  const { parent } = node;
  if (parent?.type === "Property")
    return replace(parent, lastName(parent.key) === name ? name : `${draft.text(parent.key)}: ${name}`);
  const [before, after] = [sourceCode.getTokenBefore(node), sourceCode.getTokenAfter(node)];
  const isBracketed =
    index === undefined &&
    parent?.type === "MemberExpression" &&
    before?.value === "(" &&
    after?.value === ")";
  return isBracketed ? { range: [before.range[0], after.range[1]], text: name } : replace(node, name);
}

function declare(
  draft: Draft,
  call: LlmCall,
  parts: Part[],
  copied: Node[],
  { holder, indent }: Placement,
): { names: Map<Node, string>; statements: string[] } {
  const names = new Map(parts.map(({ node, wishes }) => [node, draft.localName(holder, ...wishes)]));
  const client = parts.find(({ node }) => contains(call.node.callee, node))?.node;
  const statements = parts.map(({ node, typing, index = 0 }) => {
    const edits = [
      ...draft.takeEditsIn(node),
      ...copied.filter((list) => contains(node, list)).flatMap((list) => copyOf(draft, call, list)),
      ...(typing === "tags" ? keepTags(node) : []),
    ];
    const text = reindent(draft, node, edits, indent);
    const bindsLoosely = typing === "satisfies" && /^(Conditional|Logical|Assignment)/.test(node.type);
    const value = bindsLoosely ? `(${text})` : text;
    const type = parameterType(call, index, client && { node: client, name: names.get(client)! });
    if (typing === "annotation") return `const ${names.get(node)}: ${type} = ${value}`;
    return `const ${names.get(node)} = ${value}${typing === "satisfies" ? ` satisfies ${type}` : ""}`;
  });
  return { names, statements };
}

/** Where nothing can go ahead of the statement, the arguments move into the callback as they are. */
function leaveInPlace(draft: Draft, moved: Node, isAwaited: boolean): Hoisted {
  if (
    ownCode(moved).some(mustRunOnce) ||
    (draft.isTypeScript && fragileReferences(draft, moved, isAwaited).length)
  )
    throw new Unsafe(
      "part of it would have to be evaluated ahead of the call, and that would change the order of things",
    );
  draft.check("its arguments come out the same when each attempt evaluates them again");
  return NOTHING_HOISTED;
}

export interface Move {
  /** The code that goes into the callback, and the code that the run replaces. */
  moved: Node;
  replaced: Node;
  isAwaited: boolean;
  /** The caller's own signal, where it is written in the call. */
  signal: Node | undefined;
}

/** Evaluates once, ahead of the statement, each part of a call that is not plainly constant. */
export function hoist(draft: Draft, call: LlmCall, { moved, replaced, isAwaited, signal }: Move): Hoisted {
  const { lists, other } = changesTo(draft.analysis.project, call.node, isAwaited);
  if (other) draft.check(`\`${draft.text(other)}\` is not changed while the call is pending`);
  const args = argumentParts(draft, call, signal, lists);
  const client = clientPart(draft, call, args);
  const parts = client ? [client, ...args] : args;
  if (!parts.length) return NOTHING_HOISTED;
  // After `client?.`, the arguments are evaluated only in some cases.
  const placement = moved.type === "ChainExpression" ? undefined : placementFor(draft, moved);
  if (!placement) return leaveInPlace(draft, moved, isAwaited);

  const { sourceCode } = draft;
  const comments = [
    ...sourceCode.getCommentsBefore(placement.holder),
    ...sourceCode.getCommentsInside(moved),
  ];
  if (comments.some(({ value }) => TYPE_DIRECTIVE.test(value)))
    draft.check("its `@ts-` comment is still on the line that needs it");
  const { names, statements } = declare(draft, call, parts, lists, placement);
  placement.add(statements, replaced);
  return {
    names,
    edits: parts.map((part) => useName(draft, part, names.get(part.node)!)),
    shift: placement.shift,
  };
}
