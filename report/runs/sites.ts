import fs from "node:fs";
import { SourceMap } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Site } from "../../runtime/log/records.js";

const SOURCE_FILE = /\.([cm]?[jt]sx?|vue|svelte|astro)$/;
/** Each site costs a few looks at the disk, and a log can name any number of them. */
const MAX_LOOKUPS = 2000;
const MAX_COLUMNS = 2 ** 26;
const MAX_MAPPED_BYTES = 20 * 2 ** 20;

function statOf(file: string): fs.Stats | undefined {
  try {
    const stats = fs.statSync(file);
    return stats.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** On Windows, merely looking at `\\host\share` would connect to that host. */
function isLocal(file: string): boolean {
  return path.isAbsolute(file) && !/^[\\/]{2}/.test(file);
}

/** The file here that a logged path means: itself or, for a log from elsewhere, its longest tail under a root. */
function findFile(logged: string, roots: readonly string[]): string | undefined {
  if (!SOURCE_FILE.test(logged)) return undefined;
  const parts = logged.split(/[\\/]+/).filter((part) => part && part !== "." && part !== "..");
  const tails = parts.flatMap((_, index) => roots.map((root) => path.join(root, ...parts.slice(index))));
  return [...(isLocal(logged) ? [logged] : []), ...tails].find(statOf);
}

function readSourceMap(file: string): SourceMap | undefined {
  const read = (name: string): string =>
    statOf(name)!.size > MAX_MAPPED_BYTES ? "" : new TextDecoder().decode(fs.readFileSync(name));
  try {
    const url = /\/\/# sourceMappingURL=(\S+)\s*$/.exec(read(file))?.[1];
    if (!url) return undefined;
    const text = url.startsWith("data:")
      ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString()
      : read(path.join(path.dirname(file), decodeURI(url)));
    return new SourceMap(JSON.parse(text));
  } catch {
    // Without a usable map, the built file is the best that there is.
    return undefined;
  }
}

/** Turns the sites in a log into places in the source here, following source maps that Node did not apply. */
export class Sites {
  #lookups = 0;
  readonly #maps = new Map<string, SourceMap | undefined>();

  readonly #places = new Map<string, Map<number, Site | undefined>>();

  constructor(readonly roots: readonly string[]) {}

  /** Absent when no such source file exists here. */
  resolve(site: Site): Site | undefined {
    if (!this.#places.has(site.file)) this.#places.set(site.file, new Map());
    const known = this.#places.get(site.file)!;
    const key = site.line * MAX_COLUMNS + site.column;
    if (!known.has(key)) known.set(key, this.#lookups++ < MAX_LOOKUPS ? this.#find(site) : undefined);
    return known.get(key);
  }

  #find(site: Site): Site | undefined {
    const file = findFile(site.file, this.roots);
    if (!file) return undefined;
    if (!this.#maps.has(file))
      this.#maps.set(file, /\.[cm]?js$/.test(file) ? readSourceMap(file) : undefined);
    const map = this.#maps.get(file);
    const entry = map?.findEntry(site.line - 1, site.column - 1);
    if (!map || !entry || !("originalSource" in entry) || !entry.originalSource) return { ...site, file };
    const { originalSource: source, originalLine, originalColumn } = entry;
    const original = findFile(
      source.startsWith("file:///")
        ? fileURLToPath(source)
        : path.resolve(path.dirname(file), map.payload.sourceRoot ?? "", source),
      this.roots,
    );
    return original
      ? { file: original, line: originalLine + 1, column: originalColumn + 1 }
      : { ...site, file };
  }
}
