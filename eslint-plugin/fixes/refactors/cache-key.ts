import {
  contains,
  descendants,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  propertyOf,
  wrapped,
} from "../../analysis/ast.js";
import { isReference, variableOf } from "../../analysis/files/source-file.js";
import { resolve } from "../../analysis/values/resolve.js";
import { isConditional } from "../calls/effects.js";
import { isProviderModel } from "../calls/middleware.js";
import { idGivenToProvider } from "../calls/request.js";
import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { innerModel, type RunSite } from "./run-site.js";

// A cache key has to hold all that the answer depends on, as plain data. With a function, a model object or an
// `undefined` in it, nothing is ever cached.

const ALWAYS_THERE = /^(model|messages|prompt|input|contents|content|text)$/;

/** Whether a field of the request holds code, such as a schema or a tool, or else a signal. */
function holdsNoData(node: Node, { call }: RunSite): boolean {
  if (node.type !== "Property") return false;
  const key = keyOf(node) ?? "";
  if (call?.sdk.codeFields?.test(key)) return true;
  return /signal$/i.test(key) || (/format$/.test(key) && isCall(node.value));
}

/** A schema cannot go into a key, so it has to be the same for every run. */
function isVaryingSchema(node: Node, site: RunSite): boolean {
  const varies = (part: Node): boolean =>
    isReference(part) &&
    variableOf(part)?.defs.some(({ type, name }) => type === "Parameter" && !contains(node, name)) === true;
  return (
    holdsNoData(node, site) &&
    /schema|output|format/.test(keyOf(node) ?? "") &&
    descendants(node).some(varies)
  );
}

/** The longest path from `root` that can be read ahead of the call, or what it is a method of. */
function dataPathAt(root: Node, code: Node, site: RunSite): Node | undefined {
  const grows = ({ parent }: Node): boolean =>
    parent?.type === "MemberExpression" && !parent.computed && !parent.optional;
  let path = root;
  // Where it is read only in some cases, its owner may be absent in the others.
  while (grows(path) && (path.type === "ThisExpression" || !isConditional(root, code))) path = path.parent!;
  const { parent } = wrapped(path);
  if (!((isCall(parent) || parent?.type === "NewExpression") && parent.callee === path)) return path;
  if (path.type !== "MemberExpression" || parent === site.call?.node) return undefined;
  if (path.object.type === "ThisExpression")
    throw new Unsafe("its request is made by a method, from what cannot be seen");
  return path.object;
}

/** The key's part for an AI SDK model: its id. `path` reads the field from a named request. */
function modelKey(draft: Draft, site: RunSite, field: NodeOf<"Property">, path?: string): string[] {
  const model = innerModel(field.value);
  const read = path ?? draft.text(model);
  const id = idGivenToProvider(model) ?? (isCall(model) ? model.arguments[0] : undefined);
  if (id?.type === "Literal") return [];
  const values = resolve(draft.analysis.project, path ? field.value : model);
  if (values.every(({ kind }) => kind === "constant")) return [read];
  if (contains(site.callback, field) && isCall(model)) return id ? dataReadBy(draft, id, site) : [];
  return [values.every(isProviderModel) ? `${read}.modelId` : `Object(${read}).modelId ?? String(${read})`];
}

/** The variables and fields from outside the callback that `code` reads. */
function dataReadBy(draft: Draft, code: Node, site: RunSite): string[] {
  const isData = (node: Node): boolean =>
    node.type === "ThisExpression" ||
    (isReference(node) &&
      !node.parent.type.startsWith("TST") &&
      variableOf(node)?.defs.some(
        ({ name, node: declaration }) =>
          !contains(site.callback, name) && !(isFunction(declaration) && declaration.id === name),
      ) === true);
  return descendants(code, (node) => !holdsNoData(node, site)).flatMap((node) => {
    if (node.type === "Property" && keyOf(node) === "model" && holdsNoData(node, site))
      return modelKey(draft, site, node);
    const path = isData(node) ? dataPathAt(node, code, site) : undefined;
    if (!path) return [];
    const isOptional =
      isConditional(path, code) ||
      isTested(path) ||
      (path.parent?.type === "Property" && !ALWAYS_THERE.test(keyOf(path.parent) ?? ""));
    return isOptional && lastName(path) !== site.named?.name
      ? `${draft.text(path)} ?? ${draft.quoted("")}`
      : draft.text(path);
  });
}

function isTested({ parent }: Node): boolean {
  return /^(Conditional|Logical)Expression$/.test(parent?.type ?? "");
}

/** The parts of a named request that are data: all of it where that is so, and else field by field. */
function dataIn(draft: Draft, site: RunSite, name: string, object: NodeOf<"ObjectExpression">): string[] {
  if (!descendants(object).some((node) => holdsNoData(node, site))) return [name];
  return object.properties.flatMap((part) => {
    const key = keyOf(part);
    if (part.type !== "Property" || key === undefined) return dataReadBy(draft, part, site);
    const path = `${name}${name.includes(".") ? "?." : "."}${key}`;
    if (holdsNoData(part, site)) return key === "model" ? modelKey(draft, site, part, path) : [];
    return part.value.type === "ObjectExpression" ? dataIn(draft, site, path, part.value) : path;
  });
}

/** What the answer depends on: the data that the call's arguments read, with whatever `input` the run has. */
export function cacheKeyOf(draft: Draft, site: RunSite): string[] {
  const { options, callback, call, named } = site;
  const input = propertyOf(options, "input")?.value;
  const code = [
    ...(input ? [input] : []),
    ...(callback.body.type === "BlockStatement" || !call ? [callback.body] : call.node.arguments),
  ];
  const nodes = (named ? [...code, named.object] : code).flatMap((part) => descendants(part));
  if (nodes.some((node) => isVaryingSchema(node, site))) throw new Unsafe("its schema is its caller's");
  const paths = [...new Set(code.flatMap((part) => dataReadBy(draft, part, site)))];
  if (!named) return paths;
  // The request is sent as JSON, which leaves out the fields that are `undefined`.
  const parts = dataIn(draft, site, named.name, named.object);
  const others = paths.filter((path) => path.split(/\W/)[0] !== named.name);
  return [`JSON.stringify(${parts[0] === named.name ? named.name : `[${parts.join(", ")}]`})`, ...others];
}
