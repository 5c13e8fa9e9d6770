// What a run has shown, and what to do about it, in words.
import { duration, kindInWords, plural } from "../../report/index.js";
import { PERMANENT } from "../../runtime/classify/kinds.js";
import { hasAnswer, type PolicyRun, type Request } from "../trace.js";
import type { Outcome } from "./outcome.js";
import type { Layer } from "./runs.js";

interface Finding {
  fact?: string;
  step?: string;
}

const STEPS = {
  fallback: 'Give it a fallback at another vendor: "llm-recourse fix --fallback <provider>:<model>".',
  degrade:
    "No policy sends a refused request elsewhere by default. Give it `fallbackOn` or `degrade`, or --allow it.",
  oneLayer: 'Keep one layer of retries: "llm-recourse check" shows where.',
  stopEarly: 'A policy does not repeat a permanent error: "llm-recourse fix".',
  otherVendor:
    "Add a fallback that the fault does not pick, or aim the drill at one vendor with @<selector>.",
  limit: "Give it a fallback and a `hedgeAfterMs` below the patience, or a `timeout`.",
  waitLonger: "Let the command wait longer for it, as with a test's timeout.",
  askAgain: "Ask again when a stream breaks. No policy can, once content has been delivered.",
};
const RETRIES: Record<Layer, string> = { sdk: "the SDK's", policy: "the policy's", app: "your own" };
/** Two layers of two attempts each. */
const LEAST_STACKED = 4;

const nameOf = ({ model, host }: Request): string => model ?? host;

/** Requests that could not have helped. */
function wasteIn({ requests }: Outcome, layers: Map<Request, Layer>): Finding[] {
  const hits = requests.filter(({ hit }) => hit);
  const own = hits.filter(({ target }) => target === hits[0]!.target);
  const used = new Set(own.slice(1).map((request) => layers.get(request)));
  const [inner, ...outer] = (["sdk", "policy", "app"] as const)
    .filter((layer) => used.has(layer))
    .map((layer) => RETRIES[layer]);
  const permanent = own.filter(({ hit }) => PERMANENT.includes(hit!));
  const waste: Finding[] = [];
  if (outer.length && own.length >= LEAST_STACKED)
    waste.push({ fact: [`${inner} retries`, ...outer].join(" under "), step: STEPS.oneLayer });
  if (permanent.length > 1) {
    const fact = `a permanent error (${kindInWords(permanent[0]!.hit!)}) was met ${permanent.length} times`;
    waste.push({ fact, step: STEPS.stopEarly });
  }
  return waste;
}

/** Why the last request to a fallback has not saved the run. */
function fallbackTried(request: Request): Finding {
  const name = nameOf(request);
  const { kind, status } = request.end?.result ?? {};
  if (request.hit) return { fact: `the fault hit its fallback ${name} too`, step: STEPS.otherVendor };
  if (status !== "failed")
    return {
      fact: `its fallback ${name} gave ${hasAnswer(request) ? "an answer that was rejected" : "no answer"}`,
      step: `Look at what ${name} sends back. A mock has to answer in the API that it is asked in.`,
    };
  return {
    fact: `its fallback ${name} failed too (${kindInWords(kind!)})`,
    step: `Check the key, the model's name and the address of ${name}.`,
  };
}

/** The tiers of a policy's run that have sent nothing. */
function tiersUntried({ id, end, attempts }: PolicyRun, requests: Request[]): Finding[] {
  const sent = new Set(requests.map(({ within }) => within?.runId === id && within.number));
  const unsent = [...attempts.values()].filter(
    ({ number, status, simulated }) => status === "failed" && !simulated && !sent.has(number),
  );
  return [
    ...unsent.map(({ tier, kind }) => ({
      fact: `${tier} failed with no request seen (${kindInWords(kind!)})`,
      step: `Check that the key of ${tier} is set.`,
    })),
    ...(end?.skipped ?? []).map(({ tier, reason, field }) =>
      field
        ? {
            fact: `${tier} was passed over, since it cannot take the request's ${field}`,
            step: `Leave ${field} out of the request, or add a fallback of the same API.`,
          }
        : {
            fact: `${tier === "primary" ? "its model" : tier} was passed over (${reason.replaceAll("_", " ")})`,
          },
    ),
  ];
}

/** Why a run got no live answer, the most telling first. */
function causesIn(
  { requests, policyRuns, verdict, isWaiting }: Outcome,
  answeredAt: string | undefined,
): Finding[] {
  const [first, last] = [requests.find(({ hit }) => hit), requests.at(-1)];
  if (last?.end?.wasHung)
    return [
      {
        fact: last.target === first!.target ? undefined : `the fault hit its fallback ${nameOf(last)} too`,
        step: STEPS.limit,
      },
    ];
  // A request that is answered before a later one meets the fault is an earlier step, and no fallback.
  const lastHit = requests.findLastIndex(({ hit }) => hit);
  const tried = requests.filter((request, index) => index > lastHit || !hasAnswer(request));
  const lastAt = new Map(tried.map((request) => [request.target, request]));
  const causes = [
    ...[...lastAt.values()].filter(({ target }) => target !== first?.target).map(fallbackTried),
    ...policyRuns.flatMap((run) => tiersUntried(run, requests)),
  ];
  if (answeredAt)
    causes.push({
      fact: `the same prompt was then answered at ${answeredAt}, which is not known to be its fallback`,
    });
  if (isWaiting && verdict === "failed")
    causes.push({ fact: "the command ended first", step: STEPS.waitLonger });
  if (last?.hit === "incomplete_output" && last.isStream)
    causes.push({ fact: "the stream broke off", step: STEPS.askAgain });
  if (last?.hit === "bad_request" || last?.hit === "content_policy") causes.push({ step: STEPS.degrade });
  return [...causes, { step: STEPS.fallback }];
}

function headOf({ verdict, requests, durationMs, answer, policyRuns }: Outcome): string {
  const [count, time] = [plural(requests.length, "request"), duration(durationMs)];
  if (verdict === "answered") return `by ${answer!.by} after ${time}, ${count}`;
  if (verdict === "hung") return `${count}, still waiting when the patience ran out`;
  if (verdict === "failed") return `${count} in ${time}`;
  if (verdict === "untouched")
    return `went to ${[...new Set(requests.map(({ model, host }) => `${model ?? "a model"} at ${host}`))].join(", ")}`;
  const isCached = policyRuns.some(({ end }) => end?.status === "cached");
  return `${isCached ? "from the cache" : "by degrade"} after ${time}, ${count}`;
}

/** What makes an outcome that passes less than it seems. */
function doubtsIn({ answer, verdict, requests }: Outcome): Finding[] {
  const { status, kind } = (answer?.request ?? requests.at(-1))?.end?.result ?? {};
  if (verdict === "untouched")
    return status === "failed" ? [{ fact: `it failed there (${kindInWords(kind!)})` }] : [];
  if (!answer!.request) return [{ fact: "no request to it was seen" }];
  return status === "success" && kind ? [{ fact: `its answer was flawed (${kindInWords(kind)})` }] : [];
}

/** `answeredAt` is a line outside the run at which the same prompt has since been answered. */
export function evidenceOf(
  outcome: Outcome,
  layers: Map<Request, Layer>,
  answeredAt: string | undefined,
): { evidence: string; steps: string[] } {
  const { verdict } = outcome;
  const waste = wasteIn(outcome, layers);
  const causes =
    verdict === "answered" || verdict === "untouched" ? doubtsIn(outcome) : causesIn(outcome, answeredAt);
  const facts = new Set([...waste, ...causes].flatMap(({ fact }) => fact ?? []));
  // A degraded answer passes, so it needs a step only if something was wrong on the way.
  const cure = causes.find(({ step, fact }) => step && (fact || verdict !== "degraded"));
  return {
    evidence: headOf(outcome) + (facts.size ? `: ${[...facts].join("; ")}` : ""),
    steps: [cure, ...waste].flatMap((finding) => finding?.step ?? []),
  };
}
