// The other end of program-host.ts. It is plain JavaScript, since a loader would slow the frameworks' imports.
import { AsyncLocalStorage } from "node:async_hooks";
import process from "node:process";
import { pathToFileURL } from "node:url";

const hurry = new AsyncLocalStorage();
const { setTimeout, AbortController } = globalThis;
globalThis.setTimeout = (callback, ms, ...rest) =>
  setTimeout(callback, hurry.getStore() && ms >= 1000 && ms <= 130_000 ? ms / 200 : ms, ...rest);
globalThis.AI_SDK_LOG_WARNINGS = false;

const controllers = new Map();

process.on("disconnect", () => process.exit());
process.on("message", async ({ id, file, asks, aborts, isHurried }) => {
  if (aborts) return controllers.get(id).abort();
  const controller = new AbortController();
  controllers.set(id, controller);
  try {
    const { ask } = await import(pathToFileURL(file).href);
    process.send({ id, value: asks && (await hurry.run(isHurried, ask, controller.signal)) });
  } catch (error) {
    const thrown = error.isOwn === undefined ? error : error.cause;
    process.send({ id, error: { isOwn: error.isOwn, cause: `${thrown?.name}: ${thrown?.message}` } });
  }
});
