// A regex in the linted code can take exponential time in JavaScript's own engine, so it is matched here instead.
// Each part of it is asked once where it can end from each place in the text, and each asking is a step.
import { type AST, parseRegExpLiteral, RegExpSyntaxError, visitRegExpAST } from "@eslint-community/regexpp";
import { memoize } from "../ast.js";
import type { Budget } from "../budget.js";

const MAX_LENGTH = 5000;
/** The parser recurses into each bracket. */
const MAX_BRACKETS = 200;

type Part = AST.Pattern | AST.Alternative | AST.Element;

function parse(regex: RegExp): AST.Pattern | undefined {
  const { source } = regex;
  if (source.length > MAX_LENGTH || source.split(/[([]/).length > MAX_BRACKETS) return undefined;
  try {
    return parseRegExpLiteral(regex).pattern;
  } catch (error) {
    // Node may know a newer syntax than the parser does.
    if (error instanceof RegExpSyntaxError) return undefined;
    throw error;
  }
}

/** The regex's parts, unless it has a backreference, a `\p{...}` or a `\q{...}`, which are not followed. */
const read = memoize((regex: RegExp): { pattern: AST.Pattern; groups: AST.CapturingGroup[] } | undefined => {
  const pattern = parse(regex);
  if (!pattern) return undefined;
  const groups: AST.CapturingGroup[] = [];
  let isPlain = true;
  visitRegExpAST(pattern, {
    onCapturingGroupEnter: (group) => groups.push(group),
    onBackreferenceEnter: () => (isPlain = false),
    onClassStringDisjunctionEnter: () => (isPlain = false),
    onCharacterSetEnter: ({ kind }) => (isPlain &&= kind !== "property"),
  });
  return isPlain ? { pattern, groups } : undefined;
});

const unicodeFlagOf = (node: AST.Node): string =>
  node.type === "RegExpLiteral" ? node.flags.raw.replace(/[^uv]/g, "") : unicodeFlagOf(node.parent!);

/** A character or a class cannot backtrack, so the engine may match it. */
const oneCharacter = memoize((part: AST.Element): RegExp => {
  if (part.type === "Character") return new RegExp(`\\u{${part.value.toString(16)}}`, "iu");
  return new RegExp(part.raw, `i${unicodeFlagOf(part)}`);
});

/** Matches parts of a regex against one short text, whatever the case of its letters. */
class Matcher {
  /** Every place in the text, its end included. */
  readonly places: number[];
  readonly #ends = new Map<Part, number[][]>();

  constructor(
    readonly text: string,
    readonly budget: Budget,
  ) {
    this.places = Array.from({ length: text.length + 1 }, (_, place) => place);
  }

  /** The places where `part` can end, if it starts at any of `starts`. */
  ends(part: Part, starts: number[]): number[] {
    this.budget.spend(starts.length);
    const byStart = this.#ends.get(part) ?? [];
    this.#ends.set(part, byStart);
    return [...new Set(starts.flatMap((start) => (byStart[start] ??= this.#endsFrom(part, start))))];
  }

  #endsFrom(part: Part, start: number): number[] {
    switch (part.type) {
      case "Pattern":
      case "Group":
      case "CapturingGroup":
        return this.#endsOfAny(part.alternatives, [start]);
      case "Alternative": {
        let places = [start];
        for (const element of part.elements) {
          places = this.ends(element, places);
          if (!places.length) break;
        }
        return places;
      }
      case "Quantifier":
        return this.#endsOfRepeats(part, start);
      case "Assertion":
        return this.#holds(part, start) ? [start] : [];
      case "Backreference":
        return [];
      default:
        return start < this.text.length && oneCharacter(part).test(this.text[start]!) ? [start + 1] : [];
    }
  }

  #endsOfAny(alternatives: AST.Alternative[], starts: number[]): number[] {
    return alternatives.flatMap((alternative) => this.ends(alternative, starts));
  }

  #endsOfRepeats({ element, min, max }: AST.Quantifier, start: number): number[] {
    // More repeats than the text has places can only add empty ones.
    const needed = Math.min(min, this.places.length);
    let places = [start];
    for (let count = 0; count < needed; count++) places = this.ends(element, places);
    const found = [...places];
    for (let count = min; count < max && places.length; count++) {
      places = this.ends(element, places).filter((place) => !found.includes(place));
      found.push(...places);
    }
    return found;
  }

  #holds(assertion: AST.Assertion, place: number): boolean {
    const isWordAt = (index: number): boolean => /\w/.test(this.text.charAt(index));
    switch (assertion.kind) {
      case "start":
        return place === 0;
      case "end":
        return place === this.text.length;
      case "word":
        return (isWordAt(place - 1) !== isWordAt(place)) !== assertion.negate;
      case "lookahead":
        return this.#endsOfAny(assertion.alternatives, [place]).length > 0 !== assertion.negate;
      case "lookbehind":
        return this.#endsOfAny(assertion.alternatives, this.places).includes(place) !== assertion.negate;
    }
  }
}

/** Whether `regex`, ignoring case, is found in `text`. Gives `undefined` for a regex that cannot be followed. */
export function isFoundIn(regex: RegExp, text: string, budget: Budget): boolean | undefined {
  const parts = read(regex);
  const matcher = new Matcher(text, budget);
  return parts && matcher.ends(parts.pattern, matcher.places).length > 0;
}

/** Whether one of the groups of `regex`, taken alone, can capture the whole of `text`. */
export function canCapture(regex: RegExp, text: string, budget: Budget): boolean {
  const matcher = new Matcher(text, budget);
  return read(regex)?.groups.some((group) => matcher.ends(group, [0]).includes(text.length)) ?? false;
}
