// What a run has shown, and what to do about it, in words.
import { duration, kindInWords, plural } from "../../report/index.js";
import { type FailureKind, PERMANENT } from "../../runtime/classify/kinds.js";
import type { Request } from "../trace.js";
import type { Outcome } from "./outcome.js";
import type { Layer } from "./runs.js";

export interface Finding {
  evidence: string;
  next?: string;
}

const ADD_FALLBACK =
  'Give it a fallback at another vendor: "llm-recourse fix --fallback <provider>:<model>".';
/** For the faults that another vendor is no cure for. */
const REMEDIES: Partial<Record<FailureKind, string>> = {
  bad_request: "No retry can mend a request that is refused. Give its policy `degrade`, or `--allow` it.",
  content_policy: "Give its policy `degrade`, or list the kind in `fallbackOn`.",
};
const RETRIES: Record<Layer, string> = { sdk: "the SDK's retries", policy: "the policy's", app: "your own" };
/** Two layers of two attempts each. */
const LEAST_STACKED = 4;

const nameOf = ({ model, host }: Request): string => model ?? host;

/** Requests that could not have helped. */
function wasteIn({ requests }: Outcome, layers: Map<Request, Layer>): Finding[] {
  const own = requests.filter(({ hit, target }) => hit && target === requests[0]!.target);
  const used = new Set(own.slice(1).map((request) => layers.get(request)));
  const stacked = (["sdk", "policy", "app"] as const).filter((layer) => used.has(layer));
  const permanent = own.filter(({ hit }) => PERMANENT.includes(hit!));
  const waste = [];
  if (stacked.length > 1 && own.length >= LEAST_STACKED)
    waste.push({
      evidence: stacked
        .map((layer) => RETRIES[layer])
        .join(" under ")
        .replace(/^the policy's/, "$& retries"),
      next: 'Keep one layer of retries: "llm-recourse check" shows where.',
    });
  if (permanent.length > 1)
    waste.push({
      evidence: `a permanent error (${kindInWords(permanent[0]!.hit!)}) was met ${permanent.length} times`,
    });
  return waste;
}

/** What became of the fallbacks of a run that got no live answer. */
function fallbacksIn({ requests, policyRuns }: Outcome): Finding[] {
  const first = requests.find(({ hit }) => hit);
  const lastAt = new Map(requests.map((request) => [request.target, request]));
  const tried = [...lastAt.values()].filter(({ target }) => target !== first?.target);
  const findings = tried.map((request): Finding => {
    const { kind, status } = request.end?.result ?? {};
    if (request.hit)
      return {
        evidence: `the fault hit its fallback ${nameOf(request)} too`,
        next: "Add a fallback that the fault does not pick, or aim the drill at one vendor with @<selector>.",
      };
    const why = status === "failed" ? `failed too (${kindInWords(kind!)})` : "gave no answer that was used";
    return {
      evidence: `its fallback ${nameOf(request)} ${why}`,
      next: `Check the key, model and address of ${nameOf(request)}.`,
    };
  });

  for (const { end, attempts } of policyRuns) {
    const sent = new Set(requests.map(({ within }) => within?.runId === end?.runId && within?.number));
    const unsent = [...attempts.values()].filter(
      ({ number, status }) => status === "failed" && !sent.has(number),
    );
    for (const { tier, kind } of unsent.filter(({ simulated }) => !simulated))
      findings.push({
        evidence: `its fallback ${tier} failed with no request seen (${kindInWords(kind!)})`,
        next: `Check that the key of ${tier} is set.`,
      });
    for (const { tier, reason, field } of end?.skipped ?? [])
      findings.push(
        field
          ? {
              evidence: `${tier} was passed over, since it cannot take the request's ${field}`,
              next: `Leave ${field} out of the request, or add a fallback of the same API.`,
            }
          : {
              evidence: `${tier === "primary" ? "its model" : tier} was not tried (${reason.replaceAll("_", " ")})`,
            },
      );
  }
  return findings;
}

function lossIn(outcome: Outcome): Finding[] {
  const { requests, verdict, isWaiting } = outcome;
  const { hit, end } = requests.findLast((request) => request.hit) ?? {};
  if (verdict === "hung" && hit === "timeout")
    return [
      {
        evidence: "nothing ended the wait",
        next: "Give its policy a fallback and a `hedgeAfterMs`, or a `timeout`, below the patience.",
      },
    ];
  if (isWaiting && verdict === "failed")
    return [
      {
        evidence: "the command ended first",
        next: "Let the command wait longer for it, as with a test's timeout.",
      },
    ];
  if (hit === "incomplete_output" && end?.result.status === "failed" && requests.at(-1)!.hit)
    return [
      {
        evidence: "the answer broke off",
        next: "Ask again when an answer breaks off. No policy can once a stream's content is delivered.",
      },
    ];
  return [];
}

function headOf({ verdict, requests, durationMs, answeredBy, policyRuns }: Outcome): string {
  const [count, time] = [plural(requests.length, "request"), duration(durationMs)];
  if (verdict === "answered") return `by ${answeredBy} after ${time}, ${count}`;
  if (verdict === "hung") return `${count}, and no answer within the patience`;
  if (verdict !== "degraded") return `${count} in ${time}`;
  const isCached = policyRuns.some(({ end }) => end?.status === "cached");
  return `${isCached ? "from the cache" : "by degrade"} after ${time}, ${count}`;
}

export function evidenceOf(outcome: Outcome, layers: Map<Request, Layer>): Finding {
  const { verdict, requests } = outcome;
  if (verdict === "untouched")
    return {
      evidence: `went to ${[...new Set(requests.map(({ target }) => target.replace(/ #\w+/, "")))].join(", ")}`,
    };
  const causes = verdict === "answered" ? [] : [...lossIn(outcome), ...fallbacksIn(outcome)];
  const waste = wasteIn(outcome, layers);
  const facts = [...new Set([...waste, ...causes].map(({ evidence }) => evidence))];
  const isLost = verdict === "failed" || verdict === "hung";
  const remedy = REMEDIES[requests.find(({ hit }) => hit)?.hit ?? "unknown"] ?? ADD_FALLBACK;
  const cure = causes.find(({ next }) => next)?.next ?? (isLost ? remedy : undefined);
  return {
    evidence: headOf(outcome) + (facts.length ? `: ${facts.join("; ")}` : ""),
    next: [cure, ...waste.map(({ next }) => next)].filter(Boolean).join(" ") || undefined,
  };
}
