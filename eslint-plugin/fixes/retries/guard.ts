import { isPermanent } from "../../../runtime/classify/classify.js";
import {
  closest,
  contains,
  descendants,
  isCall,
  isCallOf,
  isFunction,
  isLoop,
  isTryBlock,
  lastName,
  type Node,
  ownCode,
  statementsAfter,
  wrapped,
} from "../../analysis/ast.js";
import { variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Retry } from "../../analysis/retries/retry.js";
import { changedBy } from "../calls/effects.js";
import { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";
import { ALIKE, checkAttempts } from "./attempts.js";
import { reconfigure } from "./configured.js";
import { givesUp, type Guard, placeGuard } from "./decision.js";
import { blockOf, errorName, type Handler, handlerOf, type Written } from "./handler.js";
import { errorTest, plainTest } from "./permanent.js";

const TITLE = "Stop retrying on a permanent error";
const REPAIRS =
  /refresh|renew|rotate|reauth|authenticate|login|switch|truncate|shorten|reconnect|next(Key|Token|Model)/i;

/** After a `fetch`, the error is the code's own. `isPermanent` knows it only if its message gives the status. */
function throwsTellTheStatus({ scope, work }: Written): boolean {
  const request = work.path.at(-1)!;
  const code = work.path.length > 1 ? closest(request, isFunction)!.body : scope.body;
  const mentionsStatus = (node: Node): boolean => /^status(Code)?$/.test(lastName(node));
  const textOf = (node: Node): string => {
    if (node.type === "TemplateLiteral")
      return node.quasis
        .map((quasi, index) => quasi.value.raw + (quasi.tail ? "" : textOf(node.expressions[index]!)))
        .join("");
    if (node.type === "BinaryExpression") return textOf(node.left) + textOf(node.right);
    return node.type === "Literal" ? String(node.value) : mentionsStatus(node) ? "401" : "x";
  };
  return ownCode(code).some((node) => {
    if (node.type === "Property" || node.type === "AssignmentExpression")
      return mentionsStatus("key" in node ? node.key : node.left);
    const message =
      node.type === "NewExpression" && node.parent.type === "ThrowStatement" ? node.arguments[0] : undefined;
    return message !== undefined && isPermanent(new Error(textOf(message)));
  });
}

/** Whether the retry's own `catch` would receive what is thrown at `node`. */
function isCaught(node: Node, scope: Node): boolean {
  const block = closest(node, isTryBlock);
  return block !== undefined && contains(scope, block);
}

function guardResponse(draft: Draft, written: Written): Guard {
  const holder = wrapped(wrapped(written.work.path[0]!).parent!).parent!;
  const subject = holder.type === "VariableDeclarator" ? holder.id : changedBy(holder);
  const statement = holder.parent!;
  const block = statement.parent;
  if (
    subject?.type !== "Identifier" ||
    block?.type !== "BlockStatement" ||
    closest(block, isLoop) !== written.scope
  )
    throw new Unsafe("the failing response is not in reach of the loop");
  const statements = statementsAfter(statement);
  const cannotThrow = isCaught(statement, written.scope);
  if (cannotThrow && statements.flatMap(ownCode).some(({ type }) => type === "ThrowStatement"))
    throw new Unsafe("a permanent failure has no way out of the loop");
  return {
    ...written,
    subject,
    block,
    statements,
    test: plainTest(draft, statement, subject.name),
    rethrow: cannotThrow ? undefined : `throw new Error(\`HTTP \${${subject.name}.status}\`)`,
  };
}

function guardHandler(draft: Draft, written: Written, handler: Handler | undefined): Guard {
  const block = blockOf(handler);
  const error = errorName(draft, handler!);
  return {
    ...written,
    subject: handler!.param,
    block,
    statements: block.body,
    test: errorTest(draft, block, error, written.work),
    rethrow: `throw ${error}`,
  };
}

/** Leaves the guard automatic only in a plain loop, which does nothing but send one request again. */
function checkPlain(draft: Draft, guard: Guard): void {
  const { scope, work, statements } = guard;
  const code = descendants(
    scope,
    (node) => !givesUp(guard, node) || isCaught(node, scope) || contains(node, work.path[0]!),
  );
  const isAfterFailure = (node: Node): boolean => statements.some((statement) => contains(statement, node));
  const nameOf = (node: Node): string =>
    isCall(node) ? `\`${draft.text(node.callee)}\`` : `line ${node.loc.start.line}`;
  const mends = (node: Node): boolean => {
    const target = node.type === "UpdateExpression" ? undefined : changedBy(node);
    if (target) return descendants(target).some((part) => work.uses.has(variableOf(part)));
    return isCall(node) && REPAIRS.test(lastName(node.callee));
  };
  const repair = code.find((node) => isAfterFailure(node) && mends(node));
  if (repair) throw new Unsafe(`${nameOf(repair)} may mend the failure before the next attempt`);
  if (!isLoop(scope)) return draft.check(ALIKE);
  checkAttempts(draft, work, scope, code, (node) =>
    isAfterFailure(node) ? `${nameOf(node)} does not mend a permanent failure` : ALIKE,
  );
}

/** Makes a permanent error end the retry. Whatever else it retried before, it still does. */
export function addGuard(analysis: Analysis, retry: Retry): Offer | undefined {
  const draft = new Draft(analysis, retry.node);
  const { written, work } = retry;
  if (!written) {
    const callback = work?.path[0] && closest(work.path[0], isFunction);
    if (work && (callback || work.kind === "passed-in"))
      checkAttempts(draft, work, callback ?? retry.node, callback ? descendants(callback.body) : []);
    // LangChain's `withRetry` repeats a runnable, with the same input.
    else if (retry.configured !== "withRetry") draft.check(ALIKE);
    return reconfigure(draft, retry, "guard") ? draft.offer(TITLE) : undefined;
  }
  if (descendants(written.scope).some((node) => isCallOf(node, "isPermanent")))
    throw new Unsafe("it has a guard already, which a permanent failure gets past");
  const handler = handlerOf(written);
  const isByResponse = written.work.isFetch && !(handler && throwsTellTheStatus(written));
  const guard = isByResponse ? guardResponse(draft, written) : guardHandler(draft, written, handler);
  placeGuard(draft, guard);
  checkPlain(draft, guard);
  return draft.offer(TITLE);
}
