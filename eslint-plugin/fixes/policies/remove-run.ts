import { contains, descendants, isCall, keyOf, type Node, propertyOf } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { isDeclaredIn } from "../../analysis/files/source-file.js";
import type { Run } from "../../analysis/misuse/runs.js";
import type { Draft } from "../draft.js";
import { replace, Unsafe } from "../edit.js";
import { reindent } from "../layout.js";
import { indentOf } from "../style.js";
import { inlineCallback } from "./context.js";

/** As `signal`, `abortSignal: signal` or `abortSignal: attempt.signal`. */
const PLAIN_FIELD = /^\w+(: (\w+\.)?\w+)?$/;

/** Takes `gone` out of an object or of a call's arguments. Gives whether that leaves the object with nothing to add. */
function prune(draft: Draft, list: Node, gone: Set<Node>): boolean {
  const items: Node[] = isCall(list)
    ? list.arguments
    : list.type === "ObjectExpression"
      ? list.properties
      : [];
  const isEmptied = (item: Node): boolean =>
    gone.has(item) || prune(draft, item.type === "Property" ? item.value : item, gone);
  const kept = items.filter((item) => !isEmptied(item));
  if (kept.length === items.length) return false;
  const [only] = kept;
  const spread =
    kept.length === 1 && only!.type === "SpreadElement" && !isCall(list) && draft.text(only!.argument);
  // As in `{ ...request, config: { ...request.config } }`.
  const [sibling] =
    list.parent!.type === "Property" ? (list.parent!.parent as { properties: Node[] }).properties : [];
  const repeats = sibling && `...${spread}` === `${draft.text(sibling)}.${keyOf(list.parent!)}`;
  if (!only || repeats) return true;
  if (spread) draft.edits.push(replace(list, spread));
  else
    items.forEach((item, index) => {
      const isLeading = item.range[0] < only.range[0];
      const range = isLeading
        ? ([item.range[0], items[index + 1]!.range[0]] as const)
        : ([items[index - 1]?.range[1] ?? 0, item.range[1]] as const);
      if (!kept.includes(item)) draft.edits.push({ range, text: "" });
    });
  return false;
}

function fieldAt(options: Node | undefined, path: string | undefined): Node | undefined {
  return path?.split(".").reduce<Node | undefined>((owner, key) => propertyOf(owner, key)?.value, options)
    ?.parent;
}

/**
 * Puts `moved`, which is or starts with the call, in the place of its run. The attempt's signal goes with the callback,
 * so the call gets the caller's own. It also loses what turned the SDK's retries off.
 */
export function removeRun(draft: Draft, run: Run, { node, sdk }: LlmCall, moved: Node): void {
  const options = node.arguments[sdk.options?.argument ?? 0];
  const [context] = inlineCallback(run.callback).params;
  const reads = descendants(moved).filter((part) => context && isDeclaredIn(context, part));
  const field = reads.length ? fieldAt(options, sdk.options?.signal) : undefined;
  const onlyPassesSignal =
    field && reads.length === 1 && contains(field, reads[0]!) && PLAIN_FIELD.test(draft.text(field));
  if (reads.length && !onlyPassesSignal)
    throw new Unsafe("its callback reads more of the attempt than its signal");
  const own = propertyOf(run.options, "signal")?.value;
  const ownText = own && draft.text(own);
  if (ownText && !field && !draft.text(node).includes(ownText))
    throw new Unsafe("the run's `signal` is not passed on to the call");
  // A signal that is read from the call's own options comes with them.
  const isSpread = ownText && draft.text(node).includes(`...${/^(\w+)\??\./.exec(ownText)?.[1]},`);
  const off = fieldAt(options, sdk.retries?.call);
  const gone = new Set(off && draft.text(off).endsWith(": 0") ? [off] : []);
  if (field && ownText && !isSpread)
    draft.edits.push(replace(field, keyOf(field) === ownText ? ownText : `${keyOf(field)}: ${ownText}`));
  else if (field) gone.add(field);
  prune(draft, node, gone);

  const text = reindent(draft, moved, draft.takeEditsIn(moved), indentOf(draft.sourceCode, run.node));
  if (
    draft.sourceCode.getCommentsInside(run.node).some(({ value }) => !text.includes(value.split(/\r?\n/)[0]!))
  )
    throw new Unsafe("a comment would be lost");
  draft.edits.push(replace(run.node, text));
}
