// Which files may have other findings once some have changed. It goes by text, so it needs no parser.
import { addTo } from "../analysis/ast.js";
import { importNameOf } from "../analysis/files/paths.js";

const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;
const RETRY_WORD = /retr(y|ies)|attempts|protectedFetch/i;

/** How a file bears on others. */
export interface Links {
  /** The project's files that it imports. */
  imports: string[];
  /** The names of its other imports, which a new file may come to answer. */
  loose: string[];
  /** Its lines that speak of retries. A client that is handed round is found by such words, and not by an import. */
  retryLines: string;
}

export function specifiersIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(SPECIFIER), ([, specifier]) => specifier!))];
}

export function linksOf(text: string, locate: (specifier: string) => string | undefined): Links {
  const found = specifiersIn(text).map((specifier) => ({ specifier, file: locate(specifier) }));
  return {
    imports: found.flatMap(({ file }) => file ?? []),
    loose: found.filter(({ file }) => !file).map(({ specifier }) => importNameOf(specifier)),
    retryLines: text
      .split("\n")
      .filter((line) => RETRY_WORD.test(line))
      .join("\n"),
  };
}

function reachedFrom(starts: string[], edges: Map<string, string[]>): Set<string> {
  const reached = new Set(starts);
  for (const file of reached) for (const next of edges.get(file) ?? []) reached.add(next);
  return reached;
}

/**
 * The files that a change bears on: those that import a changed one, which may hold their client, and those that it
 * imports, whose calls it may retry. `before` and `after` have the links of all files.
 */
export function relatedFiles(
  changed: string[],
  before: ReadonlyMap<string, Links | undefined>,
  after: ReadonlyMap<string, Links | undefined>,
): Set<string> {
  const [imports, importers] = [new Map<string, string[]>(), new Map<string, string[]>()];
  for (const [file, links] of [...before, ...after]) {
    for (const other of links?.imports ?? []) {
      addTo(imports, file, other);
      addTo(importers, other, file);
    }
  }
  const newNames = new Set(changed.filter((file) => after.has(file) && !before.has(file)).map(importNameOf));
  const answered = [...after].filter(([, links]) => links?.loose.some((name) => newNames.has(name)));
  const changesRetries = changed.some(
    (file) => (before.get(file)?.retryLines ?? "") !== (after.get(file)?.retryLines ?? ""),
  );
  return new Set([
    ...reachedFrom([...changed, ...answered.map(([file]) => file)], importers),
    ...reachedFrom(changed, imports),
    ...(changesRetries ? after.keys() : []),
  ]);
}
