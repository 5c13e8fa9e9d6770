import { isWatched, type Run } from "../runs/run.js";

const MAX_POSITIONS = 100;

/** Where a call's options are written, in the version of its file that it ran in last. */
export class OptionsSite {
  #latest: { file: string; version: string | number | undefined; time: number } | undefined;
  readonly #positions = new Set<string>();

  see(run: Run): void {
    const { site, process, startedAt } = run;
    if (!site || isWatched(run)) return;
    const [file, version] = [site.file, site.script ?? process?.startedAt];
    const latest = this.#latest;
    if (latest?.file !== file || latest.version !== version) {
      if (latest && latest.time > startedAt) return;
      this.#positions.clear();
    }
    this.#latest = { file, version, time: Math.max(startedAt, latest?.time ?? 0) };
    if (this.#positions.size < MAX_POSITIONS) this.#positions.add(`${site.line}:${site.column}`);
  }

  get isKnown(): boolean {
    return this.#latest !== undefined;
  }

  /**
   * Two places in a file are known to be apart only within one version of it, since lines move.
   * A log does not show that a file was renamed, so its two names pass for two files.
   */
  mayBe(other: OptionsSite): boolean {
    const [mine, theirs] = [this.#latest, other.#latest];
    if (!mine || mine.file !== theirs?.file) return false;
    return mine.version !== theirs.version || [...this.#positions].some((at) => other.#positions.has(at));
  }
}
