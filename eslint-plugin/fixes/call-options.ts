import { type CallLike, type Node, propertyOf, unwrap } from "../analysis/ast.js";
import { optionOf } from "../analysis/values/options.js";
import type { Draft } from "./draft.js";
import { type Edit, insert, replace, Unsafe } from "./edit.js";
import { indentOf, isMultiline, LINE_WIDTH } from "./style.js";

/** Options to set, by dotted path. */
export type Settings = readonly (readonly [path: string, code: string])[];

function groupByKey(settings: Settings): Map<string, Settings> {
  const groups = new Map<string, Settings>();
  for (const [path, code] of settings) {
    const [key, ...rest] = path.split(".");
    groups.set(key!, [...(groups.get(key!) ?? []), [rest.join("."), code]]);
  }
  return groups;
}

function propertyText(draft: Draft, key: string, inner: Settings, spreadFrom?: string): string {
  const [path, code] = inner[0]!;
  if (!path) return key === code ? key : `${key}: ${code}`;
  return `${key}: ${objectText(draft, inner, spreadFrom && `${spreadFrom}.${key}`)}`;
}

export function propertiesText(draft: Draft, settings: Settings, spreadFrom?: string): string[] {
  return [...groupByKey(settings)].map(([key, inner]) => propertyText(draft, key, inner, spreadFrom));
}

export function objectText(draft: Draft, settings: Settings, spreadFrom?: string): string {
  const properties = propertiesText(draft, settings, spreadFrom);
  return draft.braces(spreadFrom ? [`...${spreadFrom}`, ...properties] : properties);
}

/** TypeScript lets a field be read only if the object's type has it. */
function mayHave({ analysis: { project } }: Draft, object: Node, key: string): boolean {
  return propertyOf(object, key) !== undefined || optionOf(project, object, key).length > 0;
}

/** Edits that spread `node` into a new object with `settings`. `name` is what it has been replaced by. */
function spreadInto(draft: Draft, node: Node, settings: Settings, name: string | undefined): Edit[] {
  const object = unwrap(node);
  const isNested = settings.some(([path]) => path.includes("."));
  if (isNested && !name && object.type !== "Identifier")
    throw new Unsafe("its options are computed, and would have to be read twice");
  const added = [...groupByKey(settings)].map(([key, inner]) =>
    propertyText(draft, key, inner, mayHave(draft, object, key) ? (name ?? draft.text(object)) : undefined),
  );
  const key = node.parent?.type === "Property" && node.parent.shorthand ? `${draft.text(node)}: ` : "";
  const [open, close] = !name && /Conditional|Logical/.test(node.type) ? "()" : ["", ""];
  return [
    insert(node.range[0], `${key}{${draft.style.pad}...${open}`),
    insert(node.range[1], `${close}, ${added.join(", ")}${draft.style.pad}}`),
  ];
}

/** Edits that make the options object `node` have `settings`. `name` is its own if it has been hoisted. */
export function mergeInto(draft: Draft, node: Node, settings: Settings, name?: string): Edit[] {
  const object = unwrap(node);
  if (object.type === "Identifier" && object.name === "undefined")
    return [replace(node, objectText(draft, settings))];
  if (object.type === "SequenceExpression" && !name)
    throw new Unsafe("its options are the end of a comma expression");
  if (object.type !== "ObjectExpression" || name) return spreadInto(draft, node, settings, name);
  const edits: Edit[] = [];
  const added: string[] = [];
  for (const [key, inner] of groupByKey(settings)) {
    const property = propertyOf(object, key);
    const isLeaf = !inner[0]![0];
    if (property && isLeaf)
      edits.push(
        property.shorthand
          ? replace(property, propertyText(draft, key, inner))
          : replace(property.value, inner[0]![1]),
      );
    else if (property) edits.push(...mergeInto(draft, property.value, inner));
    else if (!isLeaf && object.properties.some(({ type }) => type === "SpreadElement"))
      throw new Unsafe(`its \`${key}\` may come from a spread`);
    else added.push(propertyText(draft, key, inner));
  }
  return [...edits, ...draft.addProperties(object, added)];
}

/** Edits that give argument number `index` of a call these settings, adding the argument if it is the next. */
export function setOptions(
  draft: Draft,
  call: CallLike,
  index: number,
  settings: Settings,
  names?: ReadonlyMap<Node, string>,
): Edit[] {
  const { arguments: args } = call;
  if (!settings.length) return [];
  if (args.some(({ type }) => type === "SpreadElement") || args.length < index)
    throw new Unsafe("its arguments are not written out");
  if (args[index]) return mergeInto(draft, args[index], settings, names?.get(args[index]));
  const text = objectText(draft, settings);
  const close = draft.sourceCode.getLastToken(call)!;
  if (!args.length)
    return [close.value === ")" ? insert(close.range[0], text) : insert(call.range[1], `(${text})`)];
  const before = draft.sourceCode.getTokenBefore(close)!;
  const last = args.at(-1)!;
  if (before.loc.end.line === close.loc.start.line)
    return [insert(before.range[1], `${before.value === "," ? "" : ","} ${text}`)];
  const indent = /^[ \t]*/.exec(draft.sourceCode.lines[last.loc.start.line - 1]!)![0];
  const tail = draft.sourceCode.getTokenBefore(close, { includeComments: true })!;
  const line = `${draft.style.newline}${indent}${text}`;
  return before.value === ","
    ? [insert(tail.range[1], `${line},`)]
    : [insert(before.range[1], ","), insert(tail.range[1], line)];
}

/** As `setOptions`, but plain options that would no longer fit on their line get a line each. */
export function setOptionsInLines(draft: Draft, call: CallLike, index: number, settings: Settings): Edit[] {
  const { sourceCode, style } = draft;
  const edits = setOptions(draft, call, index, settings);
  const [options, close] = [call.arguments[index], sourceCode.getLastToken(call)!];
  const own = options?.type === "ObjectExpression" ? options.properties : options ? undefined : [];
  const isNew = settings.every(([path]) => !propertyOf(options, path.split(".")[0]!));
  const width =
    sourceCode.lines[call.loc.end.line - 1]!.length + edits.map(({ text }) => text).join("").length;
  if (!own || !isNew || width <= LINE_WIDTH || isMultiline(call) || index || close.value !== ")")
    return edits;
  if (sourceCode.getCommentsInside(call).length) return edits;
  const line = style.newline + indentOf(sourceCode, call);
  const lines = [...own.map((part) => draft.text(part)), ...propertiesText(draft, settings)];
  const text = `{${lines.map((part) => line + style.indent + part).join(",")}${style.trailingComma}${line}}`;
  return [options ? replace(options, text) : insert(close.range[0], text)];
}
