import { parentPort } from "node:worker_threads";
import {
  adviceEdits,
  checkEditorSettings,
  disableEdit,
  knownCalls,
  lint,
  lintBatch,
  type LintRequest,
  outline,
  protect,
  recovers,
  refactorings,
  sourceFiles,
  whyUnwritable,
  withoutMissingPolicy,
  withProjectSettings,
} from "../../eslint-plugin/standalone/index.js";
import type { FromWorker, LintService, Reply, ToWorker } from "./protocol.js";

const PROGRESS_MS = 100;
let toldAt = 0;

function withSettings<Request extends LintRequest>(request: Request): Request {
  checkEditorSettings(request);
  return withProjectSettings(withoutMissingPolicy(request));
}

function onFile(file: string): void {
  if (performance.now() - toldAt < PROGRESS_MS) return;
  toldAt = performance.now();
  parentPort!.postMessage({ file } satisfies FromWorker);
}

const service: LintService = {
  lint: (request) => lint(withSettings(request)),
  lintBatch: (files) => lintBatch(files, withSettings),
  refactorings: (request) => refactorings(withSettings(request)),
  adviceEdits: (request) => adviceEdits(withSettings(request)),
  knownCalls: (request) => knownCalls(withSettings(request)),
  recovers: (request) => recovers(withSettings(request), request),
  protect: (request) =>
    protect({ ...request, files: request.files.map(withSettings) }, { obstacleTo: whyUnwritable, onFile }),
  disableEdit,
  outline,
  sourceFiles,
};

parentPort!.on("message", async ({ method, argument }: ToWorker) => {
  let reply: Reply;
  try {
    reply = { result: await service[method](argument as never) };
  } catch (error) {
    reply = { error: error instanceof Error ? error.message : String(error) };
  }
  parentPort!.postMessage(reply);
});
