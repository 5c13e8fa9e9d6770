import { isLoop, type Loop, type Node, type NodeOf } from "../ast.js";
import { bind, evaluate } from "./expressions.js";
import { type Fact, NOTHING, OTHER, unknownFrom } from "./facts.js";
import { operate } from "./failure-model.js";
import type { Machine } from "./machine.js";

export function targetOf(jump: NodeOf<"BreakStatement" | "ContinueStatement">): Node | undefined {
  for (let up: Node | undefined = jump.parent; up; up = up.parent) {
    if (jump.label) {
      if (up.type === "LabeledStatement" && up.label.name === jump.label.name) return up.body;
    } else if (isLoop(up) || (up.type === "SwitchStatement" && jump.type === "BreakStatement")) return up;
  }
  return undefined;
}

export function execute(machine: Machine, node: Node | null | undefined): Fact {
  if (!node || !machine.state) return machine.skip();
  machine.step(() => executeStatement(machine, node));
  return NOTHING;
}

function executeStatement(machine: Machine, node: Node): unknown {
  switch (node.type) {
    case "BlockStatement":
      return node.body.forEach((statement) => execute(machine, statement));
    case "ExpressionStatement":
      return evaluate(machine, node.expression);
    case "VariableDeclaration":
      return node.declarations.forEach(({ id, init }) => bind(machine, id, evaluate(machine, init)));
    case "IfStatement":
      return machine.fork(
        evaluate(machine, node.test),
        () => execute(machine, node.consequent),
        () => execute(machine, node.alternate),
      );
    case "ReturnStatement":
    case "ThrowStatement":
      return machine.jump(
        node.type === "ReturnStatement" ? "return" : "throw",
        evaluate(machine, node.argument),
      );
    case "BreakStatement":
    case "ContinueStatement":
      return machine.jump(node.type === "BreakStatement" ? "break" : "continue", NOTHING, targetOf(node));
    case "TryStatement":
      return executeTry(machine, node);
    case "SwitchStatement":
      return untilLeft(machine, node, () =>
        executeCases(machine, evaluate(machine, node.discriminant), node.cases, 0),
      );
    case "LabeledStatement":
      return untilLeft(machine, node.body, () => execute(machine, node.body));
    default:
      return isLoop(node) && untilLeft(machine, node, () => executeInnerLoop(machine, node));
  }
}

/** Plays `body`, then carries on from its end and from every jump aimed at `target`. */
function untilLeft(machine: Machine, target: Node, body: () => unknown): void {
  const mark = machine.jumps.length;
  const { control } = machine.state!;
  body();
  machine.join(
    [{ state: machine.state, value: NOTHING }, ...machine.take(mark, (jump) => jump.target === target)],
    mark,
    control,
  );
}

function executeCases(machine: Machine, subject: Fact, cases: NodeOf<"SwitchCase">[], index: number): Fact {
  const runFrom = (start: number): Fact => {
    for (let at = start; at >= 0 && at < cases.length && machine.state; at++)
      machine.step(() => cases[at]!.consequent.forEach((statement) => execute(machine, statement)));
    return NOTHING;
  };
  const current = cases[index];
  if (!current) return runFrom(cases.findIndex(({ test }) => !test));
  const next = (): Fact => machine.step(() => executeCases(machine, subject, cases, index + 1));
  return current.test
    ? machine.fork(
        operate("===", subject, evaluate(machine, current.test), machine.scenario),
        () => runFrom(index),
        next,
      )
    : next();
}

/** A loop inside the code being played runs once, or not at all. */
function executeInnerLoop(machine: Machine, loop: Loop): void {
  const item =
    "right" in loop ? unknownFrom(machine.taint(evaluate(machine, loop.right))) : unknownFrom(OTHER);
  if ("left" in loop && loop.left.type === "VariableDeclaration")
    bind(machine, loop.left.declarations[0].id, item);
  if (machine.leadsToWork(loop.body)) execute(machine, loop.body);
  else
    machine.fork(
      item,
      () => execute(machine, loop.body),
      () => NOTHING,
    );
}

function executeTry(machine: Machine, { block, handler, finalizer }: NodeOf<"TryStatement">): void {
  const mark = machine.jumps.length;
  if (!handler) execute(machine, block);
  else {
    machine.guard(
      () => execute(machine, block),
      (error) => {
        if (handler.param) bind(machine, handler.param, error);
        return execute(machine, handler.body);
      },
    );
  }
  if (!finalizer) return;
  const normal = machine.state;
  for (const jump of machine.take(mark, () => true)) {
    machine.state = machine.branch(jump.state);
    execute(machine, finalizer);
    machine.jump(jump.type, jump.value, jump.target);
  }
  machine.state = normal;
  execute(machine, finalizer);
}
