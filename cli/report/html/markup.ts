import { htmlEscape } from "escape-goat";
import { printable } from "../../terminal.js";

/** HTML that we have written. Anything else that is put into a page is escaped. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | string | number | false | undefined | Part[];

function textOf(part: Part): string {
  if (Array.isArray(part)) return part.map(textOf).join("");
  if (part instanceof Markup) return part.text;
  return part === false || part === undefined ? "" : htmlEscape(printable(String(part)));
}

export function markup(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.map((text, index) => text + textOf(parts[index])).join(""));
}
