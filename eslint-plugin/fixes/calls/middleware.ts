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
import { hasRelease } from "../../analysis/files/manifests.js";
import { fileOf, lookUp, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { memberOf } from "../../analysis/values/members.js";
import { optionOf } from "../../analysis/values/options.js";
import { externalsIn, isOpaque, type Value } from "../../analysis/values/value.js";
import { PACKAGE } from "../../settings.js";
import { mergeInto, type Settings } from "../call-options.js";
import { Draft } from "../draft.js";
import { type Offer, Unsafe } from "../edit.js";
import { layOutObject, movedText } from "../layout.js";
import { adapterArguments } from "../policy-name.js";
import { nameForCall, nameForClient } from "../run-names/index.js";
import { checkCallers } from "./callers.js";
import { editableClient } from "./clients.js";
import { checkReplacedRetries, patienceOf } from "./retry-switch.js";

const PROVIDER_PACKAGE = /^ai$|ai-sdk|ai-provider/;

export function isProviderModel(value: Value): boolean {
  return (
    value.kind === "external" &&
    PROVIDER_PACKAGE.test(value.module) &&
    /(?<!^LanguageModel)\(\)$/.test(value.path)
  );
}

/** `provider(id)`, where the provider itself came from a factory. */
function callsProvider(model: Node | undefined): boolean {
  const definition =
    isCall(model) && model.arguments.length === 1 ? variableOf(model.callee)?.defs[0]?.node : undefined;
  const made = definition?.type === "VariableDeclarator" ? definition.init : undefined;
  return isCall(made?.type === "AwaitExpression" ? made.argument : made);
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
        !("node" in value) ||
        !isFunction(value.node) ||
        descendants(value.node.body).some((node) => node.type === "Property" && keyOf(node) === "model"),
    );
}

/** `off` is the option that turns the SDK's retries off. `policy` is the code for the policy, if that is settled. */
export function wrapModel(
  draft: Draft,
  holder: CallLike,
  runOptions: Settings,
  off: string,
  policy?: string,
): void {
  const { project } = draft.analysis;
  const [options] = holder.arguments;
  const written = propertyOf(options, "model")?.value;
  if (!options || (!written && options.type !== "Identifier"))
    throw new Unsafe("its model is not written in the call");
  if (choosesModelPerStep(draft.analysis, options))
    throw new Unsafe("it may choose another model for each step");
  const models = optionOf(project, options, "model");
  if (models.some(({ kind }) => kind === "constant"))
    throw new Unsafe("its model is an id, and middleware needs a provider's model object");
  if (models.some((model) => describesModel(project, model)))
    throw new Unsafe(
      "its model is a function or a set of options, and middleware needs a provider's model object",
    );
  const isTraced =
    (models.length > 0 && models.every(isProviderModel)) ||
    (models.every(isOpaque) && callsProvider(written && unwrap(written)));
  if (!isTraced) draft.check("its model is a provider's model object, not an id");

  const wrap = draft.use("wrapLanguageModel", holder, "ai");
  // The type `LanguageModel` admits ids too, whatever the value is.
  const files = [project.file, ...externalsIn(models).flatMap(({ calls }) => calls.map(fileOf))];
  const needsCast =
    draft.isTypeScript && (!isTraced || files.some(({ ast }) => lookUp(ast, "LanguageModel")));
  const model = (indent: string): string => {
    const text = written ? movedText(draft, written, [], indent) : `${draft.text(options)}.model`;
    const operand = written && /Conditional|Logical/.test(written.type) ? `(${text})` : text;
    return needsCast ? `${operand} as Parameters<typeof ${wrap}>[0][${draft.quoted("model")}]` : text;
  };
  const given = adapterArguments(draft, holder, runOptions, policy);
  const middleware = `middleware: ${draft.use("policyMiddleware", holder, `${PACKAGE}/ai-sdk`)}(${given})`;
  const argument = layOutObject(draft, written ?? options, wrap.length, (indent) => [
    model(indent) === "model" ? "model" : `model: ${model(indent)}`,
    middleware,
  ]);
  draft.edits.push(
    ...mergeInto(draft, options, [
      ["model", `${wrap}(${argument})`],
      [off, "0"],
    ]),
  );
}

/** Retries each model step by itself, so that no tool runs twice and a stream's errors are seen. */
export function addMiddleware(analysis: Analysis, call: LlmCall): Offer {
  if (hasRelease(analysis.project, "ai", "5") === false)
    throw new Unsafe("the middleware needs release 5 or later of the AI SDK");
  const { retries, modules } = call.sdk;
  if (!modules.test("ai") && !hasRelease(analysis.project, "ai", "5"))
    throw new Unsafe("the middleware needs the `ai` package, which the project does not have");
  const draft = new Draft(analysis, call.node);
  checkCallers(draft, call);
  checkReplacedRetries(draft, call);
  const agent = call.sdk.hasNoClient ? undefined : editableClient(analysis, call);
  const name = agent ? nameForClient(draft, agent) : nameForCall(draft, call);
  for (const holder of agent?.origins ?? [call.node])
    wrapModel(draft, holder, [...name, ...patienceOf(analysis, call)], (retries!.client ?? retries!.call)!);
  return draft.offer("Retry each model step with the policy middleware");
}
