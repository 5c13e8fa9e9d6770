// From the runs to a verdict on each call.
import path from "node:path";
import { partOf } from "../../report/index.js";
import type { Request, Trace } from "../trace.js";
import { evidenceOf } from "./evidence.js";
import { type Outcome, outcomeOf, type Time } from "./outcome.js";
import { joinRuns, type Layer } from "./runs.js";
import { noticesOf, type Reach, reachOf } from "./seen.js";
import { type Place, placeOfCall, Places, type Sources } from "./sources.js";

/** The worst first. */
const VERDICTS = ["hung", "failed", "degraded", "answered", "untouched", "not_run"] as const;
export type Verdict = (typeof VERDICTS)[number];

const LOST_LINES =
  "Some requests led to no line of the app, so a call that is said not to have run may have sent them.";

export interface CallVerdict extends Place {
  /** That of its worst run. */
  verdict: Verdict;
  runs: number;
  /** Of all its runs, with those of their fallbacks. */
  requests: number;
  evidence: string;
  /** What to do about it, and the same as one text. */
  steps: string[];
  next?: string;
}

export interface Judgement extends Reach {
  /** By file and line. */
  calls: CallVerdict[];
  notices: string[];
  /** The processes in which a hung run is still going on, and for how long it has. */
  waiting: { pid: number; ms: number }[];
}

export function failsDrill(verdict: Verdict): boolean {
  return verdict === "failed" || verdict === "hung";
}

/** A call, with its own runs. One that has none may still have sent a request, and `role` says as what. */
interface Call extends Place {
  outcomes: Outcome[];
  role?: string;
}

class Calls {
  readonly all: Map<string, Call> = new Map();

  at(place: Place): Call {
    const key = `${place.file}:${place.line ?? place.name}`;
    if (!this.all.has(key)) this.all.set(key, { ...place, outcomes: [] });
    return this.all.get(key)!;
  }
}

type Describe = (outcome: Outcome) => ReturnType<typeof evidenceOf>;

function describer(outcomes: Outcome[], layers: Map<Request, Layer>): Describe {
  const answers = outcomes.flatMap(
    ({ verdict, answer }) => (verdict === "untouched" && answer?.request) || [],
  );
  const sequels = new Map(
    answers.map((request) => [request.resembles?.[0] ?? request.forks?.[0]?.after, request.stack[0]]),
  );
  return (outcome) => {
    const site = sequels.get(outcome.requests.at(-1)?.id ?? "");
    return evidenceOf(outcome, layers, site && `${path.basename(site.file)}:${site.line}`);
  };
}

function verdictOf({ outcomes, role, ...place }: Call, describe: Describe): CallVerdict {
  const rank = ({ verdict }: Outcome): number => VERDICTS.indexOf(verdict);
  const [worst] = outcomes.toSorted((a, b) => rank(a) - rank(b) || b.durationMs - a.durationMs);
  if (!worst)
    return {
      ...place,
      verdict: role ? "untouched" : "not_run",
      runs: 0,
      requests: 0,
      evidence: role ?? "",
      steps: [],
    };
  const { verdict, policyRuns } = worst;
  const { evidence, steps } = describe(worst);
  const alike = outcomes.filter((outcome) => outcome.verdict === verdict).length;
  return {
    ...place,
    name: policyRuns.find(({ name }) => name)?.name ?? place.name,
    verdict,
    runs: outcomes.length,
    requests: outcomes.reduce((sum, { requests }) => sum + requests.length, 0),
    evidence: outcomes.length > 1 ? `${evidence} (${partOf(alike, outcomes.length, "run")})` : evidence,
    steps,
    next: steps.join(" ") || undefined,
  };
}

/** Gives each run to the calls whose requests met the fault in it. */
async function assign(outcomes: Outcome[], places: Places, calls: Calls): Promise<void> {
  // A run that a breaker has diverted has no such request. It goes where the runs from its line have gone.
  const usualCall = new Map<string, Call>();
  for (const outcome of outcomes) {
    const { requests, policyRuns, verdict } = outcome;
    const runLine = JSON.stringify(policyRuns[0]?.stack[0]);
    const owners = new Set<Call>();
    for (const request of requests) {
      const place = await places.placeOf(request);
      const call = calls.at(place.file ? place : { ...place, name: request.model ?? request.host });
      if (request.hit || verdict === "untouched") owners.add(call);
      for (const known of [call, ...(await places.knownAt(request))])
        calls.at(known).role ??= "ran as part of another call";
    }
    const [first] = owners;
    if (first && verdict !== "untouched") usualCall.set(runLine, first);
    if (!first && verdict !== "untouched")
      owners.add(usualCall.get(runLine) ?? calls.at(await places.placeOf(policyRuns[0]!)));
    for (const call of owners) call.outcomes.push(outcome);
  }
}

function inSourceOrder(a: Place, b: Place): number {
  return (a.file ?? "").localeCompare(b.file ?? "", "en") || (a.line ?? 0) - (b.line ?? 0);
}

export async function judge(
  trace: Trace,
  sources: Sources,
  files: string[],
  time: Time,
  selectors: string[],
): Promise<Judgement> {
  const places = new Places(sources);
  const calls = new Calls();
  const { runs, layers, replaced } = await joinRuns(trace, places);
  const outcomes = runs.flatMap((run) => outcomeOf(trace, run, replaced, time) ?? []);
  await assign(outcomes, places, calls);

  for (const event of trace.unseen)
    calls.at(await places.placeOf(event)).role ??= `went through ${event.way}, which is out of reach`;
  for (const file of files)
    for (const call of await places.callsIn(file)) if (!call.isTest) calls.at(placeOfCall(file, call));

  const describe = describer(outcomes, layers);
  const hasLostLines = [...calls.all.values()].some(({ file }) => !file);
  return {
    calls: [...calls.all.values()].map((call) => verdictOf(call, describe)).sort(inSourceOrder),
    ...reachOf(trace, selectors),
    notices: [...noticesOf(trace), ...(hasLostLines ? [LOST_LINES] : [])],
    waiting: outcomes
      .filter(({ verdict, isGoingOn, requests }) => verdict === "hung" && isGoingOn && requests.length)
      .map(({ requests, durationMs }) => ({ pid: requests[0]!.process.pid, ms: durationMs })),
  };
}
