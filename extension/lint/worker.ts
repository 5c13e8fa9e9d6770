import { parentPort } from "node:worker_threads";
import {
  adviceEdits,
  checkEditorSettings,
  disableEdit,
  knownCalls,
  lint,
  type LintRequest,
  outline,
  protect,
  recovers,
  refactorings,
  SettingsError,
  sourceFiles,
  withoutMissingPolicy,
  withProjectSettings,
} from "../../eslint-plugin/standalone/index.js";
import type { FromWorker, LintService, ToWorker } from "./protocol.js";

function withSettings<Request extends LintRequest>(request: Request): Request {
  checkEditorSettings(request);
  return withProjectSettings(withoutMissingPolicy(request));
}

const service: LintService = {
  lint: (request) => lint(withSettings(request)),
  refactorings: (request) => refactorings(withSettings(request)),
  adviceEdits: (request) => adviceEdits(withSettings(request)),
  knownCalls: (request) => knownCalls(withSettings(request)),
  recovers: (request) => recovers(withSettings(request), request),
  protect: (request) => protect({ ...request, files: request.files.map(withSettings) }),
  disableEdit,
  outline,
  sourceFiles,
};

parentPort!.on("message", async ({ method, argument }: ToWorker) => {
  let reply: FromWorker;
  try {
    reply = { result: await service[method](argument as never) };
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    reply = { error: message, isAboutSettings: error instanceof SettingsError };
  }
  parentPort!.postMessage(reply);
});
