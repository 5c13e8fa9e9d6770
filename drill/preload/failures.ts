import type { Fork, RequestEvent } from "../events.js";
import { forkOf } from "./forks.js";
import { siteOf } from "./frames.js";
import { asksAllOf, isAlike, type Prompt } from "./prompt.js";
import { type Step, trailOf } from "./trail.js";

/** In characters of prompts, with a fixed part for each request. That is 20,000 short ones. */
const MAX_SIZE = 100_000_000;
const FIXED_SIZE = 5000;
const MAX_CANDIDATES = 3;

export interface Sent {
  id: string;
  prompt: Prompt;
  /** The step that began it. */
  step: Step | undefined;
  /** When the drill runs out of patience with it, and with the library's retries of it. */
  patientUntil: number;
  /** It has failed. Until then it is only doomed, and the application may tire of it first. */
  isOver?: boolean;
  isRedirected?: boolean;
  /** A later request has named it first among its forks. */
  isSpokenFor: boolean;
}

const sizeOf = ({ prompt }: Sent): number => FIXED_SIZE + prompt.question.length + prompt.system.length;

/** The latest requests that get no answer, and which of them a new one may make up for. */
export class Failures {
  /** The oldest first. */
  readonly #latest = new Set<Sent>();
  #size = 0;

  add(failed: Sent): void {
    if (this.#latest.has(failed)) return;
    this.#latest.add(failed);
    this.#size += sizeOf(failed);
    for (const oldest of this.#latest) {
      if (this.#size <= MAX_SIZE) return;
      this.delete(oldest);
    }
  }

  delete(failed: Sent): void {
    if (this.#latest.delete(failed)) this.#size -= sizeOf(failed);
  }

  /** The failure that a library is sending again. An SDK's word serves where its trail cannot be told. */
  repeatedBy({ question }: Prompt, step: Step | undefined, isRetry: boolean): Sent | undefined {
    let latest;
    for (const failed of this.#latest) {
      const isSameCall = failed.step?.id === step?.id;
      if (!(isSameCall || isRetry) || !failed.isOver || failed.prompt.question !== question) continue;
      if (isSameCall) return failed;
      latest = failed;
    }
    return latest;
  }

  /** The latest first. Of forks, those that no other request has come for go before, since calls may be twins. */
  candidatesFor({ prompt, step }: Sent): Pick<RequestEvent, "forks" | "resembles"> {
    const alike = [...this.#latest].filter((failed) => isAlike(failed.prompt, prompt)).reverse();
    const trail = trailOf(step);
    const forks: Fork[] = [];
    for (const failed of alike.toSorted((a, b) => Number(a.isSpokenFor) - Number(b.isSpokenFor))) {
      const [from, to] = forkOf(trailOf(failed.step), trail) ?? [];
      if (!from) continue;
      failed.isSpokenFor ||= !forks.length;
      const isReworded = !asksAllOf(failed.prompt, prompt);
      forks.push({ after: failed.id, from: siteOf(from), to: siteOf(to!), isReworded });
      if (forks.length === MAX_CANDIDATES) break;
    }
    const same = alike.filter((failed) => asksAllOf(failed.prompt, prompt));
    return { forks, resembles: same.slice(0, MAX_CANDIDATES).map(({ id }) => id) };
  }
}
