/** Chains of aliases, calls and imports are followed this many steps. What lies further is unknown. */
const MAX_DEPTH = 60;
/** After this many questions asked in order to work an answer out again, any earlier answer will do. */
const MAX_REWORK = 50_000;

/** One go at a question, and what its result depends on. Depth is the number of questions open above it. */
interface Answer {
  value: unknown;
  /** The depths from which asking gives this value. */
  minDepth: number;
  maxDepth: number;
  /** The depth at which it was worked out. */
  depth: number;
  isOpen: boolean;
  isRework: boolean;
  /** The outermost question that it led back to, and for which it took a stand-in. */
  leansOn?: Answer;
}

function holdsAt({ minDepth, maxDepth, leansOn }: Answer, depth: number): boolean {
  return minDepth <= depth && depth <= maxDepth && (!leansOn || leansOn.isOpen);
}

/**
 * Remembers the answers to questions that ask each other. One that was cut short, by the depth limit or by a cycle,
 * is reused only where it would be cut the same way, so that no answer depends on what was asked before it.
 */
export class Answers {
  /** By question and key, the latest last. */
  readonly #answers = new Map<object, Map<unknown, Answer[]>>();
  readonly #open: Answer[] = [];
  #rework = 0;

  once<T>(question: object, key: unknown, onCycle: T, onTooDeep: T, compute: () => T): T {
    if (this.#isAtLimit()) return onTooDeep;
    if (this.#open.at(-1)?.isRework) this.#rework++;
    const earlier = this.#answersTo(question, key);
    const latest = earlier.at(-1);
    if (latest?.isOpen) {
      this.#leanOn(latest);
      return latest.value as T;
    }
    const answer =
      earlier.findLast((one) => holdsAt(one, this.#open.length)) ??
      (latest && this.#rework > MAX_REWORK ? latest : this.#workOut(earlier, onCycle, compute));
    this.#relyOn(answer);
    return answer.value as T;
  }

  /** Whether no further question may be opened. The asker's answer then holds only where the same is true. */
  #isAtLimit(): boolean {
    const isAtLimit = this.#open.length >= MAX_DEPTH;
    const asker = this.#open.at(-1);
    if (asker && isAtLimit) asker.minDepth = asker.depth;
    else if (asker) asker.maxDepth = Math.min(asker.maxDepth, MAX_DEPTH - 2);
    return isAtLimit;
  }

  #answersTo(question: object, key: unknown): Answer[] {
    let byKey = this.#answers.get(question);
    if (!byKey) this.#answers.set(question, (byKey = new Map()));
    let answers = byKey.get(key);
    if (!answers) byKey.set(key, (answers = []));
    return answers;
  }

  #workOut(earlier: Answer[], standIn: unknown, compute: () => unknown): Answer {
    const answer: Answer = {
      value: standIn,
      minDepth: 0,
      maxDepth: MAX_DEPTH,
      depth: this.#open.length,
      isOpen: true,
      isRework: earlier.length > 0,
    };
    // One that leaned on a question which has since been settled is of no more use.
    if (earlier.at(-1)?.leansOn?.isOpen === false) earlier.pop();
    earlier.push(answer);
    this.#open.push(answer);
    try {
      answer.value = compute();
    } finally {
      this.#open.pop();
      answer.isOpen = false;
    }
    return answer;
  }

  /** Passes what `answer` depends on to the question that asked for it. */
  #relyOn({ minDepth, maxDepth, leansOn }: Answer): void {
    const asker = this.#open.at(-1);
    if (!asker) return;
    asker.minDepth = Math.max(asker.minDepth, minDepth - 1);
    asker.maxDepth = Math.min(asker.maxDepth, maxDepth - 1);
    if (leansOn?.isOpen) this.#leanOn(leansOn);
  }

  #leanOn(open: Answer): void {
    const asker = this.#open.at(-1)!;
    if (open.depth < (asker.leansOn ?? asker).depth) asker.leansOn = open;
  }
}
