import { type Call, lastName, type Node } from "../../analysis/ast.js";
import { fileOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Retry } from "../../analysis/retries/retry.js";
import { waitOf } from "../../analysis/work/waits.js";
import { Draft } from "../draft.js";
import { insert, type Offer, Unsafe } from "../edit.js";
import { reconfigure } from "./configured.js";

/** The expression nearest to the retry that is the length of the wait, or is in proportion to it. */
function delayOf(analysis: Analysis, call: Call): Node | undefined {
  const { delay, inner } = waitOf(analysis.project, call)!;
  const innerDelay = inner && delayOf(analysis, inner.call);
  if (!inner || !innerDelay) return delay;
  const factors =
    innerDelay.type === "BinaryExpression" && innerDelay.operator === "*"
      ? [innerDelay.left, innerDelay.right]
      : [innerDelay];
  const index = inner.fn.params.findIndex((param) =>
    factors.some(
      (factor) =>
        factor.type === "Identifier" &&
        factor.name === lastName(param.type === "AssignmentPattern" ? param.left : param),
    ),
  );
  return call.arguments[index] ?? innerDelay;
}

export function addJitter(analysis: Analysis, retry: Retry): Offer | undefined {
  const draft = new Draft(analysis, retry.node);
  const waits = retry.timer ? [retry.timer] : retry.written?.waits;
  if (waits) {
    for (const delay of new Set(waits.map((call) => delayOf(analysis, call)))) {
      if (
        !delay ||
        fileOf(delay) !== analysis.project.file ||
        /Spread|Sequence|Object/.test(delay.type) ||
        (delay.type === "Literal" && typeof delay.value !== "number")
      ) {
        throw new Unsafe("the length of the wait is not written here as a number");
      }
      draft.edits.push(
        insert(delay.range[0], `${draft.use("withJitter", delay)}(`),
        insert(delay.range[1], ")"),
      );
    }
  } else if (!reconfigure(draft, retry, "jitter")) return undefined;
  return draft.offer("Add jitter to the wait");
}
