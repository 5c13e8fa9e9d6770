import { PACKAGE } from "../../settings.js";
import {
  type Call,
  childrenOf,
  type FunctionNode,
  isAssigned,
  isFunction,
  keyOf,
  lastName,
  type Node,
  propertyOf,
  receiverOf,
  returnsOf,
  unwrap,
} from "../ast.js";
import { optionOf, soleConstant } from "../values/options.js";
import { declaratorOf, fileOf, type Variable, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { argumentsFor } from "../values/bindings.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, functionsIn, GLOBAL } from "../values/value.js";
import { waitOf } from "../work/waits.js";
import { isPower } from "./signs.js";

/** `server`: the provider's figure flows in. `unknown`: so does something that we cannot read. */
export type Spread = "fixed" | "random" | "server" | "unknown";

const RANDOM = /random|getRandomValues/i;
const SERVER = /retry.?after|^headers$|rate.?limit.?reset/i;
const PLAIN_GLOBALS = /^(Math\.\w+|Number(\.\w+)?|parseInt|parseFloat|Date\.(now|parse)|performance\.now)$/;
const PICKS = /^(at|shift|pop|match|exec|getTime|toString|trim)$/;
const MAX_SOURCES = 500;

/** Follows a delay back through variables, fields and helpers to everything that flows into it. */
class Flow {
  readonly found = new Set<Spread>();
  readonly #pending = new Set<Node>();
  /** For helpers that have been entered: the arguments of this call, not those of other callers. */
  readonly #arguments = new Map<Node, Node | undefined>();

  #grows = false;

  constructor(readonly project: Project) {}

  add(...nodes: (Node | null | undefined)[]): void {
    for (const node of nodes) if (node) this.#pending.add(unwrap(node));
  }

  enter(fn: FunctionNode, call: Call | undefined): void {
    fn.params.forEach((param, index) => this.#arguments.set(param, call?.arguments[index]));
  }

  addWait(call: Call): void {
    const { delay, inner } = waitOf(this.project, call) ?? {};
    this.add(delay);
    if (!inner || this.#arguments.has(inner.call)) return;
    this.#arguments.set(inner.call, undefined);
    this.enter(inner.fn, call);
    this.addWait(inner.call);
  }

  verdict(): Spread {
    for (const node of this.#pending) {
      if (this.#pending.size > MAX_SOURCES) return "unknown";
      this.#visit(node);
    }
    // Without the provider's figure, a backoff beside it is all there is.
    if (this.#grows && !this.found.has("unknown")) this.found.delete("server");
    return (["random", "server", "unknown"] as const).find((spread) => this.found.has(spread)) ?? "fixed";
  }

  #visit(node: Node): void {
    const name = node.type === "Literal" ? String(node.value) : lastName(node);
    // A variable that starts as a number is what flows into it, whatever its name says.
    const isNumber = declaratorOf(variableOf(node))?.init?.type === "Literal";
    if (SERVER.test(name) && !isNumber) this.found.add("server");
    // Where the response came from has no bearing on the wait.
    if (node.type === "MemberExpression" && name === "headers") return;
    this.#grows ||= isPower(node);
    if (node.type === "Identifier") this.#visitVariable(variableOf(node));
    else if (node.type === "MemberExpression") this.#visitMember(node.object, keyOf(node));
    else if (node.type === "CallExpression") this.#visitCall(node);
    else if (node.type === "ConditionalExpression") this.add(node.consequent, node.alternate);
    else if (node.type === "Property") this.add(node.value);
    else if (isFunction(node)) this.add(...returnsOf(node));
    else this.add(...childrenOf(node));
  }

  #visitVariable(variable: Variable | undefined): void {
    const definition = variable?.defs[0];
    if (!variable || !definition) return;
    if (definition.type === "CatchClause") this.found.add("server");
    for (const { writeExpr } of variable.references) this.add(writeExpr);
    if (definition.type === "ImportBinding") {
      for (const value of resolve(this.project, definition.name))
        if (value.kind === "array") this.add(value.node);
    }
    if (definition.type !== "Parameter" || !isFunction(definition.node)) return;
    const param = definition.node.params.find(
      ({ range }) => range[0] <= definition.name.range[0] && definition.name.range[1] <= range[1],
    )!;
    if (this.#arguments.has(param)) this.add(this.#arguments.get(param));
    else this.add(...argumentsFor(this.project, definition.node, param));
  }

  #visitMember(object: Node, name: string | undefined): void {
    const owners = resolve(this.project, object);
    const written = owners.flatMap((owner): (Node | null | undefined)[] => {
      if (!name || !("node" in owner)) return [];
      const members = owner.kind === "instance" || owner.kind === "class" ? owner.node.body.body : [];
      const declared = members.flatMap((part) =>
        keyOf(part) === name && "value" in part ? [part.value] : [],
      );
      const assigned = fileOf(owner.node)
        .membersNamed(name)
        .filter(isAssigned)
        .map(({ parent }) => childrenOf(parent)[1]);
      return [propertyOf(owner.node, name), ...declared, ...assigned];
    });
    this.add(...(written.some(Boolean) ? written : [object]));
  }

  #visitCall(call: Call): void {
    const name = lastName(call.callee);
    const callees = resolve(this.project, call.callee);
    const functions = functionsIn(callees);
    for (const fn of functions) {
      this.enter(fn, call);
      this.add(fn);
    }
    const libraries = externalsIn(callees);
    if (functions.length && !libraries.length) return;
    this.add(...call.arguments, receiverOf(call));
    const isOurs = libraries.some(({ module }) => module === PACKAGE);
    if (isOurs && soleConstant(optionOf(this.project, call.arguments[1], "jitter")) === "none") return;
    if (isOurs || RANDOM.test(name)) this.found.add("random");
    else if (
      !libraries.length ||
      !libraries.every(({ module, path }) => module === GLOBAL && PLAIN_GLOBALS.test(path))
    ) {
      // `delays.at(n)` and `headers.get(name)` only pick from what flows in anyway.
      if (!PICKS.test(name) && !(name === "get" && SERVER.test(lastName(receiverOf(call) ?? call))))
        this.found.add("unknown");
    }
  }
}

export function spreadOfWaits(project: Project, waits: Iterable<Call>): Spread {
  const spreads = [...waits].map((wait) => {
    const flow = new Flow(project);
    flow.addWait(wait);
    return flow.verdict();
  });
  return (["random", "unknown", "fixed"] as const).find((spread) => spreads.includes(spread)) ?? "server";
}

/** For a function that a library calls to learn how long to wait. */
export function spreadOfFunction(project: Project, fn: FunctionNode): Spread {
  const flow = new Flow(project);
  flow.enter(fn, undefined);
  flow.add(fn);
  return flow.verdict();
}
