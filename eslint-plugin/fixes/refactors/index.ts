import {
  type Call,
  type CallLike,
  keyOf,
  lastName,
  type Node,
  type NodeOf,
  propertyOf,
  receiverOf,
  unwrap,
} from "../../analysis/ast.js";
import { fileOf, readsOf, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { ignores } from "../../analysis/misuse/context.js";
import type { Project } from "../../analysis/project.js";
import { isRun, policyOf } from "../../analysis/retries/policies.js";
import { isSet } from "../../analysis/values/options.js";
import { originOf } from "../../analysis/values/origin.js";
import { setOptions } from "../call-options.js";
import { isPure } from "../calls/effects.js";
import { keepTags } from "../calls/typing.js";
import { type Draft, offerOf } from "../draft.js";
import { type Edit, type Offer, replace, tabStop, Unsafe } from "../edit.js";
import { reindent } from "../layout.js";
import { cacheKeyOf } from "./cache-key.js";
import { isStreamed } from "./run-kind.js";
import {
  addRunOptions,
  modelOf,
  promptOf,
  readFromRequest,
  type RunSite,
  runSiteOf,
  setFields,
  takeFromContext,
} from "./run-site.js";
import { checkSupport } from "./support.js";

// What a user may add to a run. Each compiles as it stands, and marks the parts to fill in as tab stops.

function required<T>(part: T | undefined): T {
  if (!part) throw new Unsafe("the request is not written out");
  return part;
}

function textToFill({ style: { quote } }: Draft, text: string): string {
  return `${quote}${tabStop(text)}${quote}`;
}

function addSecondModel(draft: Draft, { callback }: RunSite, models: Node, second: string): void {
  const [first, other] = models.type === "ArrayExpression" ? models.elements : [];
  if (!first || other || first.type === "SpreadElement")
    throw new Unsafe("the run may have several models already");
  if (ignores(callback, "model")) throw new Unsafe("the callback does not read the run's model");
  draft.edits.push(...draft.append(first, [second]));
}

export function addFallbackModels(draft: Draft, site: RunSite): void {
  checkSupport(draft, site, "models");
  const second = textToFill(draft, "fallback-model");
  const models = propertyOf(site.options, "models")?.value;
  if (models) return addSecondModel(draft, site, unwrap(models), second);
  const { field, id, withId } = required(modelOf(draft, site));
  const first = (id === field.value && readFromRequest(site, field)) || draft.text(id);
  draft.edits.push(...setFields(draft, site, [[field, withId(takeFromContext(draft, site, "model", id))]]));
  addRunOptions(draft, site, () => [["models", `[${first}, ${second}]`]]);
}

/** A fallback's context has no model, so its copy of the callback names the run's first. */
function firstModel(draft: Draft, site: RunSite): [NodeOf<"Property">, string][] {
  const models = propertyOf(site.options, "models")?.value;
  if (!models) return [];
  const { field, withId } = required(modelOf(draft, site));
  const first = required(models.type === "ArrayExpression" ? (models.elements[0] ?? undefined) : undefined);
  return [[field, withId(draft.text(first))]];
}

/** Leaves out of the callback's parameter what only the replaced parts read. */
function withoutUnused(
  draft: Draft,
  {
    callback: {
      params: [context],
    },
  }: RunSite,
  edits: Edit[],
): Edit[] {
  if (context?.type !== "ObjectPattern") return [];
  const isKept = ({ range }: Node): boolean =>
    !edits.some((edit) => edit.range[0] <= range[0] && range[1] <= edit.range[1]);
  const used = context.properties.filter((part) => {
    const variable = part.type === "Property" ? variableOf(part.value) : undefined;
    return !variable || readsOf(variable).some(isKept);
  });
  return [replace(context, used.length ? draft.braces(used.map((part) => draft.text(part))) : "")];
}

function addFallbackPrompt(draft: Draft, site: RunSite): void {
  checkSupport(draft, site, "fallbacks");
  const prompt = required(promptOf(site));
  const text = textToFill(draft, "A shorter prompt");
  const content = site.call!.sdk.contentIsParts ? `[${draft.braces([`text: ${text}`])}]` : text;
  const value =
    keyOf(prompt) === "messages"
      ? `[${draft.braces([`role: ${draft.quoted("user")}`, `content: ${content}`])}]`
      : text;
  const edits = setFields(draft, site, [[prompt, value], ...firstModel(draft, site)]);
  edits.push(...withoutUnused(draft, site, edits));
  const { indent, trailingComma } = draft.style;
  addRunOptions(draft, site, (line) => {
    const inner = line + indent.repeat(2);
    const call = reindent(draft, site.callback, edits, inner);
    return [
      [
        "fallbacks",
        `[${line}${indent}{${inner}name: ${textToFill(draft, "short prompt")},${inner}call: ${call}${trailingComma}${line}${indent}}${trailingComma}${line}]`,
      ],
    ];
  });
}

/** Makes the prompt the run's `input`, and gives `adapt` these handlers, each written as `kind: handler`. */
function addAdapt(draft: Draft, site: RunSite, handlers: string[]): void {
  checkSupport(draft, site, "adapt");
  const prompt = required(promptOf(site));
  const { value } = prompt;
  draft.edits.push(...setFields(draft, site, [[prompt, takeFromContext(draft, site, "input", value)]]));
  // A request that is declared with its type has lost the prompt's own, so the prompt is written again.
  const read = site.named?.isWidened ? undefined : readFromRequest(site, prompt);
  if (site.named?.isWidened && !isPure(value)) throw new Unsafe("its prompt would be worked out twice");
  const { indent, trailingComma } = draft.style;
  addRunOptions(draft, site, (line) => [
    ["input", read ?? reindent(draft, value, draft.isTypeScript ? keepTags(value) : [], line)],
    ["adapt", `{${handlers.map((text) => line + indent + text).join(",")}${trailingComma}${line}}`],
  ]);
}

function addAdaptiveRetry(draft: Draft, site: RunSite): void {
  const handler = (name: string, argument = ""): string => `${draft.use(name, site.run)}(${argument})`;
  const handlers = [`token_limit: ${handler("trimMessages", draft.braces([`keep: ${tabStop("0.5")}`]))}`];
  // A stream has been delivered by the time that its answer shows a flaw.
  if (!isStreamed(draft.analysis.project, site))
    handlers.push(
      `incomplete_output: ${handler("askForLess", textToFill(draft, "Keep the reply much shorter."))}`,
      `format: ${handler("stricterFormat")}`,
    );
  addAdapt(draft, site, handlers);
}

export function addRepair(draft: Draft, site: RunSite): void {
  checkSupport(draft, site, "repair");
  const repair = `${draft.use("repair", site.run)}()`;
  if (propertyOf(site.options, "input"))
    draft.edits.push(...setOptions(draft, site.run, 1, [["adapt.format", repair]]));
  else addAdapt(draft, site, [`format: ${repair}`]);
}

function addCacheFallback(draft: Draft, site: RunSite): void {
  checkSupport(draft, site, "cache");
  const store = draft.declare(`${draft.use("memoryCache", site.run)}()`, "answers", "lastAnswers");
  const key = tabStop(cacheKeyOf(draft, site).join(", ") || draft.quoted("answer"));
  addRunOptions(draft, site, () => [
    ["cache", draft.braces([`store: ${store}`, `key: [${key}]`, `ttlMs: ${tabStop("3_600_000")}`])],
  ]);
}

export function addDegradedResult(draft: Draft, site: RunSite): void {
  checkSupport(draft, site, "degrade");
  const { indent, semicolon } = draft.style;
  const standIn =
    lastName(site.run.callee) === "stream"
      ? "a chunk, or a list of them"
      : "a stand-in of the same type as the call's result";
  addRunOptions(draft, site, (line) => [
    [
      "degrade",
      `(failure) => {${line}${indent}// Return ${standIn}.${line}${indent}${tabStop("throw failure.error")}${semicolon}${line}}`,
    ],
  ]);
}

function addBreakerSettings(draft: Draft, made: CallLike | undefined): void {
  const { project } = draft.analysis;
  if (!made || fileOf(made) !== project.file || isSet(project, made.arguments[0], "breaker"))
    throw new Unsafe("the policy is made elsewhere, or has them");
  draft.edits.push(
    ...setOptions(draft, made, 0, [
      ["breaker.threshold", tabStop("5")],
      ["breaker.resetAfterMs", tabStop("30_000")],
    ]),
  );
}

const FOR_A_RUN = {
  "Add fallback models": addFallbackModels,
  "Add a fallback prompt": addFallbackPrompt,
  "Add adaptive retry": addAdaptiveRetry,
  "Add a cache fallback": addCacheFallback,
  "Add a degraded result": addDegradedResult,
};

/** Whether the call is a run or makes a policy, which are what can be added to. */
export function isRefactorable(project: Project, call: Call): boolean {
  return (
    isRun(project, call) ||
    (originOf(call.callee).name === "policy" && policyOf(project, call)?.calls[0] === call)
  );
}

export function refactoringsOf(analysis: Analysis, call: Call): Offer[] {
  const { project } = analysis;
  const isPolicy = !isRun(project, call);
  const site = isPolicy ? undefined : runSiteOf(analysis, call);
  const made = isPolicy ? call : policyOf(project, receiverOf(call))?.calls[0];
  return [
    ...Object.entries(FOR_A_RUN).flatMap(([title, refactor]) =>
      site ? offerOf(analysis, call, title, (draft) => refactor(draft, site)) : [],
    ),
    ...offerOf(analysis, call, "Add breaker settings", (draft) => addBreakerSettings(draft, made)),
  ];
}
