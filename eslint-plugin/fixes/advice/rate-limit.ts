import { type Call, type CallLike, type Node, propertyOf, unwrap } from "../../analysis/ast.js";
import { importNameOf } from "../../analysis/files/paths.js";
import type { Analysis } from "../../analysis/index.js";
import { routeOf } from "../../analysis/protecting-calls.js";
import { isSet, optionOf, soleConstant } from "../../analysis/values/options.js";
import { mergeInto, objectText, setOptions, type Settings } from "../call-options.js";
import { type Draft, offerOf } from "../draft.js";
import { type Edit, insert, type Offer, tabStop, Unsafe } from "../edit.js";
import { isLowEnough, isWrittenOut, type Remedy } from "./remedy.js";

// The advice that is followed in a policy's `rateLimit`, which is one entry or a list of them.

const TIME_LIMIT = /timeout|signal/i;

function entriesOf({ project }: Analysis, policy: CallLike): Node[] {
  return optionOf(project, policy.arguments[0], "rateLimit").flatMap((value): Node[] => {
    if (value.kind === "array") return value.node.elements.filter((entry) => entry !== null);
    return value.kind === "object" ? [value.node] : [];
  });
}

function constantIn({ project }: Analysis, entry: Node, field: string): unknown {
  return soleConstant(optionOf(project, entry, field));
}

function fieldOf({ option }: Remedy): string {
  return option.split(".")[1] ?? "requestsPerMinute";
}

/** Whether the policy has a limit for those requests, and none above the advised one if the advice gives a number. */
export function hasRateLimit(analysis: Analysis, policy: CallLike, remedy: Remedy): boolean {
  const entries = entriesOf(analysis, policy);
  const own = entries.filter((entry) => remedy.for && constantIn(analysis, entry, "for") === remedy.for);
  const applying = own.length ? own : entries.filter((entry) => !propertyOf(entry, "for"));
  return applying.some((entry) => isLowEnough(constantIn(analysis, entry, fieldOf(remedy)), remedy));
}

/**
 * Whether the call's runs may be ended in a queue. Below a client or a model, each request can bring a limit of its
 * own, so any mention of one counts, here and in the files that import this one.
 */
export function mayHaveTimeLimit({ project, sourceCode }: Analysis, call: Call, policy: CallLike): boolean {
  const [, options] = call.arguments;
  const isLimited = (owner: Node | undefined): boolean =>
    ["timeout.totalMs", "timeout.waitMs"].some((option) => isSet(project, owner, option));
  if (
    !isWrittenOut(options) ||
    propertyOf(options, "signal") ||
    [options, policy.arguments[0]].some(isLimited)
  )
    return true;
  if (routeOf(call) === "run") return false;
  const specifier = `/${importNameOf(project.absolutePath)}`;
  return project
    .filesWhere((text) => text.includes(specifier) && TIME_LIMIT.test(text))
    .some((file) => file !== project.file || TIME_LIMIT.test(sourceCode.text));
}

function isLiteralEntry(entry: Node | null): boolean {
  const isLiteral = (part: Node): boolean => part.type === "Property" && part.value.type === "Literal";
  return entry?.type === "ObjectExpression" && entry.properties.every(isLiteral);
}

function addEntry(draft: Draft, policy: CallLike, selector: string, limit: Settings): Edit[] {
  const entry = objectText(draft, [["for", draft.quoted(selector)], ...limit]);
  const written = propertyOf(policy.arguments[0], "rateLimit")?.value;
  const given = written && unwrap(written);
  const entries = given?.type === "ArrayExpression" ? given.elements : given ? [given] : [];
  if (!entries.length) return setOptions(draft, policy, 0, [["rateLimit", `[${entry}]`]]);
  // An entry for the model would override a general one, which may be lower.
  if (!entries.every(isLiteralEntry)) throw new Unsafe("its limits are computed");
  const same = entries.find((other) => constantIn(draft.analysis, other!, "for") === selector);
  if (same) return mergeInto(draft, same, limit);
  return given!.type === "ArrayExpression"
    ? draft.append(entries.at(-1)!, [entry])
    : [insert(given!.range[0], "["), insert(given!.range[1], `, ${entry}]`)];
}

/** For the `policy(...)` in the analysed file. Where the log gives no limit, it is left to fill in. */
export function rateLimitOffers(analysis: Analysis, policy: CallLike, remedy: Remedy): Offer[] {
  const { for: selector, value } = remedy;
  if (!selector || !isWrittenOut(policy.arguments[0])) return [];
  const field = fieldOf(remedy);
  const title = `Limit ${selector} to ${value ?? "your provider's"} ${field.replace("PerMinute", "")} a minute`;
  const limit: Settings = [[field, value === undefined ? tabStop("500") : String(value)]];
  return offerOf(analysis, policy, title, (draft) =>
    draft.edits.push(...addEntry(draft, policy, selector, limit)),
  );
}
