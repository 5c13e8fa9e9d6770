import { type FunctionNode, isFunction, keyOf, type Node } from "../ast.js";
import { fileOf, isSetByComponent, type Variable, writesOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { orDeclaredType, valuesOfType } from "./annotations.js";
import { elementsOf, memberOf } from "./members.js";
import { moduleOf, nameOf } from "./modules.js";
import { resolve } from "./resolve.js";
import { callsOf } from "./uses.js";
import { distinct, external, PARAMETER, tooDeep, unknown, type Value } from "./value.js";

/** Everything that a variable is ever given: by its import, its declaration, its callers or an assignment. */
export function valuesOfVariable(project: Project, variable: Variable): Value[] {
  return project.once(valuesOfVariable, variable, [], tooDeep, () => {
    const declared = variable.defs.flatMap((definition) => valuesOfDefinition(project, definition));
    const assigned = writesOf(variable).flatMap((reference) =>
      valuesOfPattern(project, reference.identifier),
    );
    const values = orDeclaredType(
      project,
      [...declared, ...assigned, ...(isSetByComponent(variable) ? unknown : [])],
      variable.identifiers[0]?.typeAnnotation,
    );
    return values.length ? distinct(values) : unknown;
  });
}

function valuesOfDefinition(project: Project, { type, node, name }: Variable["defs"][number]): Value[] {
  switch (node.type) {
    case "ImportSpecifier":
    case "ImportDefaultSpecifier":
    case "ImportNamespaceSpecifier": {
      if (node.parent.type !== "ImportDeclaration") return unknown;
      const module = moduleOf(project, node.parent.source.value, fileOf(node));
      if (node.type === "ImportNamespaceSpecifier") return module;
      if (node.type === "ImportDefaultSpecifier") return memberOf(project, module, "default");
      return memberOf(project, module, nameOf(node.imported));
    }
    case "TSImportEqualsDeclaration":
      if (node.moduleReference.type !== "TSExternalModuleReference") return unknown;
      return moduleOf(project, node.moduleReference.expression.value, fileOf(node));
    case "TSInterfaceDeclaration":
      return [{ kind: "shape", node }];
    case "TSTypeAliasDeclaration":
      return valuesOfType(project, node.typeAnnotation);
    case "TSDeclareFunction":
      return [];
    default:
      return type === "Variable" || type === "Parameter"
        ? valuesOfPattern(project, name as Node)
        : resolve(project, node);
  }
}

/** What flows into a name or a destructuring pattern that stands on the left of something. */
export function valuesOfPattern(project: Project, pattern: Node): Value[] {
  return project.once(valuesOfPattern, pattern, [], tooDeep, () => {
    const values = flowInto(project, pattern);
    return "typeAnnotation" in pattern ? orDeclaredType(project, values, pattern.typeAnnotation) : values;
  });
}

function flowInto(project: Project, pattern: Node): Value[] {
  const parent = pattern.parent!;
  switch (parent.type) {
    case "VariableDeclarator": {
      const loop = parent.parent.parent;
      if (loop.type === "ForOfStatement" && loop.left === parent.parent)
        return elementsOf(project, resolve(project, loop.right));
      return resolve(project, parent.init);
    }
    case "AssignmentExpression":
      return /^(\|\||\?\?|&&)?=$/.test(parent.operator)
        ? resolve(project, parent.right)
        : parent.operator === "+="
          ? resolve(project, { ...parent, type: "BinaryExpression", operator: "+" } as Node)
          : unknown;
    case "AssignmentPattern":
      return [...valuesOfPattern(project, parent), ...resolve(project, parent.right)];
    case "Property": {
      const name = keyOf(parent);
      return name === undefined ? unknown : memberOf(project, valuesOfPattern(project, parent.parent), name);
    }
    case "RestElement":
      return parent.parent.type === "ObjectPattern"
        ? valuesOfPattern(project, parent.parent)
        : [external(PARAMETER)];
    case "TSParameterProperty":
      return valuesOfPattern(project, parent);
    default:
      return isFunction(parent) ? valuesOfParameter(project, parent, pattern) : unknown;
  }
}

/** The arguments that the file's own calls pass for a parameter. */
export function argumentsFor(project: Project, fn: FunctionNode, parameter: Node): Node[] {
  const index = fn.params
    .filter((param) => !(param.type === "Identifier" && param.name === "this"))
    .indexOf(parameter as never);
  return callsOf(project, fn).flatMap((call) => call.arguments[index] ?? []);
}

function valuesOfParameter(project: Project, fn: FunctionNode, parameter: Node): Value[] {
  if (!callsOf(project, fn).length) return [external(PARAMETER)];
  return distinct(argumentsFor(project, fn, parameter).flatMap((argument) => resolve(project, argument)));
}
