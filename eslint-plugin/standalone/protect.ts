import { addTo } from "../analysis/ast.js";
import { planText, withSnapshot } from "../analysis/files/snapshot.js";
import { type FileEdits, isAutomatic, labelOf, type Offer, type Place } from "../fixes/edit.js";
import { removeUnused, unwrapEdits } from "../fixes/fallback/plain-wraps.js";
import { analyseText, requestBeside } from "./linter.js";
import { PlannedFile } from "./planned-file.js";
import { Formatters } from "./prettier.js";
import {
  CALL_RULE,
  type Left,
  type Problem,
  type ProtectRequest,
  type Protection,
  whyLeft,
} from "./requests.js";
import { declaringFiles, lacksFallback, sharedPoliciesFor } from "./shared-policy.js";
import { offsetsIn } from "./text-diff.js";

/** Each pass makes at least one edit. Edits that share an import or a loop take a pass each. */
const MAX_PASSES = 30;

export interface Host {
  /** Why a file may not be edited, if it may not. */
  obstacleTo?(file: string): string | undefined;
  onFile?(file: string): void;
}

/** An offer that is to be taken, and the file whose finding it mends. */
interface Choice {
  from: PlannedFile;
  offer: Offer;
}

function partsOf(from: PlannedFile, offer: Offer): FileEdits[] {
  const { file, text } = from.request;
  return [{ file, text, edits: offer.edits }, ...(offer.elsewhere ?? [])].filter(({ edits }) => edits.length);
}

/** The edits to a project. All are made in memory, where each lint sees those before it. */
class Plan {
  readonly #files = new Map<string, PlannedFile>();

  constructor(
    readonly request: ProtectRequest,
    readonly host: Host,
  ) {
    for (const [file, text] of Object.entries(request.unsaved ?? {})) planText(file, text);
    for (const file of request.files) this.#files.set(file.file, new PlannedFile(file, host.onFile));
  }

  get #all(): PlannedFile[] {
    return [...this.#files.values()];
  }

  get #changed(): PlannedFile[] {
    const edited = this.#all.filter((file) => !file.isNew && file.request.text !== file.before);
    return [...this.#all.filter((file) => file.isNew), ...edited];
  }

  #open(beside: PlannedFile, file: string, text: string): PlannedFile {
    if (!this.#files.has(file)) {
      const { cwd, settings, severities, fallback } = beside.request;
      const request = requestBeside(
        { file: beside.request.file, text, cwd, settings, severities },
        file,
        text,
      );
      this.#files.set(file, new PlannedFile({ ...request, fallback }, this.host.onFile, true));
    }
    return this.#files.get(file)!;
  }

  #obstacleTo(from: PlannedFile, offer: Offer): string | undefined {
    const touches = ({ file, range: [start, end] }: Place): boolean =>
      Boolean(this.#files.get(file)?.spared.some((offset) => start <= offset && offset < end));
    const parts = partsOf(from, offer);
    const places = [
      ...(offer.covers ?? []),
      ...parts.flatMap(({ file, edits }) => edits.map(({ range }) => ({ file, range }))),
    ];
    if (places.some(touches)) return "it was unticked, or its edit would change a call that was";
    return (
      parts.map(({ file }) => !this.#files.get(file)?.isNew && this.host.obstacleTo?.(file)).find(Boolean) ||
      undefined
    );
  }

  /** The offers that may be taken for a finding, the best first. */
  #allowed({ request }: PlannedFile, { bystander, offers }: Problem): Offer[] {
    if (!this.request.suggestions) return bystander ? [] : offers.filter(isAutomatic);
    if (bystander && bystander !== "no model" && !request.isNamed) return [];
    // A fallback is worth more than an automatic wrap, which it cannot reach.
    return request.fallback ? offers.toSorted((a, b) => Number(!a.covers) - Number(!b.covers)) : offers;
  }

  #offerFor(from: PlannedFile, problem: Problem): Offer | undefined {
    if (from.spares(problem)) return undefined;
    return this.#allowed(from, problem).find((offer) => !this.#obstacleTo(from, offer));
  }

  #wanted(from: PlannedFile): Problem[] {
    return from.problems.filter(({ rule }) => this.request.allRules || rule === CALL_RULE);
  }

  #choices(): Choice[] {
    return this.#all.flatMap((from) =>
      [...this.#wanted(from), ...from.reach].flatMap((problem) => {
        const offer = this.#offerFor(from, problem);
        return offer ? { from, offer } : [];
      }),
    );
  }

  /** Gives whether it has made any, after which the offers have to be built again. */
  #sharePolicies(choices: Choice[]): boolean {
    const declaring = choices.flatMap(({ from, offer }) => declaringFiles(from.request, offer));
    const policies = this.request.declaresPolicies ? [] : sharedPoliciesFor(declaring);
    for (const { file, text } of policies) this.#open(choices[0]!.from, file, text).isNew = true;
    return policies.length > 0;
  }

  /** Takes the offers that can be made together. As in ESLint, none may reach into the span of another. */
  #take(choices: Choice[]): void {
    const taken = new Map<PlannedFile, FileEdits[]>();
    const overlap = ({ edits: a }: FileEdits, { edits: b }: FileEdits): boolean =>
      a[0]!.range[0] <= b.at(-1)!.range[1] && b[0]!.range[0] <= a.at(-1)!.range[1];
    for (const { from, offer } of choices) {
      const parts = partsOf(from, offer).map(
        (part) => [this.#open(from, part.file, part.text), part] as const,
      );
      if (parts.some(([file, part]) => taken.get(file)?.some((other) => overlap(part, other)))) continue;
      for (const [file, part] of parts) {
        addTo(taken, file, part);
        file.applied.push(labelOf(offer));
      }
    }
    for (const [file, parts] of taken) file.edit(parts.flatMap(({ edits }) => edits));
  }

  /** Takes away the plain wraps whose calls can then be protected below the SDK, which only a trial shows. */
  #unwrap(): PlannedFile[] {
    const wraps = this.#all
      .filter(({ request, reach }) => reach.length && !this.host.obstacleTo?.(request.file))
      .map((file) => ({ file, text: file.request.text, edits: unwrapEdits(analyseText(file.request)!) }))
      .filter(({ edits }) => edits.size);
    if (!wraps.length) return [];
    for (const { file, edits } of wraps) file.edit([...edits.values()].flat());
    const covered = new Set(this.#choices().flatMap(({ offer }) => offer.covers ?? []));
    const moving = wraps.map(({ file, edits }) => {
      const offsetOf = offsetsIn(file.request.text);
      const ranges = [...covered].filter((call) => call.file === file.request.file).map(({ range }) => range);
      return [...edits].filter(([index]) => {
        const { start, offers, refusal } = file.reach[index]!;
        const isBelowPolicy = !refusal && !offers.some(({ covers }) => covers);
        return isBelowPolicy || ranges.some(([from, to]) => from <= offsetOf(start) && offsetOf(start) < to);
      });
    });
    for (const file of this.#all) file.forget();
    return wraps.flatMap(({ file, text }, at) => {
      file.edit(
        moving[at]!.flatMap(([, edits]) => edits),
        text,
      );
      file.applied.push(...moving[at]!.map(() => "Move the policy from round the call to below the SDK"));
      return moving[at]!.length ? file : [];
    });
  }

  run(): void {
    const unwrapped = this.#unwrap();
    for (let passes = 0, choices; passes < MAX_PASSES && (choices = this.#choices()).length; passes++) {
      if (!this.#sharePolicies(choices)) this.#take(choices);
      // A finding in one file may have been settled by an edit to another.
      const covered = new Set(choices.flatMap(({ offer }) => offer.covers ?? []));
      for (const { file } of covered) this.#files.get(file)?.forget();
      for (const { from } of choices) from.forget();
    }
    for (const file of unwrapped)
      for (let edit; (edit = removeUnused(analyseText(file.request)!));) file.edit([edit]);
  }

  async format(): Promise<void> {
    const formatters = new Formatters();
    try {
      for (const file of this.#changed) await file.format(formatters);
    } finally {
      formatters.end();
    }
  }

  result(): Protection {
    const leftIn = (from: PlannedFile, problems: Problem[]): Left[] =>
      problems.map((problem) => {
        const [offer] = this.#allowed(from, problem);
        const reason = from.spares(problem) ? "it was unticked" : offer && this.#obstacleTo(from, offer);
        return { file: from.request.file, problem, reason: reason ?? whyLeft(problem) };
      });
    const reach = this.#all.flatMap((from) =>
      leftIn(
        from,
        from.reach.filter(({ bystander }) => bystander !== "test"),
      ),
    );
    const unreached = reach.filter(({ problem }) => problem.refusal ?? problem.offers.length);
    const changes = this.#changed.map(
      ({ request: { file, cwd, text }, isNew, before, applied, formatError }) => ({
        file,
        cwd,
        text,
        applied,
        formatError,
        before: isNew ? undefined : before,
      }),
    );
    return {
      changes,
      lacksFallback: changes.some(lacksFallback),
      left: this.#all.flatMap((from) => leftIn(from, this.#wanted(from))),
      reached: reach.filter((call) => !unreached.includes(call)),
      unreached,
    };
  }
}

/** Works out the edits that mend some files' findings, and what is left. It writes nothing. */
export function protect(request: ProtectRequest, host: Host = {}): Promise<Protection> {
  return withSnapshot(async () => {
    const plan = new Plan(request, host);
    plan.run();
    if (request.isTrusted) await plan.format();
    return plan.result();
  });
}
