import { PACKAGE } from "../../settings.js";
import {
  type Call,
  contains,
  dottedName,
  type FunctionNode,
  isFunction,
  lastName,
  type NodeOf,
  receiverOf,
  unwrap,
  wrapped,
} from "../ast.js";
import { isImported, variableOf } from "../files/source-file.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, functionsIn } from "../values/value.js";
import { isLogging } from "../work/logging.js";
import { isWait } from "../work/waits.js";
import { anyOf, builtIn } from "./built-ins.js";
import { bind, evaluate } from "./expressions.js";
import {
  type Fact,
  FAILURE,
  isFailing,
  known,
  NOTHING,
  OTHER,
  RESULT,
  taintOfAll,
  unknownFrom,
} from "./facts.js";
import { isInstance, verdictOf } from "./failure-model.js";
import type { Machine } from "./machine.js";
import { isThrowingHook, mayRethrowByName } from "./rethrows.js";
import { execute } from "./statements.js";

const MAX_CALL_DEPTH = 8;
/** An answer with a status is no abort, however the project tells one. */
const TESTS_FOR_ABORT = /^is(Task|User|Request|Operation)?(Abort|Cancel)[a-z]*(Error)?$/;

/** Plays a function's body with the given arguments, and gives what it returns. */
export function invoke(machine: Machine, fn: FunctionNode, args: Fact[]): Fact {
  if (!machine.state) return NOTHING;
  if (machine.stack.includes(fn) || machine.stack.length > MAX_CALL_DEPTH)
    return unknownFrom(taintOfAll(args, machine.scenario));
  const mark = machine.jumps.length;
  const { control } = machine.state;
  machine.state.control = 0;
  machine.stack.push(fn);
  fn.params.forEach((param, index) => bind(machine, param, args[index] ?? NOTHING));
  const value = fn.body.type === "BlockStatement" ? execute(machine, fn.body) : evaluate(machine, fn.body);
  machine.stack.pop();
  const result = machine.join(
    [{ state: machine.state, value }, ...machine.take(mark, (jump) => jump.type === "return")],
    mark,
    0,
  );
  for (const { state } of [machine, ...machine.jumps.slice(mark)]) if (state) state.control |= control;
  return result;
}

function apply(machine: Machine, callee: Fact | undefined, args: Fact[]): Fact {
  if (callee?.is === "closure") return invoke(machine, callee.node, args);
  return callee?.is === "bail" ? machine.jump("bail") : unknownFrom(taintOfAll(args, machine.scenario));
}

/** A promise is played as its value: a rejection is a throw, and `.catch` is a catch clause. */
function evaluateChain(machine: Machine, call: Call, name: string): Fact {
  const [first, second] = call.arguments;
  const source = (): Fact => evaluate(machine, receiverOf(call));
  if (name === "finally") return source();
  const onError = name === "catch" ? first : second;
  const settle =
    name === "catch"
      ? source
      : (): Fact => {
          const value = source();
          return apply(machine, evaluate(machine, first), [value]);
        };
  return onError
    ? machine.guard(settle, (error) => apply(machine, evaluate(machine, onError), [error]))
    : settle();
}

function doWork(machine: Machine): Fact {
  Object.assign(machine.state!, { worked: true, movedOn: false });
  // Structured helpers, such as generateObject, throw when they cannot parse the answer.
  if (machine.scenario.work === "gives bad output")
    machine.fork(
      unknownFrom(RESULT),
      () => machine.jump("throw", { is: "error" }),
      () => NOTHING,
    );
  return machine.scenario.work === "throws" ? machine.jump("throw", { is: "error" }) : { is: "result" };
}

/** The function behind a call, if playing it can change the outcome. */
function worthPlaying(machine: Machine, call: Call, args: Fact[]): FunctionNode | undefined {
  const { path } = machine.work;
  const next = path.includes(call) ? path[path.indexOf(call) + 1] : undefined;
  const isGivenOutcome = args.some((fact) => machine.taint(fact) & (FAILURE | RESULT));
  if (!next && !isGivenOutcome && !machine.again.length) return undefined;
  const callees = resolve(machine.project, call.callee);
  const functions = functionsIn(callees);
  const leading = functions.find((fn) =>
    [next, ...machine.again].some((inner) => inner && contains(fn, inner)),
  );
  return (
    leading ??
    (isGivenOutcome && callees.length === 1 && isFailing(machine.scenario) ? functions[0] : undefined)
  );
}

function evaluateOpaque(machine: Machine, call: Call, receiver: Fact | undefined, args: Fact[]): Fact {
  const name = lastName(call.callee);
  const taint = taintOfAll([...args, receiver ?? NOTHING], machine.scenario);
  for (const fact of args) {
    // A limiter, a timer or a timeout that runs the callback that it is given.
    if (
      fact.is !== "closure" ||
      !(machine.leadsToWork(fact.node) || machine.again.some((inner) => contains(fact.node, inner)))
    )
      continue;
    return invoke(
      machine,
      fact.node,
      fact.node.params.map(() => unknownFrom(OTHER)),
    );
  }
  const { state } = machine;
  const readsResult = receiver !== undefined && machine.taint(receiver) & (FAILURE | RESULT);
  const isAwaited = wrapped(call).parent?.type === "AwaitExpression";
  if (!state?.worked) {
    machine.mayWaitElsewhere ||= isAwaited && !machine.insideWork;
    return unknownFrom(taint);
  }
  state.movedOn ||= isAwaited && !readsResult;
  const list = receiverOf(call);
  if (
    /^(push|concat)$/.test(name) &&
    list &&
    !isFailing(machine.scenario) &&
    machine.work.uses.has(variableOf(unwrap(list)))
  )
    state.movedOn = true;
  const mayRethrow =
    (taint & FAILURE && mayRethrowByName(call, machine.work)) ||
    (isFailing(machine.scenario) && isThrowingHook(machine.project, call));
  if (mayRethrow) {
    machine.fork(
      unknownFrom(FAILURE),
      () => machine.jump("bail"),
      () => NOTHING,
    );
  }
  return unknownFrom(taint);
}

export function evaluateCall(machine: Machine, call: Call): Fact {
  const { scenario, project, work } = machine;
  const name = lastName(call.callee);
  const receiverNode = receiverOf(call);
  if (call === work.path.at(-1)) return doWork(machine);
  if (receiverNode && /^(then|catch|finally)$/.test(name)) return evaluateChain(machine, call, name);
  if (isLogging(call)) return NOTHING;
  if (dottedName(call.callee) === "process.exit") return machine.jump("bail");

  const waits = !work.path.includes(call) && isWait(project, call);
  if (waits && machine.insideWork) machine.mayWaitElsewhere = true;
  else if (waits) machine.waits.add(call);
  if (machine.again.includes(call)) return machine.jump("again");

  // Reading an imported receiver means parsing its file, which only a list or a pattern is worth.
  const isSkipped = !/^(includes|has|some|test)$/.test(name) && receiverNode && isImported(receiverNode);
  const receiver = isSkipped ? unknownFrom(OTHER) : receiverNode && evaluate(machine, receiverNode);
  const args = call.arguments.map((argument) => evaluate(machine, argument));
  const [first] = args;
  if (!machine.state) return NOTHING;
  // What follows may go through a list, item by item.
  for (const fact of [receiver, first]) if (fact?.is === "list") machine.budget.spend(fact.items.length);
  if (dottedName(call.callee) === "Promise.reject") return machine.jump("throw", first);
  if (/^(race|all)$/.test(name) && first?.is === "list")
    return first.items.find((item) => item.is === "result") ?? unknownFrom(machine.taint(first));
  if (receiver?.is === "result" && /^is(Ok|Err)$/.test(name)) {
    machine.readsOutcome = true;
    return known(isFailing(scenario) === (name === "isErr"));
  }
  if (first?.is === "error" && scenario.status && TESTS_FOR_ABORT.test(name)) return known(false);
  if (name === "isInstance" && first) return isInstance(first, lastName(receiverNode ?? call), scenario);
  if (name === "some" && receiver?.is === "list")
    return anyOf(
      receiver.items.map((item) => apply(machine, first, [item])),
      scenario,
    );
  if (scenario.work === "gives bad output" && machine.state.worked && /parse/i.test(name)) {
    machine.fork(
      unknownFrom(RESULT),
      () =>
        machine.jump("throw", {
          is: "error",
          own: { className: "SyntaxError", message: unknownFrom(RESULT) },
        }),
      () => NOTHING,
    );
  }
  const builtInResult = builtIn(machine, name, receiver, args);
  if (builtInResult) return builtInResult;

  const local = receiverNode ? undefined : machine.state?.variables.get(variableOf(unwrap(call.callee)));
  const fn = local?.is === "closure" ? local.node : worthPlaying(machine, call, args);
  if (local?.is === "bail") return machine.jump("bail");
  if (fn) {
    const isWork = Number(work.path.includes(call));
    machine.insideWork += isWork + Number(waits);
    const result = invoke(machine, fn, args);
    machine.insideWork -= isWork + Number(waits);
    // What a function makes of the failure depends on it, even where the way has been lost.
    const isLost = result.is === "unknown" && !isWork;
    return isLost ? unknownFrom(result.from | (taintOfAll(args, scenario) & FAILURE)) : result;
  }
  if (first?.is === "error") {
    const ours = externalsIn(resolve(project, call.callee)).find(
      ({ module, path }) => module === PACKAGE && /^is(Permanent|Retryable)$/.test(path),
    );
    if (ours) return verdictOf(ours.path, scenario);
  }
  return waits && !args.some((fact) => fact.is === "closure")
    ? NOTHING
    : evaluateOpaque(machine, call, receiver, args);
}

export function evaluateNew(machine: Machine, node: NodeOf<"NewExpression">): Fact {
  const className = lastName(node.callee);
  const args = node.arguments.map((argument) => evaluate(machine, argument));
  const [first = known("")] = args;
  if (className === "Promise" && isFunction(node.arguments[0])) {
    invoke(machine, node.arguments[0], [unknownFrom(OTHER), unknownFrom(OTHER)]);
    return unknownFrom(OTHER);
  }
  if (/(Error|Exception)$/.test(className) || node.parent.type === "ThrowStatement") {
    return {
      is: "error",
      own: {
        className,
        message: first.is === "known" || first.is === "wording" ? first : unknownFrom(FAILURE),
      },
    };
  }
  return builtIn(machine, className, undefined, args) ?? unknownFrom(taintOfAll(args, machine.scenario));
}
