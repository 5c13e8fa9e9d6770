import type { Assembly } from "../../sdks/sdk.js";
import { type CallLike, dottedName, isAssigned, isCall, type Node, receiverOf } from "../ast.js";
import { readsOf, type SourceFile } from "../files/source-file.js";
import type { Project } from "../project.js";
import { elementsOf, memberOf } from "../values/members.js";
import { soleConstant } from "../values/options.js";
import { resolve, returnedBy } from "../values/resolve.js";
import { type External, externalsIn, GLOBAL, isOpaque, type Value } from "../values/value.js";
import type { LlmCall } from "./llm-call.js";

// A framework's call says little by itself. Its retries are those of the part that sends the requests.

const MAX_PARTS = 200;

/** The entries of a registry such as `agents: { a, b }`: the one that is asked for by name, or else all. */
function entriesOf(project: Project, registry: Value, names: string[]): Value[] {
  const named = names.flatMap((name) => memberOf(project, [registry], name));
  return named.length ? named : elementsOf(project, [registry]);
}

function heldBy(project: Project, { options }: Assembly, value: Value, names: string[]): Value[] {
  if (value.kind === "array") return elementsOf(project, [value]);
  if (value.kind === "function") return returnedBy(project, [value]);
  if (value.kind === "object")
    return options
      .flatMap((option) => memberOf(project, [value], option))
      .flatMap((held) => (held.kind === "object" ? [held, ...entriesOf(project, held, names)] : held));
  if (value.kind !== "external" || isOpaque(value)) return [];
  return value.calls.flatMap((call) => call.arguments).flatMap((argument) => resolve(project, argument));
}

/** `roots`, and all that they were made with. `names` are those that a registry may be asked for. */
function partsOf(project: Project, assembly: Assembly, roots: Value[], names: string[]): External[] {
  const parts = new Set(roots);
  for (const part of parts) {
    if (parts.size > MAX_PARTS) break;
    for (const held of heldBy(project, assembly, part, names)) parts.add(held);
  }
  return externalsIn([...parts]);
}

/** What a file gives to `name(...)` or `new name(...)`, or assigns to `Owner.name`. */
function givenTo(file: SourceFile, name: string): Node[] {
  if (name.includes("."))
    return file
      .membersNamed(name.split(".").at(-1)!)
      .flatMap((member) => (dottedName(member) === name && isAssigned(member) ? member.parent : []));
  return file.scopes.scopes
    .flatMap(({ set }) => set.get(name) ?? [])
    .flatMap(readsOf)
    .flatMap(({ parent }) => (isCall(parent) || parent?.type === "NewExpression" ? parent.arguments : []));
}

/** The parts that any file of the project sets for the whole program. */
function defaultsOf(project: Project, { defaults = [] }: Assembly): Value[] {
  return project.once(defaultsOf, defaults, [], [], () =>
    defaults.flatMap((name) => {
      const sets = new RegExp(`\\b${name.replace(".", "\\.")}\\s*[(=]`);
      return project
        .filesWhere((text) => sets.test(text))
        .flatMap((file) => givenTo(file, name))
        .flatMap((given) => resolve(project, given));
    }),
  );
}

function sendersAmong({ senders }: Assembly, parts: External[]): { part: External; row: number }[] {
  return parts
    .map((part) => ({
      part,
      row: senders.findIndex(({ modules, path }) => modules.test(part.module) && path.test(part.path)),
    }))
    .filter(({ row }) => row >= 0);
}

/** A framework's call, with the clients that send its requests and the facts that hold for them. Absent if none is sent. */
export function assemble(project: Project, call: LlmCall): LlmCall | undefined {
  const { node, sdk, method } = call;
  const { assembly } = sdk;
  if (!assembly) return call;
  const holders = [
    method ? receiverOf(node) : node.callee,
    ...(assembly.arguments ?? []).map((n) => node.arguments[n]),
  ];
  const roots = holders.flatMap((holder) => resolve(project, holder));
  const names = call.origins
    .flatMap(({ arguments: [name] }) => soleConstant(resolve(project, name)) ?? [])
    .map(String);
  let parts = partsOf(project, assembly, roots, names);
  if (!sendersAmong(assembly, parts).length && assembly.defaults)
    parts = [...parts, ...partsOf(project, assembly, defaultsOf(project, assembly), names)];

  const senders = sendersAmong(assembly, parts);
  if (senders.length && senders.every(({ row }) => assembly.senders[row]!.isLocal)) return undefined;
  const rows = new Set(senders.map(({ row }) => row));
  const origins = new Set<CallLike>(senders.flatMap(({ part }) => part.calls));
  const others = parts.filter(({ module }) => sdk.modules.test(module)).flatMap(({ calls }) => calls);
  return {
    ...call,
    // With senders of several kinds, nothing is claimed for any one.
    sdk: rows.size === 1 ? { ...sdk, ...assembly.senders[senders[0]!.row]!.facts } : sdk,
    origins: [...origins],
    hasDefaultClient:
      !senders.length &&
      others.length > 0 &&
      parts.every((part) => sdk.modules.test(part.module) || part.module === GLOBAL),
    agents: [...new Set(others)].filter((made) => !origins.has(made)),
  };
}
