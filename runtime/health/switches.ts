import { fingerprint } from "./target-name.js";

/** A target and tier, by their names. */
export interface Named {
  readonly name: string;
  readonly tier: string;
  /** The target was given for another call of the run, so a model in its name is not this tier's. */
  readonly isInherited: boolean;
}

/** "openai", both of "api.openai.com" and of the AI SDK's "openai.chat". The dot in "gpt-4.1" is not of that sort. */
const VENDOR = /([^.]+)\.[a-z][^.]*$/i;

/** What a user may call it: its tier, its target, or the host or vendor that the target's name begins with. */
export function namesOf({ name, tier, isInherited }: Named): string[] {
  const [host = "", ...rest] = name.split(" ");
  return [tier, name, host, VENDOR.exec(host)?.[1] ?? host, ...(isInherited ? [] : rest)];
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
