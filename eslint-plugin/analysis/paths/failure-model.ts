import { kindOfStatus, isTransient } from "../../../runtime/classify/kinds.js";
import type { Budget } from "../budget.js";
import {
  FAILURE,
  type Fact,
  isFailing,
  known,
  OTHER,
  RESULT,
  type Scenario,
  taintOf,
  taintOfAll,
  unknownFrom,
} from "./facts.js";
import { isFoundIn } from "./patterns.js";

// How a provider's failure answers the questions that guards ask of it.

/** A guard may tell an outage by any words or class but those of a mistake in the request. */
const OUTAGE =
  /(^|\|)(?![^|]*(not.?found|not exist|invalid|unsupported|deprecat|context|too long|unauthori|\b40[0-4]))/i;

/** For each status: what its errors certainly say, and the words that some provider's might. */
const WORDING: Record<number, { says: string; might: RegExp; classes: RegExp }> = {
  400: {
    says: "400 bad request",
    // A guard for one kind of 400, such as a prompt that is too long, lets the others through.
    might: /bad|valid|4\W*\\?d|\[(?![1-9]+\])/i,
    classes: /BadRequest/,
  },
  401: {
    says: "401 unauthorized",
    might: /auth|key|credential|invalid|incorrect|token|denied|4\W*\\?d|\[/i,
    classes: /^Authentication/,
  },
  403: {
    says: "403 forbidden",
    might: /auth|permi|denied|access|region|4\W*\\?d|\[/i,
    classes: /PermissionDenied/,
  },
  429: { says: "429 too many requests", might: OUTAGE, classes: /RateLimit|TooManyRequests|Throttl/ },
  503: { says: "503 unavailable", might: OUTAGE, classes: /Timeout|Connection|Server|Unavailable|Overload/ },
};
const OTHER_CLASSES =
  /RateLimit|TooManyRequests|Throttl|Timeout|Connection|InternalServer|Unavailable|Overload|Abort|Cancel|^(Syntax|Type|Range|Zod)Error|DOMException|NoObjectGenerated|BadRequest|^Authentication|PermissionDenied|NotFound/;
/** Words and classes that a failure to get any answer never has. */
const BAD_OUTPUT = /json|pars(e|ing)|schema|NoObjectGenerated|SyntaxError|ZodError|TypeValidation/i;
const BASE_CLASSES = /^(Error|API(Call)?Error|ApiError|AxiosError|OpenAIError|AnthropicError)$/;

function namesOnlyBadOutput(text: string): boolean {
  return /^[\w .]*$/.test(text) && BAD_OUTPUT.test(text);
}

function statusOf(scenario: Scenario): number | undefined {
  return isFailing(scenario) ? scenario.status : 200;
}

export function truthOf(fact: Fact, resultIsObject: boolean): boolean | undefined {
  if (fact.is === "known") return Boolean(fact.value);
  return fact.is === "unknown" || (fact.is === "result" && !resultIsObject) ? undefined : true;
}

export function fieldOf(owner: Fact, name: string, scenario: Scenario): Fact {
  const failing = isFailing(scenario);
  if (owner.is === "record") return owner.fields.get(name) ?? unknownFrom(taintOf(owner, scenario));
  if (owner.is === "list")
    return name === "length" ? known(owner.items.length) : unknownFrom(taintOf(owner, scenario));
  if (owner.is === "result") {
    if (name === "ok" || name === "success") return known(!failing);
    if (name === "error") return failing ? unknownFrom(FAILURE) : known(undefined);
    if (/^status(Code)?$/.test(name)) return { is: "status" };
  }
  if (owner.is === "error") {
    if (/^(attemptNumber|retriesLeft|retriesConsumed)$/.test(name)) return unknownFrom(OTHER);
    if (name === "error" && owner.own) return owner;
    if (owner.own) return name === "message" ? owner.own.message : unknownFrom(FAILURE);
    if (/^(status(Code|_code)?|httpStatus(Code)?)$/.test(name)) return { is: "status" };
    if (/^(response|error|cause|data|\$metadata|lastError)$/.test(name)) return owner;
    if (/^(message|name|code|type|statusText)$/.test(name)) return { is: "wording" };
  }
  return unknownFrom(taintOf(owner, scenario));
}

/** Whether the failure's wording has what `text` spells. `isIn` looks for that in a sample of the wording. */
function wordingHas(text: string, isIn: (sample: string) => boolean | undefined, scenario: Scenario): Fact {
  if (!scenario.status)
    return scenario.work === "throws" && namesOnlyBadOutput(text) ? known(false) : unknownFrom(FAILURE);
  const wording = WORDING[scenario.status];
  const isFound = isIn(wording?.says ?? String(scenario.status));
  if (isFound) return known(true);
  return isFound === undefined || wording?.might.test(text) ? unknownFrom(FAILURE) : known(false);
}

export function mentions(text: string, scenario: Scenario): Fact {
  return wordingHas(text, (sample) => sample.includes(text.toLowerCase()), scenario);
}

export function matches(regex: RegExp, scenario: Scenario, budget: Budget): Fact {
  return wordingHas(regex.source, (sample) => isFoundIn(regex, sample, budget), scenario);
}

export function isInstance(fact: Fact, className: string, scenario: Scenario): Fact {
  if (fact.is !== "error") return unknownFrom(taintOf(fact, scenario));
  if (className === "Error" || className === fact.own?.className) return known(true);
  if (fact.own) return fact.own.className === "Error" ? known(false) : unknownFrom(FAILURE);
  if (!scenario.status)
    return scenario.work === "throws" && namesOnlyBadOutput(className) ? known(false) : unknownFrom(FAILURE);
  if (BASE_CLASSES.test(className) || WORDING[scenario.status]?.classes.test(className)) return known(true);
  return OTHER_CLASSES.test(className) ? known(false) : unknownFrom(FAILURE);
}

/** What our own `isRetryable` and `isPermanent` say. */
export function verdictOf(name: string, scenario: Scenario): Fact {
  if (!scenario.status) return unknownFrom(FAILURE);
  return known(isTransient(kindOfStatus(scenario.status)) === (name === "isRetryable"));
}

/* eslint-disable @typescript-eslint/no-explicit-any -- these mirror JavaScript's own operators */
const OPERATORS: Record<string, (a: any, b: any) => unknown> = {
  "===": (a, b) => a === b,
  "==": (a, b) => a == b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};
/* eslint-enable @typescript-eslint/no-explicit-any */

export function negate(fact: Fact, scenario: Scenario, resultIsObject = false): Fact {
  const truth = truthOf(fact, resultIsObject);
  return truth === undefined ? unknownFrom(taintOf(fact, scenario)) : known(!truth);
}

function equalsConstant(fact: Fact, value: unknown, scenario: Scenario): Fact | undefined {
  if ((value ?? null) === null)
    return fact.is === "unknown" || fact.is === "result" ? undefined : known(false);
  if (fact.is === "wording" && typeof value === "string") return mentions(value, scenario);
  // Azure's client gives the status as text.
  if (fact.is === "status" && typeof value === "string" && /^\d{3}$/.test(value))
    return operate("===", fact, known(Number(value)), scenario);
  // A 202 means "not yet", and is no failure.
  if (fact.is === "status" && typeof value === "number" && value < 400 && isFailing(scenario))
    return known(false);
  // A job's `status === "done"` is about the result, not about HTTP.
  return fact.is === "status" && typeof value === "string" && !isFailing(scenario)
    ? unknownFrom(RESULT)
    : undefined;
}

export function operate(operator: string, left: Fact, right: Fact, scenario: Scenario): Fact {
  if (/^!==?$/.test(operator))
    return negate(operate(`=${operator.slice(1)}`, left, right, scenario), scenario);
  if (/^===?$/.test(operator) && (left.is === "known") !== (right.is === "known")) {
    const [fact, constant] = left.is === "known" ? [right, left] : [left, right];
    const verdict = constant.is === "known" && equalsConstant(fact, constant.value, scenario);
    if (verdict) return verdict;
  }
  const status = statusOf(scenario);
  const concrete = (fact: Fact, other: Fact): Fact => {
    const isNumeric =
      fact.is === "status" ||
      (fact.is === "wording" && other.is === "known" && typeof other.value === "number");
    return isNumeric && status ? known(status) : fact;
  };
  const [a, b] = [concrete(left, right), concrete(right, left)];
  if (a.is === "known" && b.is === "known" && OPERATORS[operator])
    return known(OPERATORS[operator](a.value, b.value));
  if (b.is === "known" && b.value === Infinity && /^[<>]/.test(operator))
    return known(operator.startsWith("<"));
  return unknownFrom(taintOfAll([a, b], scenario));
}
