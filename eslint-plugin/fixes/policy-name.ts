import path from "node:path";
import { callOf, contains, isCall, isFunction, lastName, memoize, type Node } from "../analysis/ast.js";
import { isComponent } from "../analysis/files/file-types.js";
import { compilerOptionsFor } from "../analysis/files/locate.js";
import { relativePath } from "../analysis/files/paths.js";
import {
  isImported,
  lookUp,
  type Scope,
  scopeOf,
  type Variable,
  writesOf,
} from "../analysis/files/source-file.js";
import type { Analysis } from "../analysis/index.js";
import { policyOf } from "../analysis/retries/policies.js";
import { originOf } from "../analysis/values/origin.js";
import type { PluginSettings } from "../settings.js";
import { objectText, type Settings } from "./call-options.js";
import type { Draft } from "./draft.js";
import { findPolicyFile, POLICY_EXPORT } from "./policy-file.js";
import { findBlock, hoistedCodeAround } from "./script-block.js";

const POLICY_NAME = /^(llm|recourse|retry|resilience|(\w*P|p)olicy)$/;

/** The variables of a scope whose declarations suggest a policy. Tracing them all would read every import. */
const candidatesIn = memoize((scope: Scope): Variable[] =>
  scope.variables.filter(({ name, defs: [definition], identifiers: [id], references }) => {
    const node: Node | undefined = definition?.node;
    if (
      !node ||
      !id ||
      definition!.type === "Type" ||
      isFunction(node) !== (definition!.type === "Parameter")
    )
      return false;
    if (
      node.type === "VariableDeclarator" &&
      isCall(node.init) &&
      originOf(node.init.callee).name === "policy"
    )
      return true;
    if (references.some(({ identifier }) => callOf(identifier))) return false;
    const type = id.typeAnnotation?.typeAnnotation;
    return (
      POLICY_NAME.test(name) || (type?.type === "TSTypeReference" && lastName(type.typeName) === "Policy")
    );
  }),
);

/** Whether code at `place` can still use the name `id` once its component has been compiled. */
function staysInSight({ analysis, block }: Draft, id: Node, place: Node): boolean {
  const home = findBlock(analysis, id);
  if (home !== block) return Boolean(home?.isShared);
  const hoisted = hoistedCodeAround(analysis, place);
  return !hoisted || contains(hoisted, id) || isImported(id);
}

function policyInScope(draft: Draft, place: Node): string | undefined {
  const here = scopeOf(place);
  for (let scope: Scope | null = here; scope; scope = scope.upper) {
    const found = candidatesIn(scope).find((variable) => {
      const id = variable.identifiers[0]!;
      const isReady = id.range[0] < place.range[0] || scope!.variableScope !== here.variableScope;
      const isConstant = !writesOf(variable).length && !id.optional;
      return (
        isReady &&
        isConstant &&
        staysInSight(draft, id, place) &&
        lookUp(place, variable.name) === variable &&
        policyOf(draft.analysis.project, id)
      );
    });
    if (found) return found.name;
  }
  return undefined;
}

/** How a file names another that is in TypeScript: as its own imports do, or else as its tsconfig demands. */
function endingForTypeScript({ project }: Analysis, file: string): string {
  const local = project.file.statements.flatMap((node) =>
    node.type === "ImportDeclaration" &&
    /^\.(?!.*\.(json|s?css|svg|png)$)/.test(node.source.value) &&
    !isComponent(node.source.value)
      ? node.source.value
      : [],
  );
  if (local.length) {
    const language = /\.[cm]?([jt]s)x?$/.exec(local[0]!)?.[1];
    return language ? `.${language}` : "";
  }
  const { module = "", allowImportingTsExtensions } = compilerOptionsFor(file);
  if (!/^node(1|2|next)/i.test(module)) return "";
  return allowImportingTsExtensions ? ".ts" : ".js";
}

/** The setting's `from` as this file has to spell it. Absent in the shared file itself. */
function specifierFor({ analysis }: Draft, from: string): string | undefined {
  if (!from.startsWith(".") && !path.isAbsolute(from)) return from;
  const target = path.resolve(analysis.project.cwd, from);
  const file = analysis.project.absolutePath;
  const bare = (name: string): string => name.replace(/\.[cm]?[jt]sx?$/, "");
  if (bare(target) === bare(file)) return undefined;
  const relative = relativePath(path.dirname(file), target);
  const specifier = relative.startsWith("../") ? relative : `./${relative}`;
  return /\.tsx?$/.test(from) ? bare(specifier) + endingForTypeScript(analysis, file) : specifier;
}

/** The policy that the setting names, or else the one in the package's policy file. */
function sharedPolicy({ analysis: { project }, isTypeScript, header }: Draft): PluginSettings["policy"] {
  if (project.settings.policy) return project.settings.policy;
  const scriptFormat = header.isCommonJs ? "cjs" : "esm";
  const format = isTypeScript ? "ts" : scriptFormat;
  const file = project.once(findPolicyFile, format, undefined, undefined, () =>
    findPolicyFile(project.absolutePath, format),
  );
  return file ? { name: POLICY_EXPORT, from: file } : undefined;
}

/** The policy for an edit at `place`: the one in scope, else the shared one, else one declared in the file. */
export function policyName(draft: Draft, place: Node): string {
  const inScope = policyInScope(draft, place);
  if (inScope) return inScope;
  const shared = sharedPolicy(draft);
  const specifier = shared && specifierFor(draft, shared.from);
  if (specifier) return draft.use(shared.name, place, specifier);
  draft.declaresPolicy = true;
  return draft.declare(`${draft.use("policy", draft.block.statements.at(-1)!)}()`, "llm", "llmPolicy");
}

/** The arguments of an adapter such as `protectedFetch`: the policy, and its options if it has any. */
export function adapterArguments(draft: Draft, place: Node, options: Settings, policy?: string): string {
  const name = policy ?? policyName(draft, place);
  return options.length ? `${name}, ${objectText(draft, options)}` : name;
}
