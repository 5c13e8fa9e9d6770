import { type Check, expecting } from "../check.js";
import { isObject } from "../shape.js";
import type { Tags } from "./records.js";

const MAX_TAGS = 10;
const MAX_LENGTH = 64;

const aTag = expecting("a string or a number", (tag) => ["string", "number"].includes(typeof tag));
const anObject = expecting(
  "an object of strings and numbers",
  (tags) => isObject(tags) && !Array.isArray(tags),
);

export const checkTags: Check = (tags, path) => {
  anObject(tags, path);
  for (const [name, tag] of Object.entries(tags as object)) if (tag != null) aTag(tag, `${path}.${name}`);
};

/** A name or a tag of the user's, for the log. It is cut short and not refused, which would fail a call. */
export function loggedLabel(text: string): string {
  return text.slice(0, MAX_LENGTH).replace(/\bsk-[\w-]{8,}/g, "***");
}

export function loggedTags(tags: Partial<Tags>): Tags {
  const given = Object.entries(tags).filter(([, tag]) => tag != null);
  return Object.fromEntries(
    given
      .slice(0, MAX_TAGS)
      .map(([name, tag]) => [loggedLabel(name), typeof tag === "string" ? loggedLabel(tag) : tag!]),
  );
}
