import * as vscode from "vscode";
import {
  CALL_RULE,
  type Problem,
  type Protection,
  type SharedPolicy,
} from "../../eslint-plugin/standalone/index.js";
import { requestOf } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { Scanned } from "../workspace/scan.js";

/** A file that has bare calls, as it was when they were found. */
export interface Target {
  document: vscode.TextDocument;
  text: string;
  calls: Problem[];
}

export interface Planned extends Target, Protection {}

export function bareCallsIn({ problems }: Pick<Scanned, "problems">): Problem[] {
  return problems.filter(({ rule }) => rule === CALL_RULE);
}

/** The edits that protect a file's calls, leaving out those that the user has unticked. */
export async function planFor(
  worker: WorkerClient,
  target: Target,
  policies: SharedPolicy[],
  unticked: ReadonlySet<Problem>,
): Promise<Planned> {
  const { document, text, calls } = target;
  const protection = await worker.ask("protect", () => ({
    ...requestOf(document),
    text,
    policies,
    except: calls.filter((call) => unticked.has(call)).map(({ start }) => start),
    isTrusted: vscode.workspace.isTrusted,
  }));
  return { ...target, edits: [], applied: [], left: calls, ...protection };
}
