import type { RetryLibrary } from "../../sdks/retry-libraries.js";
import type { Call, CallLike, FunctionNode, Loop, Node } from "../ast.js";
import type { LlmCall } from "../calls/llm-call.js";
import type { Spread } from "./randomness.js";
import type { Work } from "../work/work.js";

/** A retry, however it is written. A field that is absent is either fine or not known. */
export interface Retry {
  /** The loop, the recursive call or the library's call. */
  node: Node;
  /** As messages name it: "This loop", "p-retry". */
  subject: string;
  /** Whether it repeats an LLM call, an HTTP call or a passed-in function. */
  isRemote: boolean;
  /** A status among 400, 401 and 403 that it certainly sends again. */
  repeatsStatus?: number;
  /** For a platform's step: the error that ends its retries. */
  stopsWith?: string;
  wait: Spread | "none";
  /** It repeats only when it dislikes an answer, never after an error. */
  isForBadOutput?: boolean;
  isUnbounded?: boolean;
  /** Attempts for a lasting failure, counting the first. */
  attempts?: () => number | undefined;
  /** The calls to a model whose own retries it multiplies, if they are on. */
  llmCalls: () => LlmCall[];
  /** For a loop or a recursion. */
  written?: { scope: Loop | FunctionNode; work: Work; waits: Call[]; again: readonly Call[] };
  /** For a connection that opens itself again: the wait before it does. */
  timer?: Call;
  library?: RetryLibrary;
  /** What a library repeats, if that can be seen. */
  work?: Work;
  /** For a call that is not in the table of libraries: whose options it takes. */
  configured?: "cockatiel" | "axios-retry" | "withRetry" | "policy";
  /** It is a run of our own runtime, however that is reached. */
  isPolicy?: boolean;
  /** For a retry inside a client, which covers all its calls: where the client is made. */
  clients?: readonly CallLike[];
}
