import { PROTECTING_PACKAGES } from "../../sdks/retry-libraries.js";
import { type CallLike, descendants, isLoop, lastName, nameOfFunction, type Node } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import { fileOf } from "../files/source-file.js";
import type { Project } from "../project.js";
import { PROTECTING_NAME } from "../retries/helpers.js";
import { cycleOfLoop } from "../retries/loops.js";
import { elementsOf } from "../values/members.js";
import { optionOf } from "../values/options.js";
import { originOf } from "../values/origin.js";
import { resolve } from "../values/resolve.js";
import { externalsIn, type Value } from "../values/value.js";

const MAX_WRAPPING = 6;

function retries(project: Project, value: Value): boolean {
  if (value.kind === "external")
    return PROTECTING_PACKAGES.test(value.module) || PROTECTING_NAME.test(value.path);
  if (value.kind !== "function") return false;
  return (
    PROTECTING_NAME.test(nameOfFunction(value.node)) ||
    descendants(value.node).some((node) => isLoop(node) && cycleOfLoop(project, node))
  );
}

/** A retrying `fetch` or middleware among the options that the given calls were made with. */
function guardAmong(project: Project, calls: readonly CallLike[], depth: number): Value | undefined {
  for (const { arguments: args } of depth < MAX_WRAPPING ? calls : []) {
    const option = (path: string): Value[] => optionOf(project, args[0], path);
    const middleware = option("middleware");
    const lists = middleware.filter(({ kind }) => kind === "array");
    const models = option("model");
    const guard =
      [
        ...option("fetch"),
        ...option("configuration.fetch"),
        ...option("clientOptions.fetch"),
        ...option("httpOptions.fetch"),
        ...middleware,
        ...elementsOf(project, lists),
        ...models,
      ].find((value) => retries(project, value)) ??
      externalsIn(models)
        .map((model) => guardAmong(project, model.calls, depth + 1))
        .find(Boolean);
    if (guard) return guard;
  }
  return undefined;
}

/** Whether axios-retry, or a package like it, has been attached to the instance. */
function hasAxiosRetry(project: Project, { sdk, origins }: LlmCall): boolean {
  const isInstance = (node: Node | undefined): boolean =>
    externalsIn(resolve(project, node)).some(
      ({ module, calls }) => sdk.modules.test(module) && calls[0] === origins[0],
    );
  return [...new Set([project.file, ...origins.map(fileOf)])].some((file) =>
    project.once(file, origins[0] ?? sdk, false, false, () =>
      file.calls.some(
        (call) =>
          (/retry/i.test(originOf(call.callee).module ?? lastName(call.callee)) ||
            lastName(call.callee) === "attach") &&
          isInstance(call.arguments[0]),
      ),
    ),
  );
}

/** What protects every call of the client or model that `call` goes through, if anything does. */
export function clientGuardOf(project: Project, call: LlmCall): Value | true | undefined {
  if (call.guards?.length || (call.sdk.http?.hasInterceptors && hasAxiosRetry(project, call))) return true;
  return guardAmong(project, call.sdk.hasNoClient ? [call.node] : call.origins, 0);
}
