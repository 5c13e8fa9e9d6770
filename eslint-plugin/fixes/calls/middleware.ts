import {
  type CallLike,
  descendants,
  isCall,
  isFunction,
  keyOf,
  type Node,
  propertyOf,
  unwrap,
} from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { dependenciesOf, hasRelease } from "../../analysis/files/manifests.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { memberOf } from "../../analysis/values/members.js";
import { optionOf } from "../../analysis/values/options.js";
import type { Value } from "../../analysis/values/value.js";
import { PACKAGE } from "../../settings.js";
import { mergeInto, type Settings } from "../call-options.js";
import type { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";
import { offerAt, placeOf } from "../elsewhere.js";
import { movedText } from "../layout.js";
import { adapterArguments } from "../policy-name.js";
import { nameForCall, nameForClient } from "../run-names/index.js";
import { indentOf, LINE_WIDTH } from "../style.js";
import { wholeClient } from "./clients.js";
import { offPerClient } from "./retry-switch.js";
import { takeoverOf } from "./takeover.js";

const PROVIDER_PACKAGE = /^ai$|ai-sdk|ai-provider/;
const MAKES_NO_MODEL = /^ai$|^@ai-sdk\/(react|vue|svelte|angular|rsc|mcp|provider.*)$/;

export function isProviderModel(value: Value): boolean {
  return (
    value.kind === "external" &&
    PROVIDER_PACKAGE.test(value.module) &&
    /(?<!^LanguageModel)\(\)$/.test(value.path)
  );
}

/** One that cannot be traced may be, unless it is made by a call in a project that has a provider's package. */
function mayBeId({ absolutePath }: Project, models: Value[], written: Node | undefined): boolean {
  const isText = (model: Value): boolean =>
    model.kind === "constant" || (model.kind === "external" && model.path.startsWith("process.env"));
  const isProvider = (name: string): boolean => PROVIDER_PACKAGE.test(name) && !MAKES_NO_MODEL.test(name);
  const isMade = isCall(written && unwrap(written)) && dependenciesOf(absolutePath).some(isProvider);
  return models.some(isText) || !(isMade || models.some(isProviderModel));
}

/** A framework may take a function that chooses the model, or the options from which it makes one. */
function describesModel(project: Project, value: Value): boolean {
  if (value.kind === "object") return !memberOf(project, [value], "specificationVersion").length;
  return value.kind === "function";
}

function choosesModelPerStep({ project }: Analysis, options: Node): boolean {
  return ["prepareStep", "prepareCall"]
    .flatMap((name) => optionOf(project, options, name))
    .some(
      (value) =>
        "node" in value &&
        isFunction(value.node) &&
        descendants(value.node.body).some((node) => node.type === "Property" && keyOf(node) === "model"),
    );
}

/** The variable that holds the model, where that is not written in the options themselves. */
function holderOfModel(project: Project, options: Node): Node | undefined {
  const object = unwrap(options);
  const holders: Node[] =
    object.type === "ObjectExpression"
      ? object.properties.flatMap((part) => (part.type === "SpreadElement" ? part.argument : []))
      : [object];
  const [holder, other] = holders.filter((node) => optionOf(project, node, "model").length);
  return holder?.type === "Identifier" && !other ? holder : undefined;
}

/** `policy` is the code for the policy, if that is settled. */
export function wrapModel(
  draft: Draft,
  { sdk }: LlmCall,
  holder: CallLike,
  runOptions: Settings,
  policy?: string,
): void {
  const { project } = draft.analysis;
  if (hasRelease(project, "ai", "5") === false)
    throw new Unsafe("the middleware needs release 5 or later of the AI SDK");
  const [options] = holder.arguments;
  const written = propertyOf(options, "model")?.value;
  const source = written ?? (options && holderOfModel(project, options));
  if (!options || !source) throw new Unsafe("its model is not written in the call");
  if (choosesModelPerStep(draft.analysis, options))
    draft.check("the models that it chooses for a step can do without the policy");
  const models = optionOf(project, options, "model");
  const isOwn = sdk.modules.test("ai");
  // Another framework makes a model of an id in a way of its own.
  if (!isOwn && models.some((model) => model.kind === "constant" || describesModel(project, model)))
    throw new Unsafe(
      "its model is an id, a function or a set of options, and middleware needs a provider's model object",
    );
  const needsGateway = isOwn && mayBeId(project, models, written);
  const hasGateway = hasRelease(project, "ai", "5.0.36") !== false;
  if (needsGateway && !hasGateway) draft.check("its model is a provider's model object, not an id");
  const ids = needsGateway && hasGateway ? `, ${draft.use("gateway", holder, "ai")}` : "";

  // `wrap` waits as long as the AI SDK does.
  const settings = runOptions.filter(([path]) => path !== "backoff.baseMs");
  const given = adapterArguments(draft, holder, settings, policy);
  const middleware = `${draft.use("policyMiddleware", holder, `${PACKAGE}/ai-sdk`)}(${given})`;
  const model = (indent: string): string =>
    (written ? movedText(draft, written, [], indent) : `${draft.text(source)}.model`) + ids;
  const { indent, newline, trailingComma } = draft.style;
  const line = newline + indentOf(draft.sourceCode, source);
  const ownsLine = written?.parent!.loc.start.column === line.length - newline.length;
  const fits = !ownsLine || `${line}model: ${middleware}.wrap(${model("")})`.length < LINE_WIDTH;
  const argument = fits ? model("") : `${line}${indent}${model(indent)}${trailingComma}${line}`;
  const off = isOwn ? [] : offPerClient({ sdk });
  draft.edits.push(...mergeInto(draft, options, [["model", `${middleware}.wrap(${argument})`], ...off]));
}

/** Retries each model step by itself, so that no tool runs twice and a stream's errors are seen. */
export function addMiddleware(analysis: Analysis, call: LlmCall): Offer {
  const project = call.sdk.hasNoClient ? analysis.project : analysis.project.searcher;
  const { origins, calls } = call.sdk.hasNoClient
    ? { origins: [call.node], calls: [call] }
    : wholeClient(project, call);
  const { checks, options, covers } = takeoverOf(project, calls);
  const offer = offerAt(
    analysis,
    "Retry each model step with the policy middleware",
    origins.map(placeOf),
    (draft, holder) => {
      const name = call.sdk.hasNoClient ? nameForCall(draft, call) : nameForClient(draft, holder);
      draft.check(...checks);
      wrapModel(draft, call, holder, [...name, ...options]);
    },
  );
  return { ...offer, covers };
}
