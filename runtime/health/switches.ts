import { fingerprint } from "./target-name.js";

/** A target and tier, by their names. */
export interface Named {
  readonly name: string;
  readonly tier: string;
}

/** What a user may call it: its tier, its target, or the host or vendor that the target's name begins with. */
export function namesOf({ name, tier }: Named): string[] {
  const [host = "", ...rest] = name.split(" ");
  // "openai", both of "api.openai.com" and of the AI SDK's "openai.chat".
  const vendor = host.split(".").at(-2) ?? host;
  // A model in the target's name is that of the run's own call, and not of its fallbacks.
  return [tier, name, host, vendor, ...(tier === "primary" ? rest : [])];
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
