import { isPermanent } from "../../../runtime/classify/classify.js";
import {
  closest,
  contains,
  isCall,
  isFunction,
  isLoop,
  lastName,
  type Node,
  type NodeOf,
  ownCode,
  statementsAfter,
} from "../../analysis/ast.js";
import type { Analysis } from "../../analysis/index.js";
import { isLogging } from "../../analysis/paths/calls.js";
import type { Retry } from "../../analysis/retries/retry.js";
import { Draft } from "../draft.js";
import { insert, type Offer, Unsafe } from "../edit.js";
import { reconfigure } from "./configured.js";
import { blockOf, errorName, handlerOf, type Written } from "./handler.js";

const TITLE = "Stop retrying on a permanent error";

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

/** A statement that only logs or remembers the error. */
function isNote(node: Node): boolean {
  return (
    node.type === "ExpressionStatement" &&
    ((isCall(node.expression) && isLogging(node.expression)) ||
      (node.expression.type === "AssignmentExpression" && node.expression.operator === "="))
  );
}

/** No failure has ever left such a loop by its end, so the code after it takes success for granted. */
function isEndless(loop: Node): boolean {
  return "test" in loop && (!loop.test || loop.test.type === "Literal");
}

/** Whether the code goes on after its last attempt, as with `return null`, so that a rethrow would be new. */
function carriesOnAfter({ scope }: Written, handler: Node): boolean {
  if (
    !isLoop(scope) ||
    isEndless(scope) ||
    handler.type !== "CatchClause" ||
    ownCode(handler).some(({ type }) => type === "ThrowStatement")
  )
    return false;
  const following = statementsAfter(scope);
  return following.length > 0 && !following.some((node) => node.type === "ThrowStatement");
}

function guardResponse(draft: Draft, written: Written): Offer {
  const declaration = closest(
    written.work.path[0]!,
    (node): node is NodeOf<"VariableDeclaration" | "ExpressionStatement"> =>
      /^(VariableDeclaration|ExpressionStatement)$/.test(node.type),
  );
  const holder = written.work.path[0]!.parent.parent;
  const name =
    holder?.type === "VariableDeclarator"
      ? holder.id
      : holder?.type === "AssignmentExpression"
        ? holder.left
        : undefined;
  const block = declaration?.parent;
  const wait =
    block?.type === "BlockStatement"
      ? block.body.find(
          (node) =>
            node.range[0] > declaration!.range[0] && written.waits.some((call) => contains(node, call)),
        )
      : undefined;
  if (
    name?.type !== "Identifier" ||
    !wait ||
    !isLoop(written.scope) ||
    closest(wait, isLoop) !== written.scope
  )
    throw new Unsafe("the failing response is not in reach of the loop");
  const { scope } = written;
  const throwsInside = ownCode(scope.body).some(({ type }) => type === "ThrowStatement");
  const canBreak = !isEndless(scope) && (statementsAfter(scope).length > 0 || !throwsInside);
  const isCaught = closest(
    wait,
    (node): node is Node => node.type === "TryStatement" && contains(scope, node),
  );
  if (!canBreak && isCaught) throw new Unsafe("a permanent failure has no way out of the loop");
  const stop = canBreak ? "break" : `throw new Error(\`HTTP \${${name.name}.status}\`)`;
  draft.insertBefore(wait, [`if (${draft.use("isPermanent", wait)}(${name.name})) ${stop}`]);
  return draft.offer(TITLE);
}

function guardWritten(draft: Draft, written: Written): Offer {
  const handler = handlerOf(written);
  if (written.work.isFetch && !(handler && throwsTellTheStatus(written)))
    return guardResponse(draft, written);
  const body = blockOf(handler);
  const error = errorName(draft, handler!);
  const test = `${draft.use("isPermanent", body)}(${error})`;

  // Where the last attempt ends in a `return` or a `reject`, a permanent error takes the same way out.
  const givesUp = (branch: Node | null): boolean =>
    branch !== null &&
    !ownCode(branch).some((part) => part.type === "ThrowStatement" || part.type === "ContinueStatement") &&
    ![...written.waits, ...written.again].some((call) => contains(branch, call));
  const leaves = (branch: Node): boolean =>
    ownCode(branch).some(({ type }) => /^(Return|Break)Statement$/.test(type));
  const cap = body.body.find(
    (statement) =>
      statement.type === "IfStatement" &&
      statement.test.type === "BinaryExpression" &&
      /attempt|retr|tries|^[in]\b/i.test(draft.text(statement.test)),
  );
  if (cap?.type === "IfStatement" && givesUp(cap.consequent) && (leaves(cap.consequent) || cap.alternate)) {
    draft.edits.push(insert(cap.test.range[1], ` || ${test}`));
  } else if (
    cap?.type === "IfStatement" &&
    (cap.alternate
      ? givesUp(cap.alternate)
      : written.again.some((call) => contains(cap.consequent, call)) &&
        !ownCode(body).some(({ type }) => type === "ThrowStatement"))
  ) {
    draft.edits.push(insert(cap.test.range[1], ` && !${test}`));
  } else {
    if (carriesOnAfter(written, handler!.node)) draft.prepend(body, `if (${test}) break`, isNote);
    else draft.prepend(body, `if (${test}) throw ${error}`);
  }
  return draft.offer(TITLE);
}

/** Makes a permanent error end the retry. Whatever else it retried before, it still does. */
export function addGuard(analysis: Analysis, retry: Retry): Offer | undefined {
  const draft = new Draft(analysis);
  if (retry.written) return guardWritten(draft, retry.written);
  return reconfigure(draft, retry, "guard") ? draft.offer(TITLE) : undefined;
}
