import path from "node:path";
import {
  callOf,
  closest,
  dottedName,
  type FunctionNode,
  holderOf,
  isCall,
  isClass,
  keyOf,
  lastName,
  memoize,
  nameOfFunction,
  type Node,
} from "../ast.js";
import {
  fileOf,
  isExported,
  readsOf,
  type SourceFile,
  type Variable,
  variableOf,
} from "../files/source-file.js";
import type { Project } from "../project.js";
import { valuesOfVariable } from "./bindings.js";
import { resolve } from "./resolve.js";
import { usesOf } from "./uses.js";
import { functionsIn, isOpaque, isSame, type Value } from "./value.js";

// Where other files use something of this one. Files are picked by the words in their text, and then read.

const MAX_RENAMES = 3;
/** On an object that cannot be traced, such a method is most likely someone else's. */
const COMMON_METHOD =
  /^(run|execute|get|set|add|create|call|send|start|invoke|handler?|process|search|query|parse|stream)$/;

/** Whether a variable has a name in its file alone, where it is only ever called. */
function staysInFile(variable: Variable | undefined): boolean {
  return variable !== undefined && !isExported(variable) && readsOf(variable).every(callOf);
}

/** Whether `fn` is a method of a class that extends or implements something. */
function inherits(fn: FunctionNode): boolean {
  const owner = /^(Method|Property)Definition$/.test(fn.parent.type) ? closest(fn, isClass) : undefined;
  return Boolean(owner?.superClass ?? owner?.implements?.length);
}

// These three are asked for each function above a call, and a file can have thousands.

/** Whether the file has an export that each importer names for itself. */
const hasDefaultExport = memoize(
  (file: SourceFile) =>
    file.statements.some(({ type }) => type === "ExportDefaultDeclaration") ||
    file.membersNamed("exports").some((member) => member.parent.type === "AssignmentExpression"),
);
const inheritingNamesIn = memoize(
  (file: SourceFile) => new Set(file.functions.filter(inherits).map(nameOfFunction)),
);
const exportSpecifiersOf = memoize(({ statements }: SourceFile) =>
  statements.flatMap((statement) =>
    statement.type === "ExportNamedDeclaration" ? statement.specifiers : [],
  ),
);

/** The other names under which a file exports any of `names`. */
function renamesIn(file: SourceFile, names: Set<string>): string[] {
  return exportSpecifiersOf(file)
    .filter(({ local }) => names.has(lastName(local)))
    .map(({ exported }) => lastName(exported))
    .filter((name) => name && name !== "default" && !names.has(name));
}

/** The reads of variables that may stand for one of `names`, or for a default export. */
function mentionsOf(file: SourceFile, names: Set<string>, isDefault: boolean): Node[] {
  const mayBeIt = ({ name, identifiers: [id], defs: [definition] }: Variable): boolean => {
    const node: Node | undefined = definition?.node;
    if (node?.type === "ImportSpecifier") return names.has(lastName(node.imported));
    const isRequired =
      node?.type === "VariableDeclarator" && isCall(node.init) && dottedName(node.init.callee) === "require";
    const isWhole = node?.type === "ImportDefaultSpecifier" || (isRequired && node.id === id);
    return names.has(name) || names.has((id && keyOf(id.parent)) ?? "") || (isDefault && isWhole);
  };
  return file.scopes.scopes.flatMap(({ variables }) => variables.filter(mayBeIt)).flatMap(readsOf);
}

/** A test by text alone for a file that may use one of `names` from `own`, or its default export. */
function mayUse(own: SourceFile, names: Set<string>, isDefault: boolean): (text: string) => boolean {
  const escaped = (word: string): string => word.replace(/\W/g, "\\$&");
  const { dir, name: base } = path.parse(own.path);
  // An index file is also imported by its folder's name, or as "." or "..".
  const endings = base === "index" ? [base, path.basename(dir)] : [base];
  const byName = `/(${endings.map(escaped).join("|")})(\\.\\w+)?["']`;
  const byDotsAlone = `(from |\\()["'][./]+["']`;
  const importsIt = new RegExp(`${byName}|${byDotsAlone}`);
  const asMember = (name: string): string => `\\.${escaped(name)}(?![\\w$])`;
  // `{ name }`, `{ name as other }` or `{ name: other }`.
  const inBraces = (name: string): string => `(?<![\\w$])${escaped(name)}\\s*([,}]|as\\s|:\\s*\\w+\\s*[,}])`;
  const mentions = [...names].map((name) => ({
    name,
    isCommon: COMMON_METHOD.test(name),
    pattern: new RegExp(`${asMember(name)}|${inBraces(name)}`),
  }));
  const implementsSomething = [...names].some((name) => inheritingNamesIn(own).has(name));
  return (text) =>
    (isDefault && importsIt.test(text)) ||
    mentions.some(
      ({ name, isCommon, pattern }) =>
        text.includes(name) &&
        pattern.test(text) &&
        (!isCommon || implementsSomething || importsIt.test(text)),
    );
}

function usesElsewhere(
  project: Project,
  own: SourceFile,
  name: string,
  isIt: (mention: Node) => boolean,
): Node[] {
  const names = new Set(name ? [name] : []);
  const isDefault = hasDefaultExport(own);
  let files: SourceFile[] = [];
  for (let round = 0, added = true; round < MAX_RENAMES && added; round++) {
    files =
      project.imports?.filesWhere(mayUse(own, names, isDefault), project.absolutePath, project.cwd) ?? [];
    const renames = [own, ...files].flatMap((file) => renamesIn(file, names));
    for (const rename of renames) names.add(rename);
    added = renames.length > 0;
  }
  return files
    .filter((file) => file !== own)
    .flatMap((file) => [
      ...mentionsOf(file, names, isDefault),
      ...[...names].flatMap((key) => file.membersNamed(key)),
    ])
    .filter(isIt);
}

/** Whether `mention` may reach the method `fn` through an interface, a base class or an object handed in. */
function mayDispatchTo(project: Project, mention: Node, fn: FunctionNode): boolean {
  if (
    mention.type !== "MemberExpression" ||
    !/^(MethodDefinition|Property|PropertyDefinition)$/.test(fn.parent.type)
  )
    return false;
  const owner = fn.parent.type === "Property" ? undefined : closest(fn, isClass);
  if (!inherits(fn) && COMMON_METHOD.test(lastName(mention))) return false;
  const bases = resolve(project, owner?.superClass).flatMap((base) => ("node" in base ? base.node : []));
  return resolve(project, mention.object).some(
    (value) => isOpaque(value) || value.kind === "shape" || ("node" in value && bases.includes(value.node)),
  );
}

function findUsesElsewhere(project: Project, fn: FunctionNode): Node[] {
  const { parent } = holderOf(fn);
  const id =
    parent?.type === "VariableDeclarator" ? parent.id : fn.type === "FunctionDeclaration" ? fn.id : null;
  if (isCall(parent) || (id && staysInFile(variableOf(id)) && parent?.type !== "ExportDefaultDeclaration"))
    return [];
  const isIt = (mention: Node): boolean =>
    functionsIn(resolve(project, mention)).includes(fn) || mayDispatchTo(project, mention, fn);
  const name = nameOfFunction(fn);
  return usesElsewhere(project, fileOf(fn), name === "exports" ? "" : name, isIt);
}

/** Where the project's other files mention a function. */
export function functionUsesElsewhere(project: Project, fn: FunctionNode): Node[] {
  return project.once(functionUsesElsewhere, fn, [], [], () => findUsesElsewhere(project, fn));
}

export function usesAnywhere(project: Project, fn: FunctionNode | undefined): Node[] {
  return fn ? [...usesOf(project, fn), ...functionUsesElsewhere(project, fn)] : [];
}

/** Where the project's other files read a variable at the top of a file. */
export function variableUsesElsewhere(project: Project, variable: Variable): Node[] {
  if (variable.scope.block.type !== "Program" || staysInFile(variable)) return [];
  const values = valuesOfVariable(project, variable).filter(
    (value) => "node" in value || ("calls" in value && value.calls.length),
  );
  const isOurs = (value: Value): boolean => values.some((own) => isSame(own, value));
  return usesElsewhere(project, fileOf(variable.scope.block), variable.name, (mention) =>
    resolve(project, mention).some(isOurs),
  );
}
