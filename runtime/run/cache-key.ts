// A stored entry is found by this hash, so the text that is hashed must stay the same from release to release.
import { isObject, type Loose } from "../shape.js";

/** In characters of text, with each object counting as a hundred. */
const MAX_SIZE = 100_000_000;
const OBJECT_SIZE = 100;
const MAX_DEPTH = 1000;

/** Its message says what is wrong, and quotes nothing from the key but a class's name. */
export class UnusableKey extends Error {}

/** A part of the key is missing. That is how a caller says "no cache this time", so it is no mistake. */
class MissingPart extends Error {}

/**
 * A private field, as written or as compilers turn it into `weakMap.set(this, …)` or `helper(this, weakMap)`.
 * It is looked for in the class's source, which does not show state that is kept in a closure.
 */
const PRIVATE_STATE = /\.#[\p{L}_$]|\.[gs]et\(\s*this\s*[,)]|\(\s*this\s*,\s*[^\s"'`]|\[native code\]/u;
/** Other calls that take `this` first. */
const PUBLIC_USES =
  /(\.(assign|call|apply|bind)|classCallCheck|callSuper|possibleConstructorReturn)\(\s*this\b/g;

/** Array, Map, Headers and the like, of whichever realm. They show all their state by being iterated. */
function isBuiltInCollection(prototype: Loose): boolean {
  const isTagged = Object.hasOwn(prototype, Symbol.toStringTag) && Object.hasOwn(prototype, Symbol.iterator);
  return isTagged || Array.isArray(prototype);
}

/** The prototypes that an object has from the application's own code, or from anything but a collection. */
function prototypesOf(part: object): { prototypes: Loose[]; isCollection: boolean } {
  const prototypes = [];
  let prototype = Object.getPrototypeOf(part);
  // The last prototype is Object's.
  for (; prototype && Object.getPrototypeOf(prototype); prototype = Object.getPrototypeOf(prototype)) {
    if (isBuiltInCollection(prototype)) return { prototypes, isCollection: true };
    prototypes.push(prototype);
  }
  return { prototypes, isCollection: false };
}

function refuseHiddenState(prototype: Loose): void {
  if (!Object.hasOwn(prototype, "constructor")) return;
  const source = Function.prototype.toString.call(prototype.constructor).replace(PUBLIC_USES, "");
  if (PRIVATE_STATE.test(source))
    throw new UnusableKey(
      `it holds an instance of ${prototype.constructor.name}, whose state cannot all be seen`,
    );
}

type Field = [name: string, value: unknown];

/** JSON leaves out fields that are inherited, not enumerable or named by a symbol, yet a tenant may be in one. */
function fieldsThatJsonDrops(part: Loose, prototypes: Loose[]): Field[] {
  const unlisted = Reflect.ownKeys(part).filter(
    (name) => typeof name === "symbol" || !Object.prototype.propertyIsEnumerable.call(part, name),
  );
  const inherited = prototypes.flatMap(Object.keys).filter((name) => !Object.hasOwn(part, name));
  return [...unlisted, ...inherited]
    .filter((name) => part[name] !== undefined && typeof part[name] !== "function")
    .map((name, index) => [`$hidden ${index} ${String(name)}`, part[name]]);
}

/** Fields that have been put on a collection, beside its items. */
function fieldsBesideItems(collection: Loose): Field[] {
  return Object.entries(collection).filter(([name, value]) => !/^\d+$/.test(name) && value !== undefined);
}

/** Turns a key into plain data with ordered fields. It refuses what it cannot show: two tenants' keys must never become equal. */
class Flattener {
  readonly #ancestors = new Set<unknown>();
  #size = 0;

  /** `name` is the part's name in its parent, which JSON hands to `toJSON`. */
  flatten(given: unknown, name: string): unknown {
    const part = isObject(given) && typeof given.toJSON === "function" ? given.toJSON(name) : given;
    if (part === undefined) throw new MissingPart();
    if (typeof part === "function" || typeof part === "symbol")
      throw new UnusableKey(`it holds a ${typeof part}`);
    if (typeof part === "bigint" || (typeof part === "number" && !Number.isFinite(part)))
      return { $: `${part}` };

    this.#size += isObject(part) ? OBJECT_SIZE : String(part).length;
    if (this.#size > MAX_SIZE || this.#ancestors.size >= MAX_DEPTH)
      throw new UnusableKey("it is too large or too deep");
    if (!isObject(part)) return part;

    if (this.#ancestors.has(given)) throw new UnusableKey("it holds a cycle");
    this.#ancestors.add(given);
    const flat = this.#flattenObject(part);
    this.#ancestors.delete(given);
    return flat;
  }

  #flattenObject(part: Loose): unknown {
    if (ArrayBuffer.isView(part) && Symbol.iterator in part) return { $: this.#flattenItems(part) };
    const isIterable = Symbol.iterator in part;
    if (isIterable && typeof part.next === "function")
      throw new UnusableKey("it holds an iterator, which can be read only once");
    const { prototypes, isCollection } = prototypesOf(part);
    prototypes.forEach(refuseHiddenState);

    const fields = isCollection
      ? fieldsBesideItems(part)
      : [...Object.entries(part), ...fieldsThatJsonDrops(part, prototypes)];
    if (!isIterable && !fields.length && part.constructor && part.constructor.name !== "Object")
      throw new UnusableKey(`it holds an instance of ${part.constructor.name} with no fields`);
    fields.sort(([a], [b]) => (a < b ? -1 : 1));
    const flat = Object.fromEntries(fields.map(([name, value]) => [name, this.flatten(value, name)]));
    if (!isIterable) return flat;

    const items = this.#flattenItems(part);
    if (fields.length) return { $: items, $fields: flat };
    return Array.isArray(part) ? items : { $: items };
  }

  #flattenItems(items: unknown): unknown[] {
    return Array.from(items as Iterable<unknown>, (item, index) => this.flatten(item, String(index)));
  }
}

function keyText(policyName: string, key: unknown): string | undefined {
  if ([key].flat().includes(null)) return undefined;
  try {
    return JSON.stringify([policyName, new Flattener().flatten(key, "1")]);
  } catch (error) {
    if (error instanceof MissingPart) return undefined;
    throw error;
  }
}

/** The key in the store. Absent if a part of `key` is missing. The key is read before this returns. */
export async function hashKey(policyName: string, key: unknown): Promise<string | undefined> {
  const text = keyText(policyName, key);
  if (text === undefined) return undefined;
  if (!globalThis.crypto?.subtle || typeof TextEncoder === "undefined")
    throw new UnusableKey(
      "this environment lacks crypto.subtle or TextEncoder, as jsdom and pages without HTTPS do",
    );
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const hex = Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0"));
  return `llm-recourse:${hex.join("")}`;
}
