import { PROTECTING_PACKAGES } from "../../sdks/retry-libraries.js";
import {
  type CallLike,
  closest,
  followsAwait,
  isClass,
  isFunction,
  keyOf,
  lastName,
  type Node,
  receiverOf,
  returnsOf,
} from "../ast.js";
import { fileOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { orDeclaredType } from "./annotations.js";
import { valuesOfVariable } from "./bindings.js";
import { elementsOf, memberOf } from "./members.js";
import { moduleOf, wholeExport } from "./modules.js";
import { concatenate, textOfCall } from "./text.js";
import { constant, distinct, external, GLOBAL, isNullish, tooDeep, unknown, type Value } from "./value.js";

/** Library functions whose result is, for our purposes, their first argument. */
const PASS_THROUGH =
  /^(Object\.freeze|Promise\.resolve|Proxy|(React\.)?(useCallback|cache)|(_\.)?(memoize|once)|traceable|(wrap|observe|track|monitor)(OpenAI|Anthropic|Gemini|SDK|AISDK)\w*)$/;

/** Everything that the expression may evaluate to, whichever way the code branches. A promise is its value. */
export function resolve(project: Project, node: Node | null | undefined): Value[] {
  if (!node) return [];
  return project.once(resolve, node, [], tooDeep, () => distinct(evaluate(project, node)));
}

function evaluate(project: Project, node: Node): Value[] {
  switch (node.type) {
    case "Literal":
      return constant(node.value);
    case "TemplateLiteral":
      return concatenate(
        node.quasis.flatMap((quasi, index) => [
          constant(quasi.value.cooked),
          ...(quasi.tail ? [] : [resolve(project, node.expressions[index])]),
        ]),
      );
    case "BinaryExpression":
      return node.operator === "+"
        ? concatenate([resolve(project, node.left), resolve(project, node.right)])
        : unknown;
    case "Identifier": {
      const variable = variableOf(node);
      if (variable) return valuesOfVariable(project, variable);
      if (node.name === "undefined" || node.name === "Infinity") return constant(globalThis[node.name]);
      return [external(GLOBAL, /^(globalThis|window|self|global)$/.test(node.name) ? "" : node.name)];
    }
    case "MemberExpression": {
      const objects = resolve(project, node.object);
      const name = keyOf(node);
      return name === undefined || /^\d/.test(name)
        ? elementsOf(project, objects)
        : memberOf(project, objects, name);
    }
    case "CallExpression":
    case "NewExpression":
      return resultOf(project, node);
    case "ThisExpression":
      return thisOf(node);
    case "Super":
      return instancesOf(resolve(project, closest(node, isClass)?.superClass));
    case "ImportExpression":
      return imported(project, node.source);
    case "AwaitExpression":
      return resolve(project, node.argument);
    case "ChainExpression":
    case "TSNonNullExpression":
    case "TSSatisfiesExpression":
    case "TSInstantiationExpression":
      return resolve(project, node.expression);
    case "TSAsExpression":
    case "TSTypeAssertion":
      return orDeclaredType(project, resolve(project, node.expression), node.typeAnnotation);
    case "ConditionalExpression":
      return [...resolve(project, node.consequent), ...resolve(project, node.alternate)];
    case "LogicalExpression": {
      const left =
        node.operator === "&&" ? [] : resolve(project, node.left).filter((value) => !isNullish(value));
      return [...left, ...resolve(project, node.right)];
    }
    case "AssignmentExpression":
      return resolve(project, node.right);
    case "SequenceExpression":
      return resolve(project, node.expressions.at(-1));
    case "ObjectExpression":
      return [{ kind: "object", node }];
    case "ArrayExpression":
      return [{ kind: "array", node }];
    default:
      return isFunction(node)
        ? [{ kind: "function", node }]
        : isClass(node)
          ? [{ kind: "class", node }]
          : unknown;
  }
}

function imported(project: Project, source: Node | undefined): Value[] {
  return source?.type === "Literal" ? moduleOf(project, String(source.value), fileOf(source)) : unknown;
}

function thisOf(node: Node): Value[] {
  for (let up = node.parent; up; up = up.parent) {
    if (up.type === "MethodDefinition" || up.type === "PropertyDefinition") {
      return [{ kind: up.static ? "class" : "instance", node: up.parent.parent }];
    }
    if (!isFunction(up) || up.type === "ArrowFunctionExpression" || up.parent.type === "MethodDefinition")
      continue;
    const owner = up.parent.type === "Property" ? up.parent.parent : undefined;
    return owner?.type === "ObjectExpression" ? [{ kind: "object", node: owner }] : unknown;
  }
  return unknown;
}

/** What `new` makes of each class. */
export function instancesOf(classes: Value[], call?: CallLike): Value[] {
  return classes.flatMap((value): Value[] => {
    if (value.kind === "class") return [{ kind: "instance", node: value.node }];
    if (value.kind !== "external") return value.kind === "shape" ? [value] : [];
    return [external(value.module, `${value.path}()`, call ? [...value.calls, call] : value.calls)];
  });
}

/** What calling each of `callees` gives. */
export function returnedBy(project: Project, callees: Value[], call?: CallLike): Value[] {
  return callees.flatMap((callee) => {
    if (callee.kind !== "function") return instancesOf([callee], call);
    return project.once(returnedBy, callee.node, [], tooDeep, () => {
      const values = returnsOf(callee.node).flatMap((returned) => resolve(project, returned));
      return orDeclaredType(project, distinct(values), callee.node.returnType);
    });
  });
}

function resultOf(project: Project, call: CallLike): Value[] {
  const name = lastName(call.callee);
  const [first] = call.arguments;
  if (name === "require" && first?.type === "Literal") {
    const module = imported(project, first);
    const whole = module[0]?.kind === "module" ? wholeExport(project, module[0].file) : [];
    return [...module, ...whole];
  }
  if (name === "bind") return resolve(project, receiverOf(call));
  const text = textOfCall(project, call);
  if (text) return text;

  const callees = resolve(project, call.callee);
  const library = callees.find((callee) => callee.kind === "external");
  if (library && PASS_THROUGH.test(library.path)) return resolve(project, first);
  if (library && name === "defineFlow") return resolve(project, call.arguments.at(-1));
  if (library && name === "useMemo") return returnedBy(project, resolve(project, first));
  // What a policy or a retry library gives back is its work's, and protects nothing further.
  const givesResult = followsAwait(call) || /^(run|track|stream|execute)$/.test(name);
  const isProtected = library && givesResult && PROTECTING_PACKAGES.test(library.module);
  const results = isProtected
    ? returnedBy(
        project,
        resolve(project, first).filter(({ kind }) => kind === "function"),
      )
    : returnedBy(project, callees, call);
  return results.length ? results : unknown;
}
