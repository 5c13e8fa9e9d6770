import { fingerprint } from "./target-name.js";

/** A target and tier, by their names. */
export interface Named {
  readonly name: string;
  readonly tier: string;
}

/** What a user may call it: its tier, its target, or a word of that, which is a host, a provider or a model. */
export function namesOf({ name, tier }: Named): string[] {
  return [tier, name, ...name.split(" ")];
}

/** The names that have been disabled by hand. They are kept as hashes, which is how a fleet shares them. */
export class Switches {
  /** With the name itself, if it was disabled in this process. */
  readonly off: Map<string, string | undefined> = new Map();

  isOff(target: Named): boolean {
    return this.off.size > 0 && namesOf(target).some((name) => this.off.has(fingerprint(name)));
  }

  set(name: string, isOn: boolean): void {
    if (isOn) this.off.delete(fingerprint(name));
    else this.off.set(fingerprint(name), name);
  }
}
