// What the drill saw go by, and what it could not see.
import { plural } from "../../report/index.js";
import type { Trace } from "../trace.js";

const MAX_NAMED = 10;

export interface Seen {
  vendor?: string;
  host: string;
  model?: string;
  requests: number;
}

/** What the fault has reached. */
export interface Reach {
  /** How many requests have met the fault. */
  hits: number;
  seen: Seen[];
  /** Why the drill proves nothing, if the fault or a part of it has hit nothing. */
  miss: string | undefined;
}

function seenIn({ requests }: Trace): Seen[] {
  const seen = new Map<string, Seen>();
  for (const { vendor, host, model } of requests.values()) {
    const key = JSON.stringify([vendor, host, model]);
    seen.set(key, { vendor, host, model, requests: (seen.get(key)?.requests ?? 0) + 1 });
  }
  return [...seen.values()].sort((a, b) => b.requests - a.requests);
}

export function noticesOf({ processes, unseen }: Trace): string[] {
  if (!processes)
    return [
      "No Node process was seen. Bun, Deno, workerd and browsers are out of reach, and so is a process that is not given NODE_OPTIONS.",
    ];
  return [
    ...new Set(
      unseen.map(({ host, way }) => `Requests to ${host} went through ${way}, which is out of reach.`),
    ),
  ];
}

/** Why the drill has not tested what it was to test, if it has not. `idle` are the selectors that picked nothing. */
function missOf(hits: number, seen: Seen[], idle: string[]): string | undefined {
  if (hits && !idle.length) return undefined;
  if (!seen.length)
    return "The fault hit nothing, since the command sent no LLM request that could be seen. A mock hides them too.";
  const named = seen.slice(0, MAX_NAMED).map(({ vendor, host, model, requests }) => {
    return `${[vendor, model].filter(Boolean).join(" ") || "a model"} at ${host} (${plural(requests, "request")})`;
  });
  const where = hits ? ` at @${idle.join(", @")}` : "";
  return `The fault hit nothing${where}. A selector is a vendor, a host or a model, and these were seen: ${named.join(", ")}.`;
}

export function reachOf(trace: Trace, selectors: string[]): Reach {
  const requests = [...trace.requests.values()];
  const hits = requests.filter(({ hit }) => hit).length;
  const seen = seenIn(trace);
  const idle = selectors.filter((selector) => !requests.some(({ pickedBy }) => pickedBy.includes(selector)));
  return { hits, seen, miss: missOf(hits, seen, idle) };
}
