import { parentPort } from "node:worker_threads";
import {
  format,
  lint,
  protect,
  refactorings,
  sourceFiles,
  withProjectSettings,
} from "../../eslint-plugin/standalone/index.js";
import type { FromWorker, LintService, ToWorker } from "./protocol.js";

const service: LintService = {
  lint: (request) => lint(withProjectSettings(request)),
  refactorings: (request) => refactorings(withProjectSettings(request)),
  protect: (request) => protect(withProjectSettings(request)),
  format,
  sourceFiles,
};

parentPort!.on("message", async ({ method, argument }: ToWorker) => {
  let reply: FromWorker;
  try {
    reply = { result: await service[method](argument as never) };
  } catch (error) {
    reply = { error: error instanceof Error ? error.message : String(error) };
  }
  parentPort!.postMessage(reply);
});
