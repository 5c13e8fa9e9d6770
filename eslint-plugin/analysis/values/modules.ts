import { isKnownPackage } from "../../sdks/index.js";
import { dottedName, isAssigned, type Node } from "../ast.js";
import { lookUp, type SourceFile } from "../files/source-file.js";
import type { Project } from "../project.js";
import { valuesOfPattern, valuesOfVariable } from "./bindings.js";
import { memberOf } from "./members.js";
import { resolve } from "./resolve.js";
import { external, tooDeep, type Value } from "./value.js";

/** The npm name behind a specifier as Deno and CDNs spell it, without its version. */
export function packageName(specifier: string): string {
  return specifier
    .replace(/^(npm:|jsr:|node:|https:\/\/(esm\.sh|cdn\.skypack\.dev|deno\.land\/x)\/)/, "")
    .replace(/(?<=.)@[\^~v]?\d[^/]*(\/mod\.ts)?/, "")
    .replace(/^@openai\/openai$/, "openai");
}

export function moduleOf(project: Project, specifier: string, from: SourceFile): Value[] {
  return project.once(from, specifier, [], tooDeep, (): Value[] => {
    const name = packageName(specifier);
    const file = isKnownPackage(name) ? undefined : project.imports?.follow(specifier, from);
    return [file ? { kind: "module", node: file.ast, file } : external(name)];
  });
}

export function nameOf(node: Node): string {
  return node.type === "Literal" ? String(node.value) : dottedName(node);
}

function declaredExport(project: Project, file: SourceFile, statement: Node, name: string): Value[] {
  const local = (localName: string): Value[] => {
    const variable = lookUp(statement, localName);
    return variable ? valuesOfVariable(project, variable) : [];
  };
  if (statement.type === "ExportDefaultDeclaration")
    return name === "default" ? resolve(project, statement.declaration) : [];
  if (statement.type === "ExportAllDeclaration" && statement.exported?.name === name)
    return moduleOf(project, statement.source.value, file);
  if (statement.type !== "ExportNamedDeclaration") return [];
  if (statement.declaration) {
    const declares = file.scopes
      .getDeclaredVariables(statement.declaration)
      .some((variable) => variable.name === name && variable.defs[0]?.type !== "Parameter");
    return declares ? local(name) : [];
  }
  const specifier = statement.specifiers.find(({ exported }) => nameOf(exported) === name);
  if (!specifier) return [];
  if (!statement.source) return local(nameOf(specifier.local));
  return memberOf(project, moduleOf(project, statement.source.value, file), nameOf(specifier.local));
}

function assignedExports(project: Project, file: SourceFile, name: string, target: RegExp): Value[] {
  return file.membersNamed(name).flatMap((member) => {
    return isAssigned(member) && target.test(dottedName(member)) ? valuesOfPattern(project, member) : [];
  });
}

/** What `module.exports = ...` gives, which is what `require` returns. */
export function wholeExport(project: Project, file: SourceFile): Value[] {
  return assignedExports(project, file, "exports", /^module\.exports$/);
}

export function exportOf(project: Project, file: SourceFile, name: string): Value[] {
  const declared = file.statements.flatMap((statement) => declaredExport(project, file, statement, name));
  if (declared.length) return declared;

  const whole = wholeExport(project, file);
  const assigned = assignedExports(project, file, name, /^(module\.)?exports\./);
  if (whole.length || assigned.length)
    return [...assigned, ...(name === "default" ? whole : memberOf(project, whole, name))];

  // A package that is re-exported whole may or may not have the name, so the project's own files go first.
  const fromPackages: Value[] = [];
  for (const statement of file.statements) {
    if (statement.type !== "ExportAllDeclaration" || statement.exported) continue;
    if (project.imports?.cannotExport(statement.source.value, file, name)) continue;
    const module = moduleOf(project, statement.source.value, file);
    const values = memberOf(project, module, name);
    if (module[0]?.kind === "external") fromPackages.push(...values);
    else if (values.length) return values;
  }
  return fromPackages;
}
