import { kindOfStatus, isTransient } from "../../../runtime/classify/kinds.js";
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

// How a provider's failure answers the questions that guards ask of it.

/** For each status: what its errors certainly say, and the words that some provider's might. */
const WORDING: Record<number, { says: string; might: RegExp; classes: RegExp }> = {
  400: {
    says: "400 bad request",
    might: /invalid|bad|valid|context|token|length|safety|content|policy|4\W*\\?d|\[/i,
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
};
const OTHER_CLASSES =
  /RateLimit|TooManyRequests|Throttl|Timeout|Connection|InternalServer|Unavailable|Overload|Abort|Cancel|^(Syntax|Type|Range|Zod)Error|DOMException|NoObjectGenerated|BadRequest|^Authentication|PermissionDenied|NotFound/;
/** Words and classes that a failure to get any answer never has. */
const ONLY_BAD_OUTPUT =
  /^[\w .]*(json|pars(e|ing)|schema|NoObjectGenerated|SyntaxError|ZodError|TypeValidation)[\w .]*$/i;
const BASE_CLASSES = /^(Error|API(Call)?Error|ApiError|AxiosError|OpenAIError|AnthropicError)$/;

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

/** Whether the failure's wording has `pattern` in it. */
function mentions(pattern: unknown, scenario: Scenario): Fact {
  const wording = WORDING[scenario.status ?? 0];
  const text = pattern instanceof RegExp ? pattern.source : String(pattern);
  if (!scenario.status)
    return scenario.work === "throws" && ONLY_BAD_OUTPUT.test(text) ? known(false) : unknownFrom(FAILURE);
  const says = wording?.says ?? String(scenario.status);
  if (pattern instanceof RegExp ? new RegExp(text, "i").test(says) : says.includes(text.toLowerCase()))
    return known(true);
  return wording?.might.test(text) ? unknownFrom(FAILURE) : known(false);
}

export function isInstance(fact: Fact, className: string, scenario: Scenario): Fact {
  if (fact.is !== "error") return unknownFrom(taintOf(fact, scenario));
  if (className === "Error" || className === fact.own?.className) return known(true);
  if (fact.own) return fact.own.className === "Error" ? known(false) : unknownFrom(FAILURE);
  if (!scenario.status)
    return scenario.work === "throws" && ONLY_BAD_OUTPUT.test(className)
      ? known(false)
      : unknownFrom(FAILURE);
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
  if (
    a.is === "known" &&
    b.is === "known" &&
    OPERATORS[operator] &&
    typeof a.value !== "bigint" &&
    typeof b.value !== "bigint"
  ) {
    return known(OPERATORS[operator](a.value, b.value));
  }
  if (b.is === "known" && b.value === Infinity && /^[<>]/.test(operator))
    return known(operator.startsWith("<"));
  return unknownFrom(taintOfAll([a, b], scenario));
}

/** Whether any of the facts is true. */
export function anyOf(facts: Fact[], scenario: Scenario): Fact {
  const truths = facts.map((fact) => truthOf(fact, false));
  if (truths.includes(true)) return known(true);
  return truths.includes(undefined) ? unknownFrom(taintOfAll(facts, scenario)) : known(false);
}

/** The result of a built-in method or function, where it matters for guards. */
export function builtIn(
  name: string,
  receiver: Fact | undefined,
  [first]: Fact[],
  scenario: Scenario,
): Fact | undefined {
  const isText = (fact: Fact | undefined): boolean =>
    fact?.is === "wording" || (fact?.is === "error" && !fact.own);
  if (receiver?.is === "list" && first && /^(includes|has)$/.test(name)) {
    return anyOf(
      receiver.items.map((item) => operate("===", item, first, scenario)),
      scenario,
    );
  }
  if (/^(toLowerCase|toUpperCase|toString|trim)$/.test(name)) {
    if (isText(receiver)) return { is: "wording" };
    if (receiver?.is === "known" && typeof receiver.value === "string")
      return known(receiver.value[name as "trim"]());
  }
  if (/^(includes|startsWith|match)$/.test(name) && first?.is === "known") {
    if (isText(receiver)) return mentions(first.value, scenario);
    if (receiver?.is === "known" && name === "includes")
      return known(String(receiver.value).includes(String(first.value)));
  }
  if (name === "test" && receiver?.is === "known" && isText(first)) return mentions(receiver.value, scenario);
  if (/^(String|stringify)$/.test(name) && isText(first)) return { is: "wording" };
  if (/^(Number|parseInt|Boolean)$/.test(name) && first?.is !== "unknown") return first;
  if (name === "Set" && first?.is === "list") return first;
  return name === "isAxiosError" && first ? isInstance(first, "AxiosError", scenario) : undefined;
}
