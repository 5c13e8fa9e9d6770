import type { ProtectedCall } from "../../eslint-plugin/standalone/index.js";
import type { Outline } from "./find-again.js";

const MAX_ORIGINS = 5000;

/** The call that made a group of runs, in its file as that was when it was loaded. */
export interface Origin {
  file: string;
  call: ProtectedCall;
  outline: Outline;
}

/** Many origins share an outline, which is stored once. */
export interface StoredOrigins {
  outlines: Outline[];
  origins: [group: string, file: string, outline: number, call: number][];
}

/** The origins found so far. They are stored, because the versions that gave them are gone after a reload. */
export class OriginMemory {
  readonly #origins = new Map<string, Origin>();
  #hasNews = false;

  constructor({ outlines, origins }: StoredOrigins = { outlines: [], origins: [] }) {
    for (const [group, file, outlineIndex, callIndex] of origins) {
      const outline = outlines[outlineIndex]!;
      this.#origins.set(group, { file, outline, call: outline[callIndex]! });
    }
  }

  get(group: string): Origin | undefined {
    return this.#origins.get(group);
  }

  set(group: string, origin: Origin): void {
    this.#origins.set(group, origin);
    this.#hasNews = true;
  }

  /** What to store. Absent if that is as it was the last time. */
  takeNews(): StoredOrigins | undefined {
    if (!this.#hasNews) return undefined;
    this.#hasNews = false;
    const latest = [...this.#origins].slice(-MAX_ORIGINS);
    const outlines = [...new Set(latest.map(([, { outline }]) => outline))];
    const indexes = new Map(outlines.map((outline, index) => [outline, index]));
    return {
      outlines,
      origins: latest.map(([group, { file, outline, call }]) => [
        group,
        file,
        indexes.get(outline)!,
        outline.indexOf(call),
      ]),
    };
  }
}
