import fs from "node:fs";
import { SourceMap } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Site } from "../../runtime/log/records.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";

const MAX_BYTES = 20 * 2 ** 20;

/** A built file that has a source map. */
export interface Build {
  file: string;
  builtAt: number;
  scripts: string[];
  map: SourceMap;
}

function readText(file: string): string {
  const stats = fs.statSync(file);
  return stats.isFile() && stats.size <= MAX_BYTES ? new TextDecoder().decode(fs.readFileSync(file)) : "";
}

function readBuild(file: string, builtAt: number): Build | undefined {
  try {
    const text = readText(file);
    const url = /\/\/# sourceMappingURL=(\S+)\s*$/.exec(text)?.[1];
    if (!url) return undefined;
    const map = url.startsWith("data:")
      ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString()
      : readText(path.join(path.dirname(file), decodeURI(url)));
    return { file, builtAt, scripts: scriptHashesOf(text), map: new SourceMap(JSON.parse(map)) };
  } catch {
    // Without a usable map, the built file is the best that there is.
    return undefined;
  }
}

/** The source maps that Node did not apply. Each is read again once its file has been built anew. */
export class Builds {
  readonly #known = new Map<string, { builtAt: number; build: Build | undefined }>();

  of(file: string): Build | undefined {
    const stats = /\.[cm]?js$/.test(file) ? fs.statSync(file, { throwIfNoEntry: false }) : undefined;
    if (!stats) return undefined;
    const builtAt = Math.floor(stats.ctimeMs);
    if (this.#known.get(file)?.builtAt !== builtAt)
      this.#known.set(file, { builtAt, build: readBuild(file, builtAt) });
    return this.#known.get(file)!.build;
  }
}

/** Where a place in a built file came from, with that source's text at the time if the map holds it. */
export function sourceOf(
  { file, map }: Build,
  { line, column }: Site,
): (Site & { text?: string }) | undefined {
  const entry = map.findEntry(line - 1, column - 1);
  if (!("originalSource" in entry) || !entry.originalSource) return undefined;
  const { originalSource: source, originalLine, originalColumn } = entry;
  const { sourceRoot = "", sources, sourcesContent } = map.payload;
  return {
    file: source.startsWith("file:///")
      ? fileURLToPath(source)
      : path.resolve(path.dirname(file), sourceRoot, source),
    line: originalLine + 1,
    column: originalColumn + 1,
    text: sourcesContent?.[sources?.indexOf(source)]?.replace(/^\uFEFF/, ""),
  };
}
