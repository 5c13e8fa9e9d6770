import { closest, contains, descendants, isCall, isLoop, type Node } from "../../analysis/ast.js";
import { readsOf } from "../../analysis/files/source-file.js";
import { isLogging } from "../../analysis/work/logging.js";
import type { Aftermath } from "./aftermath.js";

// A guard ends the retry without the count having run out. These find code that would notice.

/** A branch, other than `known`, whose test reads the count and which does more than prepare the next attempt. */
export function otherUseOfCount(
  aftermath: Aftermath,
  code: readonly Node[],
  known: Node | undefined,
): Node | undefined {
  return code
    .flatMap((statement) => descendants(statement, (node) => !aftermath.givesUp(node)))
    .find((node) => {
      if (node === known) return false;
      if (node.type === "IfStatement")
        return aftermath.readsCounter(node.test) && !aftermath.servesNextAttempt(node);
      if (node.type === "SwitchStatement") return aftermath.readsCounter(node.discriminant);
      // Such as `isLast = attempt === 3`, for the code after the loop.
      const isStored =
        node.type === "AssignmentExpression" &&
        node.operator === "=" &&
        !aftermath.servesNextAttempt(node.parent);
      return isStored && node.right.type !== "NewExpression" && aftermath.readsCounter(node.right);
    });
}

/** A read of the count after the loop, other than in a message. */
export function countReadAfterLoop({ counters, written: { scope } }: Aftermath): Node | undefined {
  const isMessage = (node: Node): node is Node =>
    node.type === "ThrowStatement" || (isCall(node) && isLogging(node));
  const reads = isLoop(scope) ? [...counters].flatMap(readsOf) : [];
  return reads.find((read) => !contains(scope, read) && !closest(read, isMessage));
}
