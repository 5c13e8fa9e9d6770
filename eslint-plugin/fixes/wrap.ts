import { langchain } from "../sdks/langchain.js";
import { axios } from "../sdks/http.js";
import { contains, descendants, type Node, propertyOf } from "../analysis/ast.js";
import type { LlmCall } from "../analysis/calls/llm-call.js";
import { sdkRetriesOf } from "../analysis/calls/sdk-retries.js";
import { isReference } from "../analysis/files/source-file.js";
import type { Analysis } from "../analysis/index.js";
import { objectText, setOptions, type Settings } from "./call-options.js";
import { Draft } from "./draft.js";
import { type Edit, type Offer, replace, Unsafe } from "./edit.js";
import { expressionToWrap, isAwaited } from "./hazards.js";
import { hoist, isPure } from "./hoist.js";
import { layOutRun, movedText } from "./layout.js";
import { policyName } from "./policy-name.js";
import { attemptMsOf, callerSignalOf, targetOf } from "./run-options.js";
import { indentOf, isMultiline } from "./style.js";

function optionsIndex({ sdk, node, method }: LlmCall): number | undefined {
  return sdk === axios && !method ? node.arguments.length - 1 : sdk.options?.argument;
}

/** The per-call setting that turns the SDK's own retries off, if they are on. */
export function retriesOff({ project }: Analysis, call: LlmCall): Settings {
  const { sdk } = call;
  if (sdkRetriesOf(project, call).attempts === 1 || !sdk.retries) return [];
  if (!sdk.attempts) throw new Unsafe("how this SDK's own retries are turned off has not been checked");
  // LangChain before 1.0 ignores the per-call option, and a chain may not hand it on.
  if (sdk === langchain)
    throw new Unsafe("LangChain's own retries have to be turned off on the model, with `maxRetries: 0`");
  if (!sdk.retries.call) throw new Unsafe("this SDK's own retries can be turned off only on the client");
  return [[sdk.retries.call, sdk.retries.counts === "retries" ? "0" : "1"]];
}

/** The call with each argument on a line of its own, the new options last. */
function brokenCall(draft: Draft, { node }: LlmCall, edits: Edit[], options: string, indent: string): string {
  const { style, sourceCode } = draft;
  const line = style.newline + indentOf(sourceCode, node) + indent;
  const inside = (part: Node): Edit[] =>
    edits.filter(({ range }) => part.range[0] <= range[0] && range[1] <= part.range[1]);
  const args = [
    ...node.arguments.map((part) => movedText(draft, part, inside(part), indent + style.indent)),
    options,
  ];
  return `${movedText(draft, node.callee, inside(node.callee), indent)}(${args.map((text) => line + style.indent + text).join(",")}${style.trailingComma}${line})`;
}

/** Whether the call is written `callee(a, b)`, with nothing between its parts that re-laying it would lose. */
function isPlainlyWritten({ sourceCode }: Draft, { node }: LlmCall): boolean {
  const parts = [node.callee, ...node.arguments];
  const gaps = parts.map((part, index) =>
    sourceCode.text.slice(part.range[1], parts[index + 1]?.range[0] ?? node.range[1]),
  );
  return (
    node.callee.range[0] === node.range[0] &&
    !isMultiline(node.callee) &&
    gaps.join("").replaceAll(", ", "") === "()"
  );
}

/** Adds to `draft` the edits that put one call inside a policy. */
export function wrapCall(draft: Draft, call: LlmCall, off: Settings): void {
  const moved = expressionToWrap(draft.analysis.project, call);
  const index = optionsIndex(call);
  if (index === undefined && !call.sdk.wrapsWithoutSignal)
    throw new Unsafe("where this SDK takes a signal has not been checked");
  const options = index === undefined ? undefined : call.node.arguments[index];
  const own = index === undefined ? "hidden" : callerSignalOf(draft, call, options);
  const target = targetOf(draft, call);
  const ownNode = typeof own === "object" ? [own] : [];
  const hoisted = hoist(
    draft,
    moved,
    isAwaited(moved),
    typeof target === "object" && !isPure(target) ? [target] : [],
    ownNode,
  );
  const outside = (part: Node | string): string =>
    typeof part === "string" ? part : (hoisted.names.get(part) ?? draft.text(part));

  const isShadowed = descendants(moved).some(
    (node) =>
      isReference(node) && node.name === "signal" && !ownNode.some((part) => contains(part.parent!, node)),
  );
  const signal = own === "hidden" ? undefined : isShadowed ? draft.freshName("attemptSignal") : "signal";
  const settings: Settings = [...(signal ? [[call.sdk.options!.signal, signal] as const] : []), ...off];
  const renames = hoisted.edits.filter(
    ({ range }) =>
      !ownNode.some(({ parent }) => parent!.range[0] <= range[0] && range[1] <= parent!.range[1]),
  );
  const edits = [...setOptions(draft, call.node, index ?? 1, settings, hoisted.names), ...renames];
  const ownProperty = typeof own === "object" ? propertyOf(own.parent!.parent, "signal") : undefined;
  const shorthand =
    ownProperty && ownProperty.value === own && signal === "signal"
      ? edits.findIndex(({ range }) => range === own.range)
      : -1;
  if (shorthand >= 0 && !draft.sourceCode.getCommentsInside(ownProperty!).length)
    edits[shorthand] = replace(ownProperty!, "signal");

  const attemptMs = attemptMsOf(draft, call, options);
  const runOptions: Settings = [
    ["target", outside(target)],
    ...(own && own !== "hidden" ? [["signal", outside(own)] as const] : []),
    ...(attemptMs ? [["timeout.attemptMs", attemptMs] as const] : []),
  ];
  const canBreak = moved === call.node && settings.length > 0 && !options && isPlainlyWritten(draft, call);
  const text = layOutRun(draft, moved, {
    callee: `${policyName(draft, moved)}.run`,
    head: signal ? `(${draft.braces([signal === "signal" ? signal : `signal: ${signal}`])}) =>` : "() =>",
    body: (indent, width) => {
      const inline = movedText(draft, moved, edits, indent);
      const isLong = width !== Infinity && (inline.includes("\n") || inline.length > width);
      return canBreak && isLong
        ? brokenCall(draft, call, renames, objectText(draft, settings), indent)
        : inline;
    },
    options: objectText(draft, runOptions),
  });
  draft.edits.push(replace(moved, text));
}

export function wrapInPolicy(analysis: Analysis, call: LlmCall): Offer {
  const draft = new Draft(analysis);
  wrapCall(draft, call, retriesOff(analysis, call));
  return draft.offer("Wrap the call in a retry policy");
}
