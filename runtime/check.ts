import { isObject } from "./shape.js";

/** Throws when `value`, the option called `path`, is not usable. */
export type Check = (value: unknown, path: string) => void;

function refuse(message: string): never {
  throw new TypeError(`llm-recourse: ${message}`);
}

export function expecting(wanted: string, accepts: (value: unknown) => unknown): Check {
  return (value, path) => {
    if (accepts(value)) return;
    const shown = typeof value === "string" ? `"${value}"` : Object(value) === value ? typeof value : value;
    refuse(`${path} must be ${wanted}, got ${String(shown)}`);
  };
}

/** Its message leaves the value out, which may be a key. */
export function expectingSecret(wanted: string, accepts: (value: unknown) => unknown): Check {
  return (value, path) =>
    accepts(value) || refuse(`${path} must be ${wanted}${value === undefined ? ", got undefined" : ""}`);
}

export function atLeast(least: number): Check {
  return expecting(`a number, ${least} or more`, (value) => typeof value === "number" && value >= least);
}

export function oneOf(choices: readonly unknown[]): Check {
  return expecting(`one of ${choices.join(", ")}`, (value) => choices.includes(value));
}

export function withMethods(...names: string[]): Check {
  return expecting(`an object with ${names.join(", ")}`, (value) =>
    names.every((name) => typeof Object(value)[name] === "function"),
  );
}

export const anything: Check = () => {};
export const aFunction: Check = expecting("a function", (value) => typeof value === "function");
export const aName: Check = expecting("a non-empty string", (value) => typeof value === "string" && value);
export const aCount: Check = expecting(
  "a whole number, 1 or more",
  (value) => typeof value === "number" && value >= 1 && Math.floor(value) === value,
);
const anArray = expecting("an array", Array.isArray);

export function listOf(check: Check): Check {
  return (value, path) => {
    anArray(value, path);
    (value as unknown[]).forEach((item, index) => check(item, `${path}[${index}]`));
  };
}

/** An object with no keys but those of `checks`. A key that is `undefined` counts as left out. */
export function fields(checks: Record<string, Check>, ...required: string[]): Check {
  const names = Object.keys(checks).join(", ");
  const anObject = expecting(
    `an object with some of ${names}`,
    (value) => isObject(value) && !Array.isArray(value),
  );
  return (value, path) => {
    anObject(value, path);
    const given = value as Record<string, unknown>;
    for (const key in given) {
      const check = Object.hasOwn(checks, key) && checks[key];
      if (!check) {
        const remedy = /retries$/i.test(key) ? "maxAttempts, which counts the first call" : `one of ${names}`;
        refuse(`${path}.${key} is not an option. Use ${remedy}`);
      }
      if (given[key] !== undefined) check(given[key], `${path}.${key}`);
    }
    for (const key of required) if (given[key] === undefined) checks[key]!(undefined, `${path}.${key}`);
  };
}
