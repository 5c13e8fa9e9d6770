import { bedrock } from "../../sdks/bedrock.js";
import {
  type Call,
  contains,
  descendants,
  isCall,
  isFunction,
  keyOf,
  lastName,
  type Node,
  propertyOf,
  receiverOf,
  wrapped,
} from "../../analysis/ast.js";
import { fileOf, isReference, readsOf, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { policyOf } from "../../analysis/retries/policies.js";
import { setOptions } from "../call-options.js";
import { Draft } from "../draft.js";
import { attempt, type Edit, insert, isOffer, type Offer, replace, tabStop, Unsafe } from "../edit.js";
import { reindent } from "../layout.js";
import { addRunOptions, modelIdOf, promptOf, type RunSite, runSiteOf, takeFromContext } from "./run-site.js";

// What a user may add to a run. Each compiles as it stands, and marks the parts to fill in as tab stops.

function required<T>(part: T | undefined): T {
  if (!part) throw new Unsafe("the request is not written out");
  return part;
}

function textToFill({ style: { quote } }: Draft, text: string): string {
  return `${quote}${tabStop(text)}${quote}`;
}

function addFallbackModels(draft: Draft, site: RunSite): void {
  const model = required(modelIdOf(site));
  takeFromContext(draft, site, "model", model);
  addRunOptions(draft, site, () => [
    ["models", `[${draft.text(model)}, ${textToFill(draft, "fallback-model")}]`],
  ]);
}

/** A fallback's context has no model, so its copy of the callback names the run's first. */
function withFirstModel(draft: Draft, site: RunSite): Edit[] {
  const models = propertyOf(site.options, "models")?.value;
  if (!models) return [];
  const id = required(modelIdOf(site));
  const first = draft.text(
    required(models.type === "ArrayExpression" ? (models.elements[0] ?? undefined) : undefined),
  );
  return [
    id.parent?.type === "Property" ? replace(id.parent, `${keyOf(id.parent)}: ${first}`) : replace(id, first),
  ];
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
  const prompt = required(promptOf(site));
  const text = textToFill(draft, "A shorter prompt");
  const content = site.call!.sdk === bedrock ? `[${draft.braces([`text: ${text}`])}]` : text;
  const value =
    keyOf(prompt) === "messages"
      ? `[${draft.braces([`role: ${draft.quoted("user")}`, `content: ${content}`])}]`
      : text;
  const edits = [replace(prompt, `${keyOf(prompt)}: ${value}`), ...withFirstModel(draft, site)];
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

/** Out of the request, TypeScript would widen `role: "user"` to a string. */
function keepLiterals(draft: Draft, node: Node): Edit[] {
  const tags = descendants(node).filter(
    (part) =>
      part.type === "Literal" &&
      part.parent.type === "Property" &&
      part.parent.value === part &&
      /^(role|type|detail|media_type|format)$/.test(keyOf(part.parent) ?? ""),
  );
  return draft.isTypeScript ? tags.map(({ range }) => insert(range[1], " as const")) : [];
}

function addAdaptiveRetry(draft: Draft, site: RunSite): void {
  const { value } = required(promptOf(site));
  const isChat =
    propertyOf(site.request, "messages") || /responses|generate(Text|Object|Content)/.test(site.call!.method);
  if (!isChat) throw new Unsafe("its input is not a prompt");
  takeFromContext(draft, site, "input", value);
  const handler = (name: string, argument = ""): string => `${draft.use(name, site.run)}(${argument})`;
  const handlers = [
    `token_limit: ${handler("trimMessages", draft.braces([`keep: ${tabStop("0.5")}`]))}`,
    `incomplete_output: ${handler("askForLess", textToFill(draft, "Keep the reply much shorter."))}`,
    `format: ${handler("stricterFormat")}`,
  ];
  const { indent, trailingComma } = draft.style;
  addRunOptions(draft, site, (line) => [
    ["input", reindent(draft, value, keepLiterals(draft, value), line)],
    ["adapt", `{${handlers.map((text) => line + indent + text).join(",")}${trailingComma}${line}}`],
  ]);
}

/** What the answer depends on: the data that the call's arguments read, with whatever `input` the run has. */
function inputsOf(draft: Draft, site: RunSite): string[] {
  const input = propertyOf(site.options, "input")?.value;
  const isData = (node: Node): boolean =>
    node.type === "ThisExpression" ||
    (isReference(node) &&
      !node.parent.type.startsWith("TST") &&
      variableOf(node)?.defs.some(
        ({ name, node: declaration }) =>
          !contains(site.callback, name) && !(isFunction(declaration) && declaration.id === name),
      ) === true);
  const code = [
    ...(input ? [input] : []),
    ...(site.callback.body.type === "BlockStatement" || !site.call
      ? [site.callback.body]
      : site.call.node.arguments),
  ];
  const paths = code
    .flatMap((part) => descendants(part).filter(isData))
    .flatMap((root) => {
      let path: Node = root;
      while (
        path.parent?.type === "MemberExpression" &&
        path.parent.object === path &&
        !path.parent.computed &&
        !path.parent.optional
      )
        path = path.parent;
      const { parent } = wrapped(path);
      if (!((isCall(parent) || parent?.type === "NewExpression") && parent.callee === path)) return path;
      return path.type === "MemberExpression" &&
        path.object.type !== "ThisExpression" &&
        parent !== site.call?.node
        ? path.object
        : [];
    });
  return [
    ...new Set(
      paths.filter((path) => !/schema|signal/i.test(lastName(path))).map((path) => draft.text(path)),
    ),
  ];
}

function addCacheFallback(draft: Draft, site: RunSite): void {
  const store = draft.declare(`${draft.use("memoryCache", site.run)}()`, "answers", "lastAnswers");
  const key = tabStop(inputsOf(draft, site).join(", ") || draft.quoted("answer"));
  addRunOptions(draft, site, () => [
    ["cache", draft.braces([`store: ${store}`, `key: [${key}]`, `ttlMs: ${tabStop("3_600_000")}`])],
  ]);
}

function addDegradedResult(draft: Draft, site: RunSite): void {
  const { indent, semicolon } = draft.style;
  addRunOptions(draft, site, (line) => [
    [
      "degrade",
      `(failure) => {${line}${indent}// Return a stand-in of the same type as the call's result.${line}${indent}${tabStop("throw failure.error")}${semicolon}${line}}`,
    ],
  ]);
}

function addBreakerSettings(draft: Draft, { run }: RunSite): void {
  const { project } = draft.analysis;
  const [made] = policyOf(project, receiverOf(run))?.calls ?? [];
  if (!made || fileOf(made) !== project.file || propertyOf(made.arguments[0], "breaker"))
    throw new Unsafe("the policy is made elsewhere, or has them");
  draft.edits.push(
    ...setOptions(draft, made, 0, [
      ["breaker.threshold", tabStop("5")],
      ["breaker.resetAfterMs", tabStop("30_000")],
    ]),
  );
}

const REFACTORINGS = {
  "Add fallback models": addFallbackModels,
  "Add a fallback prompt": addFallbackPrompt,
  "Add adaptive retry": addAdaptiveRetry,
  "Add a cache fallback": addCacheFallback,
  "Add a degraded result": addDegradedResult,
  "Add breaker settings": addBreakerSettings,
};

export function refactoringsOf(analysis: Analysis, run: Call): Offer[] {
  const site = runSiteOf(analysis, run);
  const outcomes = Object.entries(site ? REFACTORINGS : {}).map(([title, refactor]) =>
    attempt(() => {
      const draft = new Draft(analysis);
      refactor(draft, site!);
      return draft.offer(title);
    }),
  );
  return outcomes.filter(isOffer);
}
