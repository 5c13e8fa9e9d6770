import { stripVTControlCharacters } from "node:util";
import { isObject, type Loose, parseJson } from "../../runtime/shape.js";

// In production a record seldom has a line to itself. A platform puts a time or a name in front of it,
// a logger puts it under a key, and Docker puts that line, as a string, under another.

const MAX_DEPTH = 4;
const RECORD_TYPES = new Set(["start", "attempt", "run", "breaker", "pause"]);

/** By its form alone: it may be of a later release, or be some logger's line that has a `v` too. */
function looksLikeRecord({ v, type }: Loose): boolean {
  return typeof v === "number" && v >= 1 && typeof type === "string";
}

/** The records in a parsed value: itself, or those at any of its keys. */
export function recordsInValue(value: unknown, depth: number = 0): Loose[] {
  if (typeof value === "string") return recordsInLine(value, depth);
  if (!isObject(value)) return [];
  if (looksLikeRecord(value) && RECORD_TYPES.has(value.type)) return [value];
  const held =
    depth < MAX_DEPTH ? Object.values(value).flatMap((part) => recordsInValue(part, depth + 1)) : [];
  return !held.length && looksLikeRecord(value) ? [value] : held;
}

/** Parses from the first brace that opens an object to the last one. */
function objectIn(text: string): unknown {
  const start = text.search(/\{\s*"/);
  return start < 0 ? undefined : parseJson(text.slice(start, text.lastIndexOf("}") + 1));
}

function jsonIn(line: string): unknown {
  const isWhole = line.startsWith('{"') || /^\[\s*[{"]/.test(line);
  const whole = isWhole ? parseJson(line) : undefined;
  if (whole) return whole;
  const text = line.includes("\u001b") ? stripVTControlCharacters(line) : line;
  // Labels in front and a logger's fields behind may have braces of their own.
  return objectIn(text) ?? text.split(/(?<=\})\s+(?=[^,}\]"])/).map(objectIn);
}

export function recordsInLine(line: string, depth: number = 0): Loose[] {
  // Most of an application's other output is turned away here, unparsed.
  return line.includes('"v') ? recordsInValue(jsonIn(line), depth) : [];
}
