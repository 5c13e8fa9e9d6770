import { contains, descendants, type Node } from "../ast.js";
import { isReference, type Variable, variableOf } from "../files/source-file.js";

/** The variables that `node` is made from, following those that are set inside `scope`, and the code met. */
export function sourcesOf(node: Node, scope: Node): { variables: Set<Variable>; code: Set<Node> } {
  const variables = new Set<Variable>();
  const code = new Set(descendants(node));
  for (const part of code) {
    const variable = isReference(part) ? variableOf(part) : undefined;
    if (!variable || variables.has(variable)) continue;
    variables.add(variable);
    if (variable.defs[0]?.type === "ImportBinding" || variable.defs[0]?.type === "FunctionName") continue;
    for (const { writeExpr } of variable.references) {
      if (writeExpr && contains(scope, writeExpr))
        for (const inner of descendants(writeExpr)) code.add(inner);
    }
  }
  return { variables, code };
}
