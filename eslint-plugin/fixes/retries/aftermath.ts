import {
  closest,
  contains,
  descendants,
  dottedName,
  isCall,
  isFunction,
  isLoop,
  type Node,
  type NodeOf,
} from "../../analysis/ast.js";
import { isReference, type Variable, variableOf } from "../../analysis/files/source-file.js";
import { isLogging } from "../../analysis/work/logging.js";
import { changedBy, changesInput, inputsOf } from "./attempts.js";
import type { Written } from "./handler.js";
import { onlyComputes, onlyReports, repairs } from "./inert.js";

export type IfStatement = NodeOf<"IfStatement">;

const SAYS_RETRY = /retry|again|waiting|sleeping|backing off/i;

/** Something that a handler does which may change how the next attempt goes. */
export interface Effect {
  node: Node;
  isRepair: boolean;
}

const variablesIn = (node: Node): Variable[] =>
  descendants(node).flatMap((part) => (isReference(part) && variableOf(part)) || []);

/** `seeds`, and the variables in `code` that are worked out from them. */
function derivedFrom(seeds: Variable[], code: Node[]): Set<Variable> {
  const variables = new Set(seeds);
  for (const node of code) {
    if (
      node.type === "VariableDeclarator" &&
      node.init &&
      variablesIn(node.init).some((variable) => variables.has(variable))
    )
      for (const variable of variablesIn(node.id)) variables.add(variable);
  }
  return variables;
}

/** The variables that say which attempt it is: those that are counted, or taken from a list, or passed on changed. */
function countersOf({ scope, again }: Written): Variable[] {
  const isCount = (node: Node): boolean =>
    node.type === "UpdateExpression" || (node.type === "AssignmentExpression" && node.operator !== "=");
  const counted = descendants(scope)
    .filter(isCount)
    .map((node) => changedBy(node)!);
  const passedOn = again
    .flatMap((call) => call.arguments)
    .flatMap((argument) => (argument.type === "BinaryExpression" ? argument.left : []));
  const taken = "left" in scope ? [scope.left] : [];
  return [...[...counted, ...passedOn].filter(({ type }) => type === "Identifier"), ...taken].flatMap(
    variablesIn,
  );
}

/** The statements that run after an attempt has failed, and questions about what each does. */
export class Aftermath {
  /** The error or the response, with what is worked out from it. */
  readonly #failure: Set<Variable>;
  readonly counters: Set<Variable>;
  readonly #inputs: Set<unknown>;

  constructor(
    readonly written: Written,
    readonly statements: readonly Node[],
    subject: Variable | undefined,
  ) {
    const { scope, work, waits } = written;
    this.#failure = derivedFrom(
      subject ? [subject] : [],
      statements.flatMap((statement) => descendants(statement)),
    );
    this.counters = derivedFrom(countersOf(written), descendants(scope));
    this.#inputs = inputsOf(work.path[0]!, scope.body, waits);
  }

  readsFailure(node: Node): boolean {
    return variablesIn(node).some((variable) => this.#failure.has(variable));
  }

  readsCounter(node: Node): boolean {
    return variablesIn(node).some((variable) => this.counters.has(variable));
  }

  /** Whether `node` waits for the next attempt, or starts it. */
  retries(node: Node): boolean {
    const { waits, again, scope } = this.written;
    return (
      [...waits, ...again].some((call) => contains(node, call)) ||
      descendants(node).some((part) => part.type === "ContinueStatement" && closest(part, isLoop) === scope)
    );
  }

  /** Whether the statements after `node` are never reached through it. */
  leaves(node: Node | null | undefined): boolean {
    if (node?.type === "BlockStatement") return node.body.some((statement) => this.leaves(statement));
    if (node?.type === "IfStatement") return this.leaves(node.consequent) && this.leaves(node.alternate);
    if (node?.type === "ExpressionStatement")
      return isCall(node.expression) && dottedName(node.expression.callee) === "process.exit";
    return /^(Throw|Return|Break|Continue)Statement$/.test(node?.type ?? "");
  }

  givesUp(node: Node | null | undefined): boolean {
    return this.leaves(node) && !this.retries(node!);
  }

  /** Whether one of the tests that `operator` joins in `test` looks at the count and at nothing else that varies. */
  isDecidedByCount(test: Node, operator: "&&" | "||"): boolean {
    if (test.type === "LogicalExpression" && test.operator === operator)
      return [test.left, test.right].some((part) => this.isDecidedByCount(part, operator));
    const isMixed = descendants(test).some(
      (node) => node.type === "LogicalExpression" && node.operator !== "??",
    );
    return !isMixed && this.readsCounter(test) && !this.readsFailure(test);
  }

  /** `if (attempt === 3) throw error`: what the last attempt does, whatever its failure. */
  isCap(statement: Node | undefined): statement is IfStatement {
    return (
      statement?.type === "IfStatement" &&
      !statement.alternate &&
      this.isDecidedByCount(statement.test, "||") &&
      this.givesUp(statement.consequent)
    );
  }

  #effectOf(node: Node): Effect | undefined {
    const { waits, again } = this.written;
    const changed = changedBy(node);
    if (changed && !this.readsCounter(changed) && changesInput(node, this.#inputs))
      return { node, isRepair: true };
    if (!isCall(node) || [...waits, ...again].some((call) => contains(node, call) || contains(call, node)))
      return changed?.type === "MemberExpression" && node.type !== "UpdateExpression"
        ? { node, isRepair: false }
        : undefined;
    if (repairs(node)) return { node, isRepair: true };
    return onlyComputes(node) || onlyReports(node) ? undefined : { node, isRepair: false };
  }

  /** What `node` does on its way to the next attempt, besides reporting, counting and waiting. */
  effectsOf(node: Node): Effect[] {
    const goesOn = (part: Node): boolean =>
      !this.givesUp(part) && !(isCall(part) && isLogging(part)) && !isFunction(part);
    return this.givesUp(node) ? [] : descendants(node, goesOn).flatMap((part) => this.#effectOf(part) ?? []);
  }

  /** A log line such as "Retrying in 2 s", which would be untrue of a permanent failure. */
  #announcesRetry(node: Node): boolean {
    const isText = (part: Node): boolean =>
      SAYS_RETRY.test(
        part.type === "TemplateElement" ? part.value.raw : part.type === "Literal" ? part.raw : "",
      );
    return isCall(node) && isLogging(node) && descendants(node).some(isText);
  }

  /** An announcement may be skipped, unless it is all that anyone would hear of the failure. */
  #isMereAnnouncement(node: Node): boolean {
    const tells = (part: Node): boolean =>
      (/^(Throw|Return)Statement$|^AssignmentExpression$/.test(part.type) ||
        (isCall(part) && onlyReports(part) && !this.#announcesRetry(part))) &&
      this.readsFailure(part);
    const isToldElsewhere = (): boolean =>
      this.statements.some((statement) => descendants(statement).some(tells));
    return this.#announcesRetry(node) && (!this.readsFailure(node) || isToldElsewhere());
  }

  /** Whether all that `node` does is for the next attempt: it counts, works out a delay, announces, waits or restarts. */
  servesNextAttempt(node: Node | null): boolean {
    if (!node || node.type === "ContinueStatement") return true;
    if (this.effectsOf(node).length) return false;
    switch (node.type) {
      case "BlockStatement":
        return node.body.every((statement) => this.servesNextAttempt(statement));
      case "IfStatement":
        return this.servesNextAttempt(node.consequent) && this.servesNextAttempt(node.alternate);
      case "VariableDeclaration":
        return true;
      case "ReturnStatement":
        return this.retries(node);
      case "ExpressionStatement":
        return (
          this.retries(node) ||
          this.#isMereAnnouncement(node.expression) ||
          this.#countsOrDelays(node.expression)
        );
      default:
        return false;
    }
  }

  #countsOrDelays(expression: Node): boolean {
    const changed = changedBy(expression);
    const variable = changed && variableOf(changed);
    const isWaitedFor = this.written.waits.some((wait) => variablesIn(wait).includes(variable!));
    return variable !== undefined && (this.counters.has(variable) || isWaitedFor);
  }
}
