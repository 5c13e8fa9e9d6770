// From a place in a script, as the engine has loaded it, to the place in the user's own source.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { AnyMap, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import { SCRIPT_HASH_LENGTH, type Site } from "../../runtime/log/records.js";
import { scriptHashesOf } from "../../runtime/log/script-hash.js";
import { detailsOf } from "./inspector.js";

const { existsSync, readFileSync } = fs;

/** This package is not below `node_modules` when it is linked. */
const RUNTIME = /[\\/]dist[\\/](esm|cjs)[\\/](node|web|ai-sdk)\.js$/;
const LIBRARY = /(^|[\\/])node_modules[\\/]|^turbopack:\/+\[turbopack\]/;
const MAP_COMMENT = /\/\/# sourceMappingURL=(\S+)\s*$/;
/** Bundlers name a source from the project's folder, after a scheme of their own. */
const BUNDLERS_ROOT = /^(webpack:\/\/[^/]*|turbopack:\/+\[project\])\//;

/** `neutral` code is Node's or this module's. */
export type Owner = "app" | "library" | "runtime" | "neutral";

export function ownerOf(name: string): Owner {
  if (!name || name.startsWith("node:") || name === __filename) return "neutral";
  if (RUNTIME.test(name)) return "runtime";
  return LIBRARY.test(name) ? "library" : "app";
}

function fileAt(name: string): string {
  if (name.startsWith("file:")) return fileURLToPath(name);
  return path.resolve(name.replace(BUNDLERS_ROOT, ""));
}

function readMap(url: string, file: string): TraceMap | undefined {
  try {
    const isInline = url.startsWith("data:");
    const location = new URL(isInline ? "" : url, pathToFileURL(file));
    const bytes = isInline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : readFileSync(location);
    return AnyMap(bytes.toString(), location.href);
  } catch {
    // The script's own lines are then the best that there is.
    return undefined;
  }
}

/** A script that is not a library's by its name. */
export class Script {
  readonly #file: string;
  readonly #hash: string;
  /** No loader or test runner has changed it. */
  readonly #isAsOnDisk: boolean;
  readonly #holdsLibraries: boolean;
  #map: TraceMap | undefined | "unread" = "unread";

  constructor(name: string, hash: string) {
    this.#file = fileAt(name);
    this.#hash = hash;
    const text = existsSync(this.#file) ? new TextDecoder().decode(readFileSync(this.#file)) : "";
    this.#isAsOnDisk = scriptHashesOf(text).includes(hash.slice(0, SCRIPT_HASH_LENGTH));
    const mapUrl = this.#isAsOnDisk && MAP_COMMENT.exec(text)?.[1];
    const map = mapUrl ? readMap(mapUrl, this.#file) : undefined;
    if (this.#isAsOnDisk) this.#map = map;
    this.#holdsLibraries = Boolean(map?.resolvedSources.some((source) => ownerOf(source) !== "app"));
  }

  /** Only a bundle has more than one owner. What no source accounts for in it is the bundler's. */
  ownerAt(line: number, column: number): Owner {
    return this.#holdsLibraries ? ownerOf(this.#sourceAt(line, column)?.source ?? "") : "app";
  }

  siteAt(line: number, column: number): Site {
    const source = this.#sourceAt(line, column);
    if (source) return { file: fileAt(source.source), line: source.line, column: source.column + 1 };
    const script = this.#hash.slice(0, SCRIPT_HASH_LENGTH);
    return { file: this.#file, line, column, script, ...(!this.#keepsLines && { generated: true }) };
  }

  /** Where Node itself runs TypeScript, it puts blanks in place of the types, and names the script after the file. */
  get #keepsLines(): boolean {
    if (this.#isAsOnDisk) return true;
    const { hasSourceURL, url = "" } = detailsOf(this.#hash) ?? {};
    return (
      Boolean(Reflect.get(process.features, "typescript") && hasSourceURL) &&
      /^(file:|\/|\w:).*\.[cm]?ts$/.test(url)
    );
  }

  #sourceAt(line: number, column: number): { source: string; line: number; column: number } | undefined {
    if (this.#map === "unread") {
      const url = detailsOf(this.#hash)?.sourceMapURL;
      this.#map = url ? readMap(url, this.#file) : undefined;
    }
    const found = this.#map && originalPositionFor(this.#map, { line, column: column - 1 });
    return found?.source ? { ...found, source: found.source } : undefined;
  }
}
