import * as vscode from "vscode";
import {
  CALL_RULE,
  type FileToProtect,
  type LintRequest,
  type Problem,
  type Protection,
  type SharedPolicy,
} from "../../eslint-plugin/standalone/index.js";
import { unsavedTexts } from "../lint/requests.js";
import type { Watch, WorkerClient } from "../lint/worker-client.js";
import type { Scanned } from "../workspace/scan.js";

/** A file that has calls to protect, as it was when they were found. */
export interface Target extends Scanned {
  request: LintRequest;
  calls: Problem[];
}

/** What the user has chosen. */
export interface Choices {
  declaresPolicies?: boolean;
  /** The files that are to be created if every call stays ticked. */
  policies?: SharedPolicy[];
  unticked?: ReadonlySet<Problem>;
}

export function bareCallsIn({ problems }: Pick<Scanned, "problems">): Problem[] {
  return problems.filter(({ rule }) => rule === CALL_RULE);
}

export function targetOf(file: Scanned): Target {
  return { ...file, request: { ...file.request, text: file.text! }, calls: bareCallsIn(file) };
}

function toProtect({ request, calls, problems, reach }: Target, { unticked }: Choices): FileToProtect {
  // Other files may have changed since the scan, so its offers are kept only where they lean on none.
  const standsAlone = [...problems, ...(reach ?? [])].every(({ offers }) =>
    offers.every(({ declaresPolicy, elsewhere }) => declaresPolicy && !elsewhere),
  );
  return {
    ...request,
    result: standsAlone ? { problems, reach, spots: [] } : undefined,
    except: calls.filter((call) => unticked?.has(call)).map(({ start }) => start),
  };
}

function ask(
  worker: WorkerClient,
  files: FileToProtect[],
  declaresPolicies: boolean | undefined,
  watch: Watch,
): Promise<Protection | undefined> {
  const { isTrusted } = vscode.workspace;
  return worker.ask(
    "protect",
    () => ({ files, unsaved: unsavedTexts(), declaresPolicies, isTrusted }),
    files.length + 1,
    watch,
  );
}

/** Absent if cancelled. */
export function planFor(
  worker: WorkerClient,
  targets: Target[],
  choices: Choices,
  watch: Watch,
): Promise<Protection | undefined> {
  const files = targets.map((target) => toProtect(target, choices));
  return ask(worker, files, choices.declaresPolicies, watch);
}

/** As `planFor`, for only the files that bear on one call. The shared policies are taken to be there already. */
export function planAround(
  worker: WorkerClient,
  targets: Target[],
  { target, call }: { target: Target; call: Problem },
  choices: Choices,
  watch: Watch,
): Promise<Protection | undefined> {
  const places = call.offers.flatMap(({ elsewhere = [], covers = [] }) => [...elsewhere, ...covers]);
  const near = new Set([target.request.file, ...places.map(({ file }) => file)]);
  const files = targets
    .filter(({ request }) => near.has(request.file))
    .map((one) => ({ ...toProtect(one, choices), result: undefined }));
  const policies = (choices.policies ?? []).map(({ file, text }) => ({ ...target.request, file, text }));
  return ask(worker, [...policies, ...files], true, watch);
}
