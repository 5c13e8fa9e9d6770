import { aiSdk } from "../../sdks/ai-sdk.js";
import {
  type Call,
  contains,
  descendants,
  type FunctionNode,
  isFunction,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  propertyOf,
  unwrap,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isDeclaredIn, isReference } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { mergeInto, objectText, type Settings } from "../call-options.js";
import { idGivenToProvider, requestOf } from "../calls/run-options.js";
import type { Draft } from "../draft.js";
import { insert, replace, Unsafe } from "../edit.js";
import { indentOf } from "../style.js";

/** A call of `llm.run`, `llm.track` or `llm.stream` that a refactoring adds to. */
export interface RunSite {
  run: Call;
  callback: FunctionNode;
  options: Node | undefined;
  /** The one call to a model in the callback, and its request if that is written out. */
  call: LlmCall | undefined;
  request: NodeOf<"ObjectExpression"> | undefined;
}

export function runSiteOf({ llmCalls }: Analysis, run: Call): RunSite | undefined {
  const [callback, options] = run.arguments;
  if (!isFunction(callback)) return undefined;
  const [call, other] = llmCalls.filter(({ node }) => contains(callback, node));
  const sent = call && !other ? requestOf(call) : undefined;
  const request = sent && unwrap(sent);
  return {
    run,
    callback,
    options,
    call: other ? undefined : call,
    request: request?.type === "ObjectExpression" ? request : undefined,
  };
}

/** The request's model id: `"gpt-4o"` in `model: "gpt-4o"`, and in the AI SDK's `model: openai("gpt-4o")`. */
export function modelIdOf({ request, call }: RunSite): Node | undefined {
  const model = (propertyOf(request, "model") ?? propertyOf(request, "modelId"))?.value;
  return call?.sdk === aiSdk ? idGivenToProvider(model) : model;
}

export function promptOf({ request }: RunSite): NodeOf<"Property"> | undefined {
  return ["messages", "prompt", "input", "contents"].map((name) => propertyOf(request, name)).find(Boolean);
}

/** Throws unless `node`, which is in the callback, means the same among the run's options. */
function checkMovable({ callback }: RunSite, node: Node): void {
  const isInner = (part: Node): boolean => isDeclaredIn(callback, part) && !isDeclaredIn(node, part);
  if (descendants(node).some((part) => isInner(part) || /Await|Yield/.test(part.type)))
    throw new Unsafe("it is worked out inside the callback");
}

/** Makes the callback read `node` from the field `name` of its context. */
export function takeFromContext(draft: Draft, site: RunSite, name: string, node: Node): void {
  const { callback } = site;
  const [context] = callback.params;
  checkMovable(site, node);
  const isTaken = descendants(callback).some(
    (part) => isReference(part) && part.name === name && !contains(node.parent!, part),
  );
  const local = isTaken ? draft.freshName(`attempt${name[0]!.toUpperCase()}${name.slice(1)}`) : name;
  const part = local === name ? name : `${name}: ${local}`;
  let text = local;
  if (!context)
    draft.edits.push(
      insert(
        draft.sourceCode.getFirstToken(callback, ({ value }) => value === "(")!.range[1],
        draft.braces([part]),
      ),
    );
  else if ("typeAnnotation" in context && context.typeAnnotation)
    throw new Unsafe("the callback's parameter has a type of its own");
  else if (context.type === "Identifier") text = `${context.name}.${name}`;
  else if (
    context.type === "ObjectPattern" &&
    context.properties.at(-1)?.type === "Property" &&
    !context.properties.some((field) => keyOf(field) === name)
  )
    draft.edits.push(...draft.append(context.properties.at(-1)!, [part]));
  else throw new Unsafe("the callback reads it already");
  const property = node.parent?.type === "Property" ? node.parent : undefined;
  const key = property && lastName(property.key);
  draft.edits.push(
    property ? replace(property, key === text ? text : `${key}: ${text}`) : replace(node, text),
  );
}

/** Adds options to the run, each on a line of its own. `settings` takes the break that starts such a line. */
export function addRunOptions(
  draft: Draft,
  { run, callback, options }: RunSite,
  settings: (line: string) => Settings,
): void {
  const { sourceCode, style } = draft;
  const written = options?.type === "ObjectExpression" ? options : undefined;
  const outer = style.newline + indentOf(sourceCode, options ?? callback);
  const line = outer + style.indent;
  const added = settings(line);
  if (added.some(([name]) => propertyOf(options, name))) throw new Unsafe("the run has that option already");
  if (
    options &&
    (!written ||
      written.loc.start.line !== written.loc.end.line ||
      sourceCode.getCommentsInside(written).length)
  )
    return void draft.edits.push(...mergeInto(draft, options, added));

  const properties = [
    ...(written?.properties ?? []).map((part) => draft.text(part)),
    ...added.map((setting) => objectText(draft, [setting]).slice(1, -1).trim()),
  ];
  const text = `{${properties.map((property) => line + property).join(",")}${style.trailingComma}${outer}}`;
  draft.edits.push(...(written ? [replace(written, text)] : draft.append(run.arguments[0]!, [text])));
}
