import { SDKS } from "../../sdks/index.js";
import { lastName, type Node } from "../ast.js";
import { fileOf, variableOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { memberOf } from "./members.js";
import { moduleOf } from "./modules.js";
import { instancesOf, resolve, returnedBy } from "./resolve.js";
import { externalsIn, GLOBAL, isNullish, isOpaque, tooDeep, unknown, type Value } from "./value.js";

const SAME_AS_ARGUMENT = /^(Promise|Awaited|Readonly|NonNullable|Partial|Required|Pick)$/;

/** Whether a type that needs no import, such as Cloudflare's `Ai`, is that of a client. */
function isGlobalClient(name: string): boolean {
  return SDKS.some(({ modules, client }) => modules.test(GLOBAL) && client.test(`${name}()`));
}

/** The values that the data flow found or, where it found nothing, what the written type says. */
export function orDeclaredType(
  project: Project,
  values: Value[],
  annotation: Node | null | undefined,
): Value[] {
  // An opaque value with calls on its path, such as `prompt.pipe(model)`, still has something to tell.
  const isBlank = (value: Value): boolean =>
    isNullish(value) || (isOpaque(value) && !externalsIn([value])[0]!.path.includes("pipe()"));
  if (!annotation || !values.every(isBlank)) return values;
  const typed = valuesOfType(project, annotation).filter((value) => !isOpaque(value));
  return typed.length ? typed : values;
}

function namedBy(project: Project, name: Node): Value[] {
  if (name.type !== "TSQualifiedName") return resolve(project, name);
  return memberOf(project, namedBy(project, name.left), name.right.name);
}

/** A value of the given type. Types are read as written; no type checker is involved. */
export function valuesOfType(project: Project, type: Node | undefined): Value[] {
  if (!type) return [];
  return project.once(valuesOfType, type, [], tooDeep, () => {
    switch (type.type) {
      case "TSTypeAnnotation":
        return valuesOfType(project, type.typeAnnotation);
      case "TSUnionType":
      case "TSIntersectionType":
        return type.types.flatMap((part) => valuesOfType(project, part));
      case "TSTypeLiteral":
        return [{ kind: "shape", node: type }];
      case "TSTypeQuery":
        // A `typeof fetch` that is handed in may well be one that retries.
        return namedBy(project, type.exprName).filter(
          (value) => value.kind !== "external" || value.module !== GLOBAL,
        );
      case "TSImportType": {
        const module = moduleOf(project, type.source.value, fileOf(type));
        return instancesOf(memberOf(project, module, type.qualifier ? lastName(type.qualifier) : "default"));
      }
      case "TSInterfaceHeritage":
        return instancesOf(resolve(project, type.expression));
      case "TSTypeReference": {
        const name = lastName(type.typeName);
        const argument = (): Value[] => valuesOfType(project, type.typeArguments?.params[0]);
        if (SAME_AS_ARGUMENT.test(name)) return argument();
        if (name === "ReturnType" || name === "InstanceType") return returnedBy(project, argument());
        const named = namedBy(project, type.typeName);
        // An alias has been resolved to the value that it describes, not to a class.
        const isAlias = variableOf(type.typeName)?.defs[0]?.node.type === "TSTypeAliasDeclaration";
        return named.flatMap((value) => {
          if (value.kind === "external" && value.module === GLOBAL && !isGlobalClient(value.path))
            return unknown;
          const isInstance =
            value.kind === "instance" || (value.kind === "external" && value.path.endsWith("()"));
          return isAlias || isInstance ? [value] : instancesOf([value]);
        });
      }
      default:
        return [];
    }
  });
}
