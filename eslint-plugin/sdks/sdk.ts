/**
 * How a method hands over its result.
 * - `promise`: failures reject it.
 * - `stream`: a promise of an async iterable.
 * - `helper`: returns at once, and fails later through its own events or `final...()` methods.
 * - `quiet-stream`: returns at once, and never throws: errors arrive inside the stream.
 * - `agent`: runs tools between model calls, so repeating it repeats what they did.
 */
export type MethodShape = "promise" | "stream" | "helper" | "quiet-stream" | "agent";

/** Where an SDK's own retries are set. Paths lead into an options object. */
export interface RetrySwitch {
  /** On the client's constructor. */
  client?: string;
  /** In a call's options. */
  call?: string;
  /** Whether the number counts retries or, with the first call, attempts. */
  counts: "retries" | "attempts";
  /** The most attempts that it makes, where the number is only a cap. */
  mostAttempts?: number;
  /** Options that choose a retry strategy without giving a count that we can read. */
  strategies?: readonly string[];
  /** The word that turns them off, where the option takes a word and not a number. */
  offWord?: string;
}

/** The part of a framework that sends the requests, and so holds the retries. */
export interface Sender {
  modules: RegExp;
  path: RegExp;
  /** It is a model that runs in the process, and sends nothing. */
  isLocal?: boolean;
  /** What differs from the framework's own facts when this part sends. */
  facts?: Partial<Sdk>;
}

/** How a framework is put together: a call runs an agent, which has a model, which has a client. */
export interface Assembly {
  /** The call's arguments that may hold a part. Its receiver always may. */
  arguments?: readonly number[];
  /** The options by which one part is given the next. */
  options: readonly string[];
  senders: readonly Sender[];
  /** The functions, classes and fields that are given parts for the whole program. */
  defaults?: readonly string[];
}

/** How a general HTTP client is called. */
export interface HttpFacts {
  /** Matches the path from the module to what is called. Its group, if it has one, is the verb. */
  callee: RegExp;
  /** The options that may hold the body. */
  body: readonly string[];
  /** The options that may hold the start of the address. */
  base?: readonly string[];
  /** With a verb, the body is an argument of its own: `post(url, body, options)`. */
  bodyIsArgument?: boolean;
  /** A failing status is returned as a response, and not thrown. */
  returnsFailures?: boolean;
  /** A client can be given interceptors, by its users or by a package that retries. */
  hasInterceptors?: boolean;
  /** `protectedFetch` can stand in for the global function of this name. */
  globalName?: string;
}

/** An option with which a call cannot be wrapped. */
export interface Obstacle {
  argument: number;
  option: string;
  /** It completes "No edit is offered, because ...". */
  reason: string;
  /** It is common enough to be suspected in an argument that cannot be seen. */
  isCommon?: boolean;
}

/** All that the rules and the fixes know about one SDK. */
export interface Sdk {
  /** As messages name it. */
  name: string;
  modules: RegExp;
  /** Matches the path from the module to a client: what precedes the method's own path. */
  client: RegExp;
  methods: Readonly<Record<string, MethodShape>>;
  /**
   * For a client that cannot be traced: the methods distinctive enough to be recognised anyway, with the
   * fields that their first argument must have.
   */
  signatures?: Readonly<Record<string, readonly string[]>>;
  /** Its name in a message about such a client, where other SDKs have the same methods. */
  untracedName?: string;
  /** Its methods are functions of the module, and each call has all the settings. */
  hasNoClient?: boolean;
  /** For a client that is handed in at run time: how it is spelled in code. */
  spelling?: RegExp;
  /** For such a client: model ids, given as the first argument, that no other SDK takes. */
  modelIds?: RegExp;
  /** For a client that is itself called, which is the method "": the names that give cause to trace one. */
  calledAs?: RegExp;
  assembly?: Assembly;
  /** A method that is inference only when it is given one of these commands. */
  commands?: { method: string; classes: RegExp };
  /** It is a general HTTP client, whose calls count only if they go to an inference endpoint. */
  http?: HttpFacts;
  /** The request's options with which the SDK runs tools between requests of its own. */
  toolOptions?: readonly string[];
  /** Requests sent for a lasting 503 by default: `Infinity` if only time ends them, absent if not measured. */
  attempts?: number;
  /** What it does when left alone, and what that lacks. It completes "<name> ...". */
  alone: string;
  retries?: RetrySwitch;
  /** Other options of a call or its client that add a retry or a fallback. */
  protectedBy?: readonly string[];
  /** The option, and its value, with which a failing status is returned and not thrown. */
  keepsFailures?: { option: string; value: boolean };
  /** What a message tells the author to do, if that is not to wrap the call. */
  remedy?: string;
  /** Where a call takes options: which argument, and the paths of the signal and the timeout in it. */
  options?: { argument: number; signal: string; timeout?: string };
  /** How long it waits for a silent server by default. Absent where that has not been checked. */
  defaultTimeoutMs?: number;
  /** Whether a call can be wrapped although it takes no signal. */
  wrapsWithoutSignal?: boolean;
  /** Whether the client's constructor takes a `fetch`. */
  takesFetch?: boolean;
  /**
   * Its retries can stay on over `protectedFetch`, whose policy then decides how many requests are sent. That takes
   * a client that obeys `x-should-retry` and sends `x-stainless-retry-count`.
   */
  yieldsToFetch?: boolean;
  /** What differs in releases before a given one, the oldest first. */
  earlier?: readonly { package: string; before: string; facts: Partial<Sdk> }[];

  // The rest matters only to edits.

  /** Why a call is never wrapped whole. It completes "No edit is offered, because ...". */
  noWrap?: string;
  obstacles?: readonly Obstacle[];
  /** The methods that start a billed job or add to a stored conversation, so that a repeat does more than cost tokens. */
  jobs?: RegExp;
  /** Its client is made by a function, and a call goes through one more: `client.path(...).post()`. */
  hasFactory?: boolean;
  /** Where a request may name its model, if not just in `model`. `isObject`: a plugin may make it from an id. */
  model?: { paths: readonly string[]; isObject?: boolean };
  /** The methods of its own promise that read the answer, and so have to move with the call. */
  promiseMethods?: RegExp;
  /** The model's id is the first argument, and the request the second. */
  takesModelFirst?: boolean;
  /** A request may be a bare prompt, which cannot be given a signal. */
  takesBarePrompt?: boolean;
  /** Where its own retries outlast a default policy's: what a run needs in order to match them. */
  patience?: { maxAttempts?: number; baseMs?: number; maxMs?: number };
  /** A call's timeout is for all the SDK's attempts together, and not for each. */
  timeoutSpansRetries?: boolean;
  /** A timeout that its client has unless told otherwise, where that is short enough to matter. */
  defaultTimeout?: string;
  /** It ignores its timeout once it is given a signal. */
  signalEndsTimeout?: boolean;
  /** The first release known to take a signal. A call of an earlier one is given none. */
  signalSince?: { package: string; release: string };
  /** Its release cannot be seen, so only a call that has a signal is known to take one. */
  mayLackSignal?: boolean;
  /** The class of error that it throws when its own retries are spent, if that is not the last attempt's. */
  exhaustedError?: string;
  /** What has not been measured about it. It completes "Check that ...". */
  unverified?: string;
  /** A LangChain runnable, which may be a chain of many steps. */
  isRunnable?: boolean;
  /** The client stands for one model, so the request names none. */
  clientIsModel?: boolean;
  /** The runtime cannot see the client's endpoint and key, and takes each new one for another. */
  isKnownByIdentity?: boolean;
  /** The methods whose `model` is the AI SDK's language model, which `policyMiddleware` can wrap. */
  takesMiddleware?: RegExp;
  /** A request's `model` is an object that a provider makes from an id. */
  takesModelObject?: boolean;
  /** A request's fields that hold code, and so cannot be part of a cache key. */
  codeFields?: RegExp;
  /** A request may do without `messages`. */
  messagesAreOptional?: boolean;
  /** A message's content is a list of parts, never a string. */
  contentIsParts?: boolean;
  /** The methods whose request must name a model. */
  needsModel?: RegExp;
  /** The methods that send a file. It is a field of the request, unless `uploadsArguments`. */
  uploads?: RegExp;
  uploadsArguments?: boolean;
  /** The methods that split their input over several requests, and retry each by itself. */
  batches?: RegExp;
  /** The paths of the request's tools that the SDK may run itself, and of the option that stops that. */
  callableTools?: { list: string; offSwitch: string };
  /** The client is a chat, which was given its tools when it was made. */
  keepsTools?: boolean;
  /** Its methods have no overloads, so a request can be declared with the parameter's type. */
  hasOneSignature?: boolean;
  /** The methods that admit more than `Parameters` says: by another overload, or by a type parameter. */
  overloaded?: RegExp;
  /** An argument that may be of any type. */
  untypedArgument?: number;
}

export const NO_RETRY = "does not retry, so one 429 or 503 fails the request";

/** For an SDK whose retries have not been measured: no count is claimed and no edit offered. */
export const UNMEASURED = {
  attempts: undefined,
  alone: "is left to its defaults, with no fallback",
  retries: { client: "maxRetries", call: "maxRetries", counts: "retries", strategies: ["retryOptions"] },
} as const satisfies Partial<Sdk>;

/** What SDKs made by the Stainless generator share. */
export const STAINLESS = {
  attempts: 3,
  alone: "retries twice by itself, even an exhausted quota, then throws with no fallback",
  retries: { client: "maxRetries", call: "maxRetries", counts: "retries" },
  options: { argument: 1, signal: "signal", timeout: "timeout" },
  defaultTimeoutMs: 600_000,
  takesFetch: true,
  yieldsToFetch: true,
  needsModel: /(completions|messages|embeddings)\.\w+$/,
  uploads: /transcriptions|translations|images\.(edit|createVariation)|videos/,
  overloaded: /transcriptions|translations|parse$/,
} as const satisfies Partial<Sdk>;

export function methods(shape: MethodShape, paths: string): Record<string, MethodShape> {
  return Object.fromEntries(
    paths
      .trim()
      .split(/\s+/)
      .map((path) => [path, shape]),
  );
}
