import {
  childrenOf,
  dottedName,
  isFunction,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  unwrap,
} from "../ast.js";
import { variableOf } from "../files/source-file.js";
import { resolve } from "../values/resolve.js";
import type { Value } from "../values/value.js";
import { evaluateCall, evaluateNew } from "./calls.js";
import { type Fact, known, listOf, NOTHING, OTHER, recordOf, taintOfAll, unknownFrom } from "./facts.js";
import { fieldOf, isInstance, negate, operate } from "./failure-model.js";
import type { Machine } from "./machine.js";

function slotOf(node: Node): unknown {
  return variableOf(node) ?? dottedName(node);
}

/** Assigns `fact` to a name, a member or a destructuring pattern. */
export function bind(machine: Machine, target: Node, fact: Fact): Fact {
  machine.step(() => bindPattern(machine, unwrap(target), fact));
  return fact;
}

function bindPattern(machine: Machine, pattern: Node, fact: Fact): void {
  if (pattern.type === "AssignmentPattern") {
    bind(
      machine,
      pattern.left,
      fact.is === "known" && fact.value === undefined ? evaluate(machine, pattern.right) : fact,
    );
  } else if (pattern.type === "ObjectPattern") {
    for (const part of pattern.properties) {
      bind(
        machine,
        part.type === "Property" ? part.value : part.argument,
        readField(machine, fact, keyOf(part) ?? ""),
      );
    }
  } else if (pattern.type === "ArrayPattern" || pattern.type === "RestElement") {
    for (const part of childrenOf(pattern)) bind(machine, part, unknownFrom(machine.taint(fact)));
  } else if (pattern.type === "Identifier" || pattern.type === "MemberExpression") {
    machine.state?.variables.set(slotOf(pattern), fact);
  }
}

function readField(machine: Machine, owner: Fact, name: string): Fact {
  if (owner.is === "result" && /^(ok|status|statusCode)$/.test(name)) machine.readsStatus = true;
  if (owner.is === "result" && /^(success|error)$/.test(name)) machine.readsOutcome = true;
  return fieldOf(owner, name, machine.scenario);
}

/** A value that was settled before the retry began: a constant, a list of statuses or a function. */
function settled(machine: Machine, node: Node, values: Value[]): Fact {
  const [value] = values;
  if (!value || values.length > 1) return unknownFrom(OTHER);
  if (value.kind === "function") return { is: "closure", node: value.node };
  if (value.kind === "array" && value.node.elements.length) return evaluate(machine, value.node);
  if (value.kind === "external" && value.path === "Set()")
    return evaluate(machine, value.calls[0]?.arguments[0] ?? value.calls[0]);
  if (value.kind !== "constant") return unknownFrom(OTHER);
  // A field or a parameter may be set by code that we do not see.
  const isFixed = node.type === "Identifier" && variableOf(node)?.defs[0]?.type !== "Parameter";
  return isFixed || machine.counting || value.value instanceof RegExp
    ? known(value.value)
    : unknownFrom(OTHER);
}

export function evaluate(machine: Machine, node: Node | null | undefined): Fact {
  return node && machine.state
    ? machine.step(() => evaluateExpression(machine, unwrap(node)))
    : machine.skip();
}

function evaluateExpression(machine: Machine, node: Node): Fact {
  const { scenario, project } = machine;
  switch (node.type) {
    case "Literal":
      // A regex that this version of Node cannot build has `null` for its value.
      return "regex" in node && !node.value ? unknownFrom(OTHER) : known(node.value);
    case "Identifier":
      return machine.state!.variables.get(slotOf(node)) ?? settled(machine, node, resolve(project, node));
    case "MemberExpression": {
      const stored = machine.state!.variables.get(slotOf(node));
      if (stored) return stored;
      const owner = evaluate(machine, node.object);
      if (node.optional && owner.is === "known" && (owner.value ?? null) === null) return NOTHING;
      const name = keyOf(node);
      if (name === undefined)
        return unknownFrom(taintOfAll([owner, evaluate(machine, node.property)], scenario));
      const isOutside = owner.is === "unknown" && owner.from === OTHER;
      return isOutside ? settled(machine, node, resolve(project, node)) : readField(machine, owner, name);
    }
    case "TemplateLiteral": {
      const parts = node.expressions.map((part) => evaluate(machine, part));
      if (parts.length === 1 && parts[0]!.is === "wording") return parts[0]!;
      const join = (text: Fact, quasi: NodeOf<"TemplateElement">, index: number): Fact =>
        operate(
          "+",
          operate("+", text, known(quasi.value.cooked), scenario),
          parts[index] ?? known(""),
          scenario,
        );
      return node.quasis.reduce(join, known(""));
    }
    case "AwaitExpression":
      return evaluate(machine, node.argument);
    case "UnaryExpression":
      return evaluateUnary(machine, node);
    case "BinaryExpression": {
      const left = evaluate(machine, node.left);
      if (node.operator === "instanceof")
        return isOfOtherMake(machine, left, node.right)
          ? known(false)
          : isInstance(left, lastName(node.right), scenario);
      const right = evaluate(machine, node.right);
      const asksForStatus =
        node.operator === "in" &&
        left.is === "known" &&
        right.is === "error" &&
        !right.own &&
        /^(status|message)$/.test(String(left.value));
      return asksForStatus ? known(true) : operate(node.operator, left, right, scenario);
    }
    case "LogicalExpression":
      return evaluateLogical(machine, node);
    case "ConditionalExpression":
      return machine.fork(
        evaluate(machine, node.test),
        () => evaluate(machine, node.consequent),
        () => evaluate(machine, node.alternate),
      );
    case "AssignmentExpression": {
      const right = evaluate(machine, node.right);
      return bind(
        machine,
        node.left,
        node.operator === "="
          ? right
          : operate(node.operator.slice(0, -1), evaluate(machine, node.left), right, scenario),
      );
    }
    case "UpdateExpression": {
      const before = evaluate(machine, node.argument);
      const after = bind(machine, node.argument, operate(node.operator[0]!, before, known(1), scenario));
      return node.prefix ? after : before;
    }
    case "ArrayExpression":
      return listOf(
        node.elements.map((item) => evaluate(machine, item)),
        scenario,
      );
    case "ObjectExpression":
      return recordOf(
        new Map(
          node.properties.map((part, index) =>
            part.type === "Property"
              ? [keyOf(part) ?? `${index}`, evaluate(machine, part.value)]
              : [`${index}`, evaluate(machine, part)],
          ),
        ),
        scenario,
      );
    case "CallExpression":
      return evaluateCall(machine, node);
    case "NewExpression":
      return evaluateNew(machine, node);
    default:
      if (isFunction(node)) return { is: "closure", node };
      return unknownFrom(
        taintOfAll(
          childrenOf(node).map((child) => evaluate(machine, child)),
          scenario,
        ),
      );
  }
}

/** An error that comes straight from an SDK or an HTTP client is of no class that the project defines. */
function isOfOtherMake({ project, scenario, work }: Machine, fact: Fact, className: Node): boolean {
  if (fact.is !== "error" || fact.own || !scenario.status || !/^(llm|http)$/.test(work.kind)) return false;
  const classes = resolve(project, className);
  return classes.length > 0 && classes.every(({ kind }) => kind === "class");
}

function evaluateUnary(machine: Machine, node: NodeOf<"UnaryExpression">): Fact {
  const fact = evaluate(machine, node.argument);
  if (node.operator === "!") return negate(fact, machine.scenario, machine.truth({ is: "result" }));
  if (node.operator === "-") return operate("-", known(0), fact, machine.scenario);
  const type = { error: "object", status: "number" }[fact.is as string];
  return node.operator === "typeof" && type ? known(type) : unknownFrom(machine.taint(fact));
}

function evaluateLogical(machine: Machine, { operator, ...node }: NodeOf<"LogicalExpression">): Fact {
  const left = evaluate(machine, node.left);
  const right = (): Fact => evaluate(machine, node.right);
  if (operator === "??") {
    return machine.fork(operate("==", left, NOTHING, machine.scenario), right, () => left);
  }
  // Where only one side is known, it may still settle the whole: `unknown && false` is false.
  const shortCircuit = (): Fact =>
    machine.truth(left) === undefined && isCondition(node.left) ? known(operator === "||") : left;
  const control = machine.state?.control ?? 0;
  if (machine.state) machine.state.control = 0;
  const fact =
    operator === "&&" ? machine.fork(left, right, shortCircuit) : machine.fork(left, shortCircuit, right);
  if (machine.state) machine.state.control |= control;
  return fact;
}

/** Whether only the truth of the value matters, as in a test, rather than the value itself. */
function isCondition(node: Node): boolean {
  const inner = unwrap(node);
  if (
    inner.type === "BinaryExpression" ||
    inner.type === "UnaryExpression" ||
    inner.type === "LogicalExpression"
  )
    return true;
  let up = node.parent!;
  while (up.parent?.type === "LogicalExpression") up = up.parent;
  return (
    up.parent?.type === "UnaryExpression" ||
    (up.parent !== undefined && "test" in up.parent && up.parent.test === up)
  );
}
