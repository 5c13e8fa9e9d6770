import * as vscode from "vscode";
import {
  CALL_RULE,
  type Fallback,
  type LintRequest,
  type Problem,
  type Protection,
} from "../../eslint-plugin/standalone/index.js";
import type { WorkerClient } from "../lint/worker-client.js";
import type { Scanned } from "../workspace/scan.js";

/** A file that has calls to protect, as it was when they were found. */
export interface Target {
  document: vscode.TextDocument;
  request: LintRequest;
  calls: Problem[];
}

/** What the user has chosen. */
export interface Choices {
  declaresPolicies?: boolean;
  unticked?: ReadonlySet<Problem>;
  fallback?: Fallback;
}

export function bareCallsIn({ problems }: Pick<Scanned, "problems">): Problem[] {
  return problems.filter(({ rule }) => rule === CALL_RULE);
}

export function planFor(
  worker: WorkerClient,
  targets: Target[],
  { declaresPolicies, unticked, fallback }: Choices,
): Promise<Protection | undefined> {
  const files = targets.map(({ request, calls }) => ({
    ...request,
    fallback,
    except: calls.filter((call) => unticked?.has(call)).map(({ start }) => start),
  }));
  const { isTrusted } = vscode.workspace;
  return worker.ask("protect", () => ({ files, declaresPolicies, isTrusted }), files.length + 1);
}
