import {
  type Call,
  contains,
  descendants,
  type FunctionNode,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  propertyOf,
  unwrap,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { declaratorOf, isDeclaredIn, isReference, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { mergeInto, objectText, type Settings } from "../call-options.js";
import { idGivenToProvider, requestOf } from "../calls/request.js";
import type { Draft } from "../draft.js";
import { applyEdits, type Edit, insert, replace, Unsafe } from "../edit.js";
import { indentOf } from "../style.js";

/** A call of `llm.run`, `llm.track` or `llm.stream` that a refactoring adds to. */
export interface RunSite {
  run: Call;
  callback: FunctionNode;
  options: Node | undefined;
  /** The one call to a model in the callback, and its request as the callback has it. */
  call: LlmCall | undefined;
  sent: Node | undefined;
  /** The request's own constant, if it is made ahead of the run. */
  named: { name: string; object: NodeOf<"ObjectExpression">; isWidened: boolean } | undefined;
}

/** The constant in `create(request)` or `create({ ...request, signal })`. */
function namedRequest(callback: Node, sent: Node | undefined): RunSite["named"] {
  const first = sent?.type === "ObjectExpression" ? sent.properties[0] : undefined;
  const id = first?.type === "SpreadElement" ? first.argument : sent;
  const declarator = id && declaratorOf(variableOf(id));
  if (declarator?.parent.kind !== "const" || contains(callback, declarator)) return undefined;
  const object = declarator.init && unwrap(declarator.init);
  return object?.type === "ObjectExpression"
    ? { name: lastName(id!), object, isWidened: declarator.id.typeAnnotation !== undefined }
    : undefined;
}

export function runSiteOf({ llmCalls }: Pick<Analysis, "llmCalls">, run: Call): RunSite | undefined {
  const [callback, options] = run.arguments;
  if (!isFunction(callback)) return undefined;
  const [first, other] = llmCalls.filter(({ node }) => contains(callback, node));
  const call = other ? undefined : first;
  const sent = call && requestOf(call);
  return { run, callback, options, call, sent, named: namedRequest(callback, sent) };
}

function isOverridable(field: NodeOf<"Property">): boolean {
  const parts: Node[] = (field.parent as NodeOf<"ObjectExpression">).properties;
  return parts.slice(parts.indexOf(field)).some(({ type }) => type === "SpreadElement");
}

/** The first of these fields that the request has written out, unless a later spread may replace it. */
function fieldOf({ sent, named }: RunSite, ...keys: string[]): NodeOf<"Property"> | undefined {
  const field = keys.map((key) => propertyOf(sent, key) ?? propertyOf(named?.object, key)).find(Boolean);
  return field && !isOverridable(field) ? field : undefined;
}

/** The code that reads a field from the named request. Absent if the field is written in the callback. */
export function readFromRequest({ callback, named }: RunSite, field: Node): string | undefined {
  return contains(callback, field) ? undefined : `${named!.name}.${keyOf(field)}`;
}

/** The edits that make the callback send other values for some fields. */
export function setFields(
  draft: Draft,
  site: RunSite,
  values: [field: NodeOf<"Property">, code: string][],
): Edit[] {
  const settings = values.map(([field, code]) => [keyOf(field)!, code] as const);
  const edits = mergeInto(draft, site.sent!, settings);
  return edits.map((edit) => {
    const field = values.find(([{ value }]) => edit.range === value.range)?.[0];
    return field && edit.text === keyOf(field) ? replace(field, edit.text) : edit;
  });
}

/** The AI SDK's model inside any middleware. */
export function innerModel(model: Node): Node {
  if (!isCall(model) || !/^wrap(\w+Model)?$/.test(lastName(model.callee))) return model;
  const [given] = model.arguments;
  return given ? innerModel(propertyOf(given, "model")?.value ?? given) : model;
}

/** The request's model: its field, its id, and how the field is written for another id. */
export function modelOf(
  draft: Draft,
  site: RunSite,
): { field: NodeOf<"Property">; id: Node; withId(id: string): string } | undefined {
  const field = fieldOf(site, "model", "modelId");
  if (!field) return undefined;
  const { value } = field;
  if (!site.call?.sdk.takesModelObject) return { field, id: value, withId: (id) => id };
  const id = idGivenToProvider(innerModel(value));
  return (
    id && {
      field,
      id,
      withId: (other) => applyEdits(draft.sourceCode.text, [replace(id, other)], value.range),
    }
  );
}

export function promptOf(site: RunSite): NodeOf<"Property"> | undefined {
  return fieldOf(site, "messages", "prompt", "input", "contents");
}

/** Throws unless `node`, which is in the callback, means the same among the run's options. */
function checkMovable({ callback }: RunSite, node: Node): void {
  const isInner = (part: Node): boolean => isDeclaredIn(callback, part) && !isDeclaredIn(node, part);
  if (descendants(node).some((part) => isInner(part) || /Await|Yield/.test(part.type)))
    throw new Unsafe("it is worked out inside the callback");
}

/** Gives the callback the field `name` of its context, to use in place of `node`, and says how to read it. */
export function takeFromContext(draft: Draft, site: RunSite, name: string, node: Node): string {
  const { callback } = site;
  const [context] = callback.params;
  checkMovable(site, node);
  if (site.run.typeArguments) throw new Unsafe("its type arguments leave no room for it");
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
  return text;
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
