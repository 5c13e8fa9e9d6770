import { type Call, closest, descendants, isFunction, memoize, type Node } from "../../analysis/ast.js";
import { isDeclaredIn, isReference, type SourceFile, variableOf } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import { originOf } from "../../analysis/values/origin.js";
import { Draft } from "../draft.js";
import { type Offer, replace, Unsafe } from "../edit.js";
import { addToHeader } from "../header.js";
import { reindent } from "../layout.js";

/** How many variables, and globals that are not declared, have each name. */
const namesIn = memoize(({ scopes }: SourceFile) => {
  const declared = scopes.scopes.flatMap(({ variables }) => variables.map(({ name }) => name));
  const globals = scopes.globalScope!.through.map(({ identifier }) => identifier.name);
  const counts = new Map<string, number>();
  for (const name of [...declared, ...globals]) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
});

/** Whether a part of the policy's options means the same right below the imports. */
function canMove(made: Call, part: Node): boolean {
  if (/^(This|Await|Yield)Expression$|^Super$/.test(part.type)) return false;
  if (!isReference(part) || isDeclaredIn(made, part)) return true;
  const definition = variableOf(part)?.defs[0];
  if (!definition) return part.name !== "arguments";
  return originOf(part).module !== undefined && !closest(definition.node, isFunction);
}

/** Moves the declaration `const llm = policy()` itself, if its name is free in the whole file. */
function moveDeclaration(draft: Draft, made: Call, code: string): boolean {
  const { analysis, sourceCode } = draft;
  const declarator = made.parent;
  if (declarator.type !== "VariableDeclarator" || declarator.id.type !== "Identifier") return false;
  const statement = declarator.parent;
  const next = sourceCode.getTokenAfter(statement, { includeComments: true })!;
  const isMovable =
    statement.parent.type === "BlockStatement" &&
    statement.parent.body[0] === statement &&
    statement.declarations.length === 1 &&
    !declarator.id.typeAnnotation &&
    !draft.block.isComponent &&
    !sourceCode.getCommentsBefore(statement).length &&
    next.loc.start.line > statement.loc.end.line &&
    namesIn(analysis.project.file).get(declarator.id.name) === 1;
  if (!isMovable) return false;
  draft.edits.push(
    ...addToHeader(analysis, draft.block, [], [`const ${declarator.id.name} = ${code}`]),
    replace({ range: [statement.range[0], next.range[0]] }, ""),
  );
  return true;
}

/** Makes the policy once, at the top of the module. */
export function sharePolicy(analysis: Analysis, made: Call): Offer {
  if (!descendants(made).every((part) => canMove(made, part)))
    throw new Unsafe("its options need values that are not there at the top of the module");
  const draft = new Draft(analysis, made);
  const code = reindent(draft, made, [], "");
  if (!moveDeclaration(draft, made, code))
    draft.edits.push(replace(made, draft.declare(code, "llm", "sharedPolicy")));
  draft.check("runs with different keys or providers have different targets");
  return draft.offer("Make the policy once, at the top of the module");
}
