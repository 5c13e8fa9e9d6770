import {
  callOf,
  contains,
  isCall,
  isFunction,
  lastName,
  memoize,
  type Node,
  ownCode,
} from "../analysis/ast.js";
import {
  isImported,
  lookUp,
  type Scope,
  scopeOf,
  type Variable,
  variableOf,
  writesOf,
} from "../analysis/files/source-file.js";
import { policyOf } from "../analysis/retries/policies.js";
import { originOf } from "../analysis/values/origin.js";
import type { PluginSettings } from "../settings.js";
import { objectText, type Settings } from "./call-options.js";
import type { Draft } from "./draft.js";
import { Unsafe } from "./edit.js";
import { denoFolderOf, findPolicyFile, POLICY_EXPORT } from "./policy-file.js";
import { findBlock, hoistedCodeAround } from "./script-block.js";
import { importsBack, specifierFor } from "./specifier.js";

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

/** Whether code that runs ahead of the declaration `id` may come to `place`, which is in a function or a class. */
function mayRunBefore({ analysis: { project } }: Draft, id: Node, place: Node): boolean {
  const startsOwnCode = (node: Node): boolean =>
    "callee" in node && variableOf(node.callee) !== undefined && originOf(node.callee).module === undefined;
  return project.file.statements
    .filter(({ range }) => range[1] <= id.range[0])
    .some((statement) => ownCode(statement).some((node) => node === place || startsOwnCode(node)));
}

function policyInScope(draft: Draft, place: Node): string | undefined {
  const here = scopeOf(place);
  for (let scope: Scope | null = here; scope; scope = scope.upper) {
    const found = candidatesIn(scope).find((variable) => {
      const id = variable.identifiers[0]!;
      const isLater = scope!.variableScope !== here.variableScope;
      // A client is often made while its module loads.
      const isReady = isLater
        ? place.type !== "NewExpression" || !mayRunBefore(draft, id, place)
        : id.range[0] < place.range[0];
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

/** The policy that the setting names, or else the one in the package's policy file. */
function sharedPolicy({ analysis: { project }, isTypeScript, header }: Draft): PluginSettings["policy"] {
  if (project.settings.policy) return project.settings.policy;
  const scriptFormat = header.isCommonJs ? "cjs" : "esm";
  const format = isTypeScript ? "ts" : scriptFormat;
  const file = project.once(findPolicyFile, format, undefined, undefined, () =>
    findPolicyFile(project.absolutePath, format, project.cwd),
  );
  // A function for Deno is deployed without the Node app round it.
  const isForNode = file && header.isDeno && !denoFolderOf(file);
  return file && !isForNode ? { name: POLICY_EXPORT, from: file } : undefined;
}

/** The policy for an edit at `place`: the one in scope, else the shared one, else one declared in the file. */
export function policyName(draft: Draft, place: Node): string {
  const inScope = policyInScope(draft, place);
  if (inScope) return inScope;
  const shared = sharedPolicy(draft);
  const specifier = shared && specifierFor(draft.analysis, shared.from);
  if (specifier && place.type === "NewExpression" && importsBack(draft.analysis, specifier))
    throw new Unsafe("the policy's file imports its client, which would then be made before the policy");
  if (specifier) return draft.use(shared.name, place, specifier);
  draft.declaresPolicy = true;
  return draft.declare(`${draft.use("policy", draft.block.statements.at(-1)!)}()`, "llm", "llmPolicy");
}

/** The arguments of an adapter such as `protectedFetch`: the policy, and its options if it has any. */
export function adapterArguments(draft: Draft, place: Node, options: Settings, policy?: string): string {
  const name = policy ?? policyName(draft, place);
  return options.length ? `${name}, ${objectText(draft, options)}` : name;
}
