// `wrapLanguageModel` takes neither an id nor, in AI SDK 6, an older provider's model, and it leaves the AI SDK's
// own retries to multiply the policy's.
import { isObject, type Loose } from "../../shape.js";
import type { ModelProvider, PolicyMiddleware } from "./types.js";

/** Tells the AI SDK that the attempts for this error have been made. */
function spent(error: unknown): unknown {
  if (isObject(error)) Reflect.set(error, "isRetryable", false);
  return error;
}

function throwSpent(error: unknown): never {
  throw spent(error);
}

function withSpentErrors({ stream, ...result }: Loose): Loose {
  const marker = new TransformStream<Loose, Loose>({
    transform(part, controller) {
      if (part.type === "error") spent(part.error);
      controller.enqueue(part);
    },
  });
  return { ...result, stream: stream.pipeThrough(marker) };
}

/** The model, of its own specification, with each step under the middleware. Absent for an id that nothing resolves. */
export function wrapModel(
  middleware: Omit<PolicyMiddleware, "wrap">,
  given: unknown,
  ids: ModelProvider | undefined,
): Loose | undefined {
  const provider = (globalThis as Loose).AI_SDK_DEFAULT_PROVIDER ?? ids;
  const model = typeof given === "string" ? provider?.languageModel(given) : given;
  if (!isObject(model)) return undefined;
  const stepOf = (params: Loose): never => ({ model, params }) as never;
  return {
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: middleware.overrideSupportedUrls?.({ model: model as never }) ?? model.supportedUrls,
    doGenerate: (params: Loose) => middleware.wrapGenerate(stepOf(params)).catch(throwSpent),
    doStream: (params: Loose) =>
      middleware.wrapStream<Loose>(stepOf(params)).then(withSpentErrors, throwSpent),
  };
}
