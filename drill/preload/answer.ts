// What came of a request, judged as a policy would judge it.
import zlib from "node:zlib";
import { flawOf, isBlank, isErrorBody } from "../../runtime/classify/answer.js";
import { classifyAt } from "../../runtime/classify/classify.js";
import { type Failure, type FailureKind, isTransient } from "../../runtime/classify/kinds.js";
import type { Attempt } from "../../runtime/log/records.js";
import { noteRequestId, noteUsage } from "../../runtime/log/usage.js";
import { isJson } from "../../runtime/run/response-body.js";
import { isObject, parseJson } from "../../runtime/shape.js";
import { BodySource } from "../../runtime/stream/body-source.js";
import type { EndEvent, Result } from "../events.js";
import { now } from "./real-time.js";

export interface Head {
  status: number;
  headers: Headers;
  /** How the body is compressed, if that is left for the application to undo. */
  encoding?: string;
}

type Judged = Result & Pick<EndEvent, "hasContent">;

const MAX_ERROR_BYTES = 65_536;

function decoded(body: Buffer, { encoding }: Head): Buffer | undefined {
  if (!encoding || encoding === "identity") return body;
  try {
    return encoding === "br" ? zlib.brotliDecompressSync(body) : zlib.unzipSync(body);
  } catch {
    // It is cut short, or in a form that this Node cannot read.
    return undefined;
  }
}

function failed({ kind, retryAfterMs }: Pick<Failure, "kind" | "retryAfterMs">): Result {
  return { status: kind === "aborted" ? "aborted" : "failed", kind, retryAfterMs };
}

function withFlaw(kind: FailureKind | undefined): Result {
  return kind && isTransient(kind) ? failed({ kind }) : { status: "success", kind };
}

function judgeJson(body: Buffer, usage: Attempt): Judged {
  const text = body.toString().trim();
  const json = parseJson(text);
  // Some servers give this type to events and to JSON lines too.
  if (json === undefined)
    return /^(data:|event:|\{.*\}\n)/.test(text) ? withFlaw(undefined) : failed({ kind: "format" });
  const answer: unknown = Array.isArray(json) ? json.at(-1) : json;
  if (!isObject(answer)) return withFlaw(undefined);
  noteUsage(usage, answer);
  return isErrorBody(answer)
    ? failed(classifyAt(answer, now(), true))
    : { ...withFlaw(flawOf(answer)), hasContent: !isBlank(answer) };
}

async function judgeStream(
  body: Buffer,
  { headers }: Head,
  usage: Attempt,
  stopped: Result | undefined,
): Promise<Judged> {
  const source = new BodySource(
    new Response(new Uint8Array(body), { headers }),
    usage,
    new AbortController().signal,
  );
  while (!source.isDone) await source.pull();
  const { findings, finishMarker, hasContent } = source;
  if (findings.reported) return failed(classifyAt(findings.reported, now(), true));
  // An SDK stops reading at the last event.
  return { ...(stopped && finishMarker !== "seen" ? stopped : withFlaw(findings.flaw)), hasContent };
}

/** What the status says, with the start of a refusal's body if that has come. */
export function judgeHead({ status, headers }: Head, body?: Buffer): Result {
  const refusal = { status, headers, body: body?.toString("utf8", 0, MAX_ERROR_BYTES) };
  return { ...(status < 300 ? withFlaw(undefined) : failed(classifyAt(refusal, now()))), httpStatus: status };
}

/** `body` is absent if it was too long to keep, and `stop` says why it has not come to its end. */
export async function judgeResponse(
  head: Head | undefined,
  body: Buffer | undefined,
  stop: FailureKind | undefined,
): Promise<Judged> {
  const stopped = stop && failed({ kind: stop });
  if (!head) return stopped!;
  const bytes = body && decoded(body, head);
  const usage = { httpStatus: head.status } as Attempt;
  noteRequestId(usage, head);

  let result: Judged = stopped ?? withFlaw(undefined);
  if (head.status >= 300) result = judgeHead(head, bytes);
  else if (bytes && !isJson(head as Response)) result = await judgeStream(bytes, head, usage, stopped);
  else if (bytes && !stopped) result = judgeJson(bytes, usage);
  return { ...usage, ...result };
}
