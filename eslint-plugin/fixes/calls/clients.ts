import { SDKS } from "../../sdks/index.js";
import { addTo, type CallLike, memoize, type Node, receiverOf } from "../../analysis/ast.js";
import { handedClients, isShared } from "../../analysis/calls/client-uses.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { llmCallOf } from "../../analysis/calls/recognise.js";
import { fileOf, type SourceFile } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { Unsafe } from "../edit.js";

/** A client as an edit sees it: where it is made, and who would feel a change to it. */
export interface Client {
  /** Its `new` expressions: several if it is made in several branches. */
  origins: CallLike[];
  /** Its calls to a model, in the files that were looked at. */
  calls: LlmCall[];
  /** It is exported, handed to other code, or used for something else too. */
  isShared: boolean;
}

/** Where a call's client may be made. A call such as `withOptions` only derives one, unless it is a framework's. */
export function makersOf(project: Project, call: LlmCall): CallLike[] {
  const isFactory = (origin: CallLike): boolean =>
    Boolean(call.sdk.assembly ?? call.sdk.hasFactory) && !receiverOf(origin);
  const made = [...new Set(call.origins)].filter(
    (origin) => origin.type === "NewExpression" || isFactory(origin),
  );
  return made.length ? made : handedClients(project, call);
}

/** Groups the calls of some files by their clients. It gives one object for all the calls of a client. */
function clientsIn(project: Project, files: SourceFile[]): (call: LlmCall) => Client {
  const callsByOrigin = new Map<Node, LlmCall[]>();
  for (const call of files.flatMap(({ calls }) => calls).flatMap((node) => llmCallOf(project, node) ?? []))
    for (const origin of makersOf(project, call)) addTo(callsByOrigin, origin, call);
  const byOrigin = new Map<Node | undefined, Client>();
  return (call) => {
    if (call.hasDefaultClient) throw new Unsafe("the framework makes its client");
    if (call.sdk.isRunnable && call.origins.some(({ type }) => type !== "NewExpression"))
      throw new Unsafe("its model is chosen by name");
    const origins = new Set(makersOf(project, call));
    if (!origins.size) throw new Unsafe("its client cannot be traced");
    const known = byOrigin.get([...origins][0]);
    if (known) return known;
    const calls = new Set<LlmCall>();
    for (const origin of origins) {
      for (const other of callsByOrigin.get(origin) ?? []) {
        calls.add(other);
        for (const more of makersOf(project, other)) origins.add(more);
      }
    }
    const made = [...origins];
    const client = { origins: made, calls: [...calls], isShared: made.some((one) => isShared(project, one)) };
    for (const origin of origins) byOrigin.set(origin, client);
    return client;
  };
}

const localClients = memoize((project: Project) => clientsIn(project, [project.file]));

/** The client that a call goes through, if it is made in the linted file, with its calls there. */
export function editableClient({ project }: Analysis, call: LlmCall): Client {
  const client = localClients(project)(call);
  if (client.origins.some((origin) => fileOf(origin) !== project.file))
    throw new Unsafe("its client is made in another file");
  return client;
}

/** The client that a call of the linted file goes through, with its calls in the whole project. */
export function wholeClient(project: Project, { node, sdk }: LlmCall): Client {
  const call = llmCallOf(project, node)!;
  const local = localClients(project)(call);
  if (!local.isShared) return local;
  const methods = SDKS.filter(({ modules }) => modules.source === sdk.modules.source)
    .flatMap(({ methods }) => Object.keys(methods).filter(Boolean))
    .map((path) => `\\b${path.split(".").slice(-2).join("\\s*\\??\\.")}`);
  const callsOne = new RegExp(`(${methods.join("|")})\\s*[(<]`);
  return clientsIn(
    project,
    project.filesWhere((text) => callsOne.test(text)),
  )(call);
}
