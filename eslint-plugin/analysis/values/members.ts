import {
  addTo,
  isWritten,
  type Call,
  callOf,
  type ClassNode,
  dottedName,
  isCall,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  ownCode,
} from "../ast.js";
import { fileOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { orDeclaredType, valuesOfType } from "./annotations.js";
import { valuesOfPattern } from "./bindings.js";
import { exportOf } from "./modules.js";
import { instancesOf, resolve, returnedBy } from "./resolve.js";
import { distinct, external, MAX_VALUES, tooDeep, unknown, type Value } from "./value.js";

/** What `value.name` may be. An empty list means that the member is known to be absent. */
export function memberOf(project: Project, values: Value[], name: string): Value[] {
  return distinct(
    values.flatMap((value): Value[] => {
      if (value.kind === "constant") return typeof value.value === "string" ? unknown : [];
      if (value.kind === "external") {
        if (name === "default" && !value.path) return [value];
        return [external(value.module, value.path ? `${value.path}.${name}` : name, value.calls)];
      }
      return project.once(value.node, `${value.kind} ${name}`, [], tooDeep, () =>
        ownMember(project, value, name),
      );
    }),
  );
}

/** What `value[anything]` may be. */
export function elementsOf(project: Project, values: Value[]): Value[] {
  return values.flatMap((value) => {
    if (value.kind === "array")
      return value.node.elements.slice(0, MAX_VALUES).flatMap((item) => resolve(project, item));
    if (value.kind !== "object" || !value.node.properties.length) return unknown;
    return value.node.properties
      .slice(0, MAX_VALUES)
      .flatMap((part) => (part.type === "Property" ? resolve(project, part.value) : unknown));
  });
}

function ownMember(
  project: Project,
  value: Exclude<Value, { kind: "external" | "constant" }>,
  name: string,
): Value[] {
  switch (value.kind) {
    case "module":
      return exportOf(project, value.file, name);
    case "shape":
      return shapeMember(project, value.node, name);
    case "object":
      return [
        ...objectMember(project, value.node, name),
        ...assignedTo(project, value, name),
        ...copiedTo(project, value.node, name),
      ];
    case "class":
    case "instance":
      return classMember(project, value, name);
    default:
      return memberOf(project, unknown, name);
  }
}

/** The right sides of the file's `owner.name = ...` assignments. */
function assignedTo(project: Project, owner: Value & { node: Node }, name: string): Value[] {
  const file = fileOf(owner.node);
  const groups = new Map<Node, Node[]>();
  const byOwner = project.once(assignedTo, `${file.path} ${name}`, groups, groups, () => {
    for (const member of file.membersNamed(name).filter(isWritten)) {
      for (const value of resolve(project, member.object))
        if ("node" in value) addTo(groups, value.node, member);
    }
    return groups;
  });
  return (byOwner.get(owner.node) ?? []).flatMap((member) => valuesOfPattern(project, member));
}

/** What the file's `Object.assign(object, ...)` calls give the member. */
function copiedTo(project: Project, object: Node, name: string): Value[] {
  return fileOf(object)
    .membersNamed("assign")
    .flatMap((member) => (dottedName(member) === "Object.assign" && callOf(member)) || [])
    .filter(
      ({ arguments: [target] }) =>
        target !== object &&
        resolve(project, target).some((value) => "node" in value && value.node === object),
    )
    .flatMap((call) => call.arguments.slice(1))
    .flatMap((source) => memberOf(project, resolve(project, source), name));
}

function objectMember(project: Project, object: NodeOf<"ObjectExpression">, name: string): Value[] {
  const found: Value[] = [];
  for (const part of object.properties.toReversed()) {
    if (part.type === "SpreadElement")
      found.push(...memberOf(project, resolve(project, part.argument), name));
    else if (keyOf(part) === name) {
      const values = resolve(project, part.value);
      found.push(...(part.kind === "get" ? returnedBy(project, values) : values));
      return found.length ? found : unknown;
    }
  }
  return found;
}

function shapeMember(
  project: Project,
  shape: NodeOf<"TSInterfaceDeclaration" | "TSTypeLiteral">,
  name: string,
): Value[] {
  const member = (shape.type === "TSTypeLiteral" ? shape.members : shape.body.body).find(
    (part) => keyOf(part) === name,
  );
  if (member)
    return orDeclaredType(
      project,
      unknown,
      member.type === "TSPropertySignature" ? member.typeAnnotation : undefined,
    );
  if (shape.type === "TSTypeLiteral") return [];
  return memberOf(
    project,
    shape.extends.flatMap((base) => valuesOfType(project, base)),
    name,
  );
}

function constructorOf(node: ClassNode): NodeOf<"MethodDefinition"> | undefined {
  return node.body.body.findLast(
    (part): part is NodeOf<"MethodDefinition"> =>
      part.type === "MethodDefinition" && part.kind === "constructor",
  );
}

function classMember(project: Project, owner: Value & { node: ClassNode }, name: string): Value[] {
  const isStatic = owner.kind === "class";
  const constructor = constructorOf(owner.node)?.value;
  const found = assignedTo(project, owner, name);
  let annotation: Node | undefined;
  for (const part of owner.node.body.body) {
    if (!("key" in part) || part.static !== isStatic || keyOf(part) !== name) continue;
    if (part.type === "MethodDefinition") {
      const values = part.value.body && part.kind !== "set" ? resolve(project, part.value) : [];
      found.push(...(part.kind === "get" ? returnedBy(project, values) : values));
    } else if ("typeAnnotation" in part) {
      found.push(...resolve(project, part.value));
      annotation = part.typeAnnotation;
    }
  }
  for (const param of constructor?.params ?? []) {
    if (param.type !== "TSParameterProperty") continue;
    const id = param.parameter.type === "AssignmentPattern" ? param.parameter.left : param.parameter;
    if (lastName(id) === name) found.push(...valuesOfPattern(project, id));
  }
  if (!found.length && owner.node.superClass) {
    const bases = resolve(project, owner.node.superClass);
    const superCall =
      constructor?.body &&
      ownCode(constructor.body).find((node): node is Call => isCall(node) && node.callee.type === "Super");
    found.push(...memberOf(project, isStatic ? bases : instancesOf(bases, superCall ?? undefined), name));
  }
  return orDeclaredType(project, found.length ? found : memberOf(project, unknown, name), annotation);
}
