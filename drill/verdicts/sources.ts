import type { KnownCall, Position, Sequel } from "../../eslint-plugin/standalone/index.js";
import type { Site } from "../../runtime/log/records.js";
import type { Fork, Origin } from "../events.js";

/** What the linter says of the project's files. */
export interface Sources {
  callsIn(file: string): Promise<KnownCall[]>;
  /** Whether code comes to `to` only after a failure: that of the call at `from`, if it is given. */
  recovers(file: string, sequel: Sequel): Promise<boolean>;
}

/** A call in the source. It has no file if no line of the application's led to its request. */
export interface Place {
  file?: string;
  /** From 1. */
  line?: number;
  /** For a call over several lines, the first of them. */
  firstLine?: number;
  name?: string;
  lineInDoubt: boolean;
}

const positionOf = ({ line, column }: Site): Position => ({ line: line - 1, character: column - 1 });

export function placeOfCall(file: string, { start, end, name }: KnownCall): Place {
  return { file, line: end.line + 1, firstLine: start.line + 1, name, lineInDoubt: false };
}

/** Asks each question once. */
export class Places {
  readonly #calls = new Map<string, Promise<KnownCall[]>>();
  readonly #recoveries = new Map<string, Promise<boolean>>();

  constructor(readonly sources: Sources) {}

  callsIn(file: string): Promise<KnownCall[]> {
    if (!this.#calls.has(file)) this.#calls.set(file, this.sources.callsIn(file));
    return this.#calls.get(file)!;
  }

  recovers({ from, to, isReworded = false }: Partial<Fork> & { to: Site }): Promise<boolean> {
    const key = JSON.stringify([from, to, isReworded]);
    if (!this.#recoveries.has(key))
      this.#recoveries.set(
        key,
        this.sources.recovers(to.file, { from: from && positionOf(from), to: positionOf(to), isReworded }),
      );
    return this.#recoveries.get(key)!;
  }

  /** The calls that the linter knows among an origin's lines, the nearest first. */
  async knownAt({ stack }: Origin): Promise<Place[]> {
    const known = [];
    for (const { file, line, generated } of stack) {
      const calls = generated ? [] : await this.callsIn(file);
      const call = calls.findLast(({ start, end }) => start.line < line && line <= end.line + 1);
      if (call) known.push(placeOfCall(file, call));
    }
    return known;
  }

  /** A library may send long after the nearest line, and for another. So that is sure only if the linter agrees. */
  async placeOf(origin: Origin): Promise<Place> {
    const [known] = await this.knownAt(origin);
    const { file, line, generated = false } = origin.stack[0] ?? {};
    return known ?? { file, line, lineInDoubt: generated || origin.isThroughLibrary };
  }
}
