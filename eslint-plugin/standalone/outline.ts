import { createHash } from "node:crypto";
import { loggedLabel } from "../../runtime/log/labels.js";
import {
  type Call,
  isCall,
  isClass,
  isFunction,
  keyOf,
  lastName,
  nameOfFunction,
  type Node,
  propertyOf,
  receiverOf,
  unwrap,
  wrapped,
} from "../analysis/ast.js";
import { mayBeLlmCall } from "../analysis/calls/candidates.js";
import { protectingCallsIn, routeOf } from "../analysis/protecting-calls.js";
import type { SourceCode } from "../fixes/style.js";
import { analyseText } from "./linter.js";
import type { LintRequest, Position } from "./requests.js";

/** A call such as `llm.run(...)` or `fetch(...)`, by what outlasts an edit. Code is hashed, since this is stored and may hold a prompt. */
export interface ProtectedCall {
  /** Its `name` option as the log would have it, if that is written out. */
  name?: string;
  /** Its runs may have any name, because that is computed, or a caller or a request can override it. */
  takesAnyName: boolean;
  /** It is none of a policy's own calls, though it may go through a protected client. */
  isBare: boolean;
  /** The names of the functions, variables and routes that it stands in. */
  scope: string;
  /** Its code, whatever the layout and the comments. */
  code: string;
  /** From the name that is called to the first argument. A stack frame points somewhere in between. */
  start: Position;
  end: Position;
  /** Where it begins, with its `await`. A frame that is seen from inside an SDK may point there. */
  from: Position;
}

/** What a formatter may add or take away. */
const LAYOUT = /^[,;()]$/;

function hashOf(parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 12);
}

function stringIn(node: Node | undefined): string | undefined {
  const value = node && unwrap(node);
  if (value?.type === "TemplateLiteral" && !value.expressions.length)
    return value.quasis[0]!.value.cooked ?? undefined;
  return value?.type === "Literal" && typeof value.value === "string" ? value.value : undefined;
}

/** What a call is about, as in `app.post("/chat", ...)` or `app.route("/chat").post(...)`. */
function subjectOf(call: Call): string | undefined {
  for (let link: Node | undefined = call; isCall(link); link = receiverOf(link)) {
    const subject = stringIn(link.arguments[0]);
    if (subject) return `${lastName(call.callee)} ${subject}`;
  }
  return undefined;
}

/** What a node adds to the scope of the code in its `child`. */
function labelOf(node: Node, child: Node): string | undefined {
  if (isFunction(node)) return nameOfFunction(node);
  if (isClass(node)) return node.id?.name;
  if (node.type === "VariableDeclarator") return lastName(node.id);
  if (node.type === "SwitchCase") return stringIn(node.test ?? undefined);
  if (node.type === "Property") return keyOf(node);
  // The later links of a chain hold the earlier ones, and say nothing about them.
  return isCall(node) && node.callee !== child ? subjectOf(node) : undefined;
}

function takesAnyName(call: Call): boolean {
  const options = call.arguments[1] && unwrap(call.arguments[1]);
  if (routeOf(call) === "policyMiddleware" || call.arguments[0]!.type === "SpreadElement") return true;
  if (options?.type !== "ObjectExpression") return options !== undefined;
  const last = options.properties.findLast((part) => keyOf(part) === "name" || keyOf(part) === undefined);
  return (
    last !== undefined &&
    (keyOf(last) !== "name" || stringIn(propertyOf(options, "name")!.value) === undefined)
  );
}

function scopeOf(call: Call): string {
  const labels: string[] = [routeOf(call) ?? `call ${lastName(call.callee)}`];
  for (let node: Node = call; node.parent; node = node.parent) labels.push(labelOf(node.parent, node) ?? "");
  return hashOf(labels.filter(Boolean));
}

function codeOf(sourceCode: SourceCode, call: Call): string {
  const tokens = sourceCode.getTokens(call).filter(({ value }) => !LAYOUT.test(value));
  return hashOf(tokens.map(({ type, value }) => (type === "String" ? value.slice(1, -1) : value)));
}

/** By names alone, so that an outline depends on no other file. One that takes a function is a route, as in `app.post`. */
function mayBeRequest(call: Call): boolean {
  return mayBeLlmCall(call) && !call.arguments.some(isFunction);
}

/** A file's protected calls in order, and then the others that may send a request. Absent if it does not parse. */
export function outline(request: LintRequest): ProtectedCall[] | undefined {
  const analysis = analyseText(request);
  if (!analysis) return undefined;
  const { project, sourceCode } = analysis;
  const positionOf = ({ line, column }: Node["loc"]["start"]): Position => ({
    line: line - 1,
    character: column,
  });
  const protecting = new Set(protectingCallsIn(project));
  return [...new Set([...protecting, ...project.file.calls.filter(mayBeRequest)])].map((call) => {
    const callee = unwrap(call.callee);
    const parent = wrapped(call).parent!;
    const isBare = !protecting.has(call);
    const name = isBare ? undefined : stringIn(propertyOf(call.arguments[1], "name")?.value);
    return {
      name: name && loggedLabel(name),
      takesAnyName: isBare || takesAnyName(call),
      isBare,
      scope: scopeOf(call),
      code: codeOf(sourceCode, call),
      from: positionOf((parent.type === "AwaitExpression" ? parent : call).loc.start),
      start: positionOf((callee.type === "MemberExpression" ? callee.property : callee).loc.start),
      end: positionOf(call.arguments[0]?.loc.start ?? call.loc.end),
    };
  });
}
