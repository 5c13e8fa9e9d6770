import type { MethodShape, Sdk } from "../../sdks/sdk.js";
import type { Call, CallLike } from "../ast.js";

/** The SDK's own retries at one call. `attempts` counts the first request. */
export interface SdkRetries {
  /** `chosen`: the author has set them. `unknown`: they come from options that we cannot see. */
  state: "default" | "off" | "chosen" | "unknown";
  attempts?: number;
}

/** A call that reaches a model. */
export interface LlmCall {
  node: Call;
  sdk: Sdk;
  /** Its path in the SDK's table, such as `chat.completions.create`. */
  method: string;
  shape: MethodShape;
  /** The `new` expressions and other calls that made the client. Empty when only its type is known. */
  origins: readonly CallLike[];
  /** The calls that made the agent which is run, where that is not the client itself. */
  agents?: readonly CallLike[];
  /** All of a framework's parts can be seen and none is a client, so it makes its own. */
  hasDefaultClient?: boolean;
  /** It is a call of the project's own function round `fetch`, which decides what a failure looks like. */
  isIndirect?: boolean;
  /** For LangChain: the model is one step of a chain. */
  isChain?: boolean;
  /** For LangChain: the model parses its answer inside its own retry, and so asks again if that fails. */
  retriesBadOutput?: boolean;
  /** For LangChain: the calls between the model and here that add a retry or a fallback. */
  guards?: readonly CallLike[];
}
