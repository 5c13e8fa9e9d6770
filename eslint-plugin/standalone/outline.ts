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
  unwrap,
} from "../analysis/ast.js";
import { protectingCallsIn, routeOf } from "../analysis/protecting-calls.js";
import type { SourceCode } from "../fixes/style.js";
import { analyseText } from "./linter.js";
import type { LintRequest, Position } from "./requests.js";

/** A call such as `llm.run(...)`, by what outlasts an edit. Code is hashed, since this is stored and may hold a prompt. */
export interface ProtectedCall {
  /** Its `name` option as the log would have it, if that is written out. */
  name?: string;
  /** The names of the functions, variables and routes that it stands in. */
  scope: string;
  /** Its code, whatever the layout and the comments. */
  code: string;
  /** From the name that is called to the first argument. A stack frame points somewhere in between. */
  start: Position;
  end: Position;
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

/** What a node adds to the scope of the code inside it. */
function labelOf(node: Node): string | undefined {
  if (isFunction(node)) return nameOfFunction(node);
  if (isClass(node)) return node.id?.name;
  if (node.type === "VariableDeclarator") return lastName(node.id);
  if (node.type === "SwitchCase") return stringIn(node.test ?? undefined);
  if (node.type === "Property") return keyOf(node);
  // As in `app.post("/chat", ...)`.
  const subject = isCall(node) ? stringIn(node.arguments[0]) : undefined;
  return subject && `${lastName((node as Call).callee)} ${subject}`;
}

function scopeOf(call: Call): string {
  const labels: string[] = [routeOf(call)!];
  for (let up: Node | undefined = call.parent; up; up = up.parent) labels.push(labelOf(up) ?? "");
  return hashOf(labels.filter(Boolean));
}

function codeOf(sourceCode: SourceCode, call: Call): string {
  const tokens = sourceCode.getTokens(call).filter(({ value }) => !LAYOUT.test(value));
  return hashOf(tokens.map(({ type, value }) => (type === "String" ? value.slice(1, -1) : value)));
}

/** A file's protected calls, in order. Absent if it does not parse. */
export function outline(request: LintRequest): ProtectedCall[] | undefined {
  const analysis = analyseText(request);
  if (!analysis) return undefined;
  const positionOf = ({ loc: { start } }: Node): Position => ({
    line: start.line - 1,
    character: start.column,
  });
  return protectingCallsIn(analysis.project).map((call) => {
    const callee = unwrap(call.callee);
    const name = stringIn(propertyOf(call.arguments[1], "name")?.value);
    return {
      name: name && loggedLabel(name),
      scope: scopeOf(call),
      code: codeOf(analysis.sourceCode, call),
      start: positionOf(callee.type === "MemberExpression" ? callee.property : callee),
      end: positionOf(call.arguments[0]!),
    };
  });
}
