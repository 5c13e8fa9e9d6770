import { fingerprint } from "./address.js";

/** The selectors that have been disabled by hand. They are kept as hashes, which is how a fleet shares them. */
export class Switches {
  /** With the selector itself, if it was disabled in this process. */
  readonly off: Map<string, string | undefined> = new Map();
  /** Wakes each run that is waiting, so that it finds out. */
  readonly sleepers: Set<() => void> = new Set();

  isOff(names: readonly string[]): boolean {
    return this.off.size > 0 && names.some((name) => this.off.has(fingerprint(name)));
  }

  turnOff(id: string, name: string | undefined = this.off.get(id)): void {
    if (!this.off.has(id)) for (const wake of this.sleepers) wake();
    this.off.set(id, name);
  }
}
