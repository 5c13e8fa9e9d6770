import { memoize, type Node } from "../../analysis/ast.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import type { Settings } from "../call-options.js";
import { resultName } from "../calls/names.js";
import type { Draft } from "../draft.js";
import { packageFolderOf } from "../policy-file.js";
import { type CodeName, nameOfCall, nameOfClient } from "./code-name.js";
import { nameOfFile } from "./file-name.js";
import { usedNames } from "./used-names.js";

// The option `name`. In a bundle every run has the same source site, so only this tells them apart in a log.

/** The runtime cuts a longer name, which could make two the same. */
const MAX_LENGTH = 64;

/** Who has each name: the file itself, or a call whose edit may be applied together with any other. */
const ownersIn = memoize(
  (project: Project) =>
    new Map<string, Node>(usedNames(project).map((name) => [name.slice(0, MAX_LENGTH), project.file.ast])),
);

const fileNameIn = memoize(({ absolutePath, cwd }: Project) =>
  nameOfFile(packageFolderOf(absolutePath) ?? cwd, absolutePath),
);

/** `name` and `ending` within the limit. A path loses its first folders, which say the least. */
function fitted(name: string, ending: string): string {
  const room = MAX_LENGTH - ending.length;
  while (name.length > room && name.includes("/")) name = name.slice(name.indexOf("/") + 1);
  // The cut may fall inside a character.
  return name.slice(0, room).replace(/\p{Surrogate}$/u, "") + ending;
}

/** The first that is free of `summarize`, `summarize title` for `const title = ...`, and `summarize 2`. */
function claim(project: Project, owner: Node, base: string, variable: string | undefined): string {
  const owners = ownersIn(project);
  const isFree = (name: string): boolean => (owners.get(name) ?? owner) === owner;
  const hasRoom = variable && variable !== base && variable.length < MAX_LENGTH / 2;
  let name = ["", ...(hasRoom ? [` ${variable}`] : [])].map((ending) => fitted(base, ending)).find(isFree);
  for (let number = 2; !name; number++) name = [fitted(base, ` ${number}`)].find(isFree);
  owners.set(name, owner);
  return name;
}

function nameOption(draft: Draft, owner: Node, place: Node, { name, entry }: CodeName): Settings {
  const { project } = draft.analysis;
  const base = name ?? (entry ? `${fileNameIn(project)} ${entry}` : fileNameIn(project));
  return [["name", draft.quoted(claim(project, owner, base, resultName(place)))]];
}

/** The option that names a call's run. Every edit for one call gives it the same name. */
export function nameForCall(draft: Draft, { node }: LlmCall): Settings {
  return nameOption(draft, node, node, nameOfCall(node));
}

const firstCallsIn = memoize(
  ({ llmCalls }: Analysis) =>
    new Map<Node, Node>(
      llmCalls.toReversed().flatMap(({ node, origins }) => origins.map((origin) => [origin, node] as const)),
    ),
);

/** The option that names the runs of a client or an agent. Its edit stands in for its calls' own. */
export function nameForClient(draft: Draft, origin: Node): Settings {
  return nameOption(draft, firstCallsIn(draft.analysis).get(origin) ?? origin, origin, nameOfClient(origin));
}
