import { type Address, fingerprint, isSameTarget } from "../../health/address.js";
import { OutputLimit } from "../../run/output-limit.js";
import { withOwnHeaders } from "../../run/response-body.js";
import type { Tier } from "../../run/tiers.js";
import type { Loose } from "../../shape.js";
import { APIS } from "../../wire/apis.js";
import { callIdFrom, CallIds, isFitId } from "../../wire/call-ids.js";
import { OPENAI_REASONER } from "../../wire/openai.js";
import { checkedAnswer } from "./checked-answer.js";
import type { Edit } from "./edited-response.js";
import { endpointOf, type SameApiFallback } from "./endpoint.js";
import type { Outgoing } from "./outgoing.js";
import { addressOf, outputLimitIn } from "./request.js";
import type { Send } from "./send.js";
import { withStatus } from "./status.js";

/** The fields that refer to what an account has stored, or will store for a later request. */
const STORED =
  /(^|\.)(previous_response_id|conversation|prompt|background|item_reference|file_id|file_search|code_interpreter|compaction|container\w*|resumption|cachedContent|continuationToken|fileUri|fileSearch)$|^messages\.audio$/;

/** Ids that the first vendor will take, when they come back in a history. */
function idsFor({ recipient }: Outgoing): (id: unknown, place: unknown) => string {
  const salt = Math.random();
  return (id, place) => (isFitId(id, recipient) ? (id as string) : callIdFrom(`${salt} ${place} ${id}`));
}

/** A target is told by its host, key and model, but a gateway may go by a header or the rest of the URL. */
function apart(
  address: Address,
  { given, traits }: Outgoing,
  url: URL,
  { headers }: SameApiFallback,
): Address {
  const isSameRoute = url.href === given.url.href && !headers;
  if (isSameRoute || !isSameTarget(address, traits.address)) return address;
  const hash = ` #${fingerprint(JSON.stringify([url, headers]))}`;
  return { ...address, base: address.base + hash, storedName: address.storedName + hash };
}

/** A tier that sends the request itself to another model, key or host. */
export function sameApiTier(fallback: SameApiFallback, name: string, outgoing: Outgoing, send: Send): Tier {
  const { api, json, given, traits } = outgoing;
  const { url, headers, isSameVendor, isSameAccount } = endpointOf(fallback, given);
  const { model = traits.address.model } = fallback;
  const isSameModel = model === traits.address.model;
  const isSame = { host: isSameVendor, account: isSameAccount, model: isSameAccount && isSameModel };
  const foreign = api && !isSame[api.history.belongsTo] ? api.history : undefined;
  const limit = new OutputLimit(outputLimitIn(json)?.tokens ?? 0);

  function uncarried(): string | undefined {
    // Another model's vectors cannot be compared with the first's, and its voices and sizes are its own.
    if (!api && !isSameModel) return "model";
    if (given.body === undefined || outgoing.isOneShot) return "body";
    return api && !isSameAccount ? outgoing.reading.refused.find((field) => STORED.test(field)) : undefined;
  }

  function body(): string | undefined {
    if (!api) return undefined;
    const request: Loose = JSON.parse(outgoing.bodyForItsVendor() ?? (given.body as string));
    const hasModelInPath = /\/deployments\/|\/models\/[^/]+:/.test(url.pathname);
    if (request.model || !hasModelInPath) request.model = fallback.model ?? request.model ?? model;
    if (limit.lowered) outputLimitIn(request)!.set(limit.lowered);
    if (OPENAI_REASONER.test(fallback.model ?? "") && api === APIS.chat && request.max_tokens)
      [request.max_completion_tokens, request.max_tokens] = [request.max_tokens, undefined];
    foreign?.leaveOut(request, () => true, new CallIds(`${url.host} ${model}`));
    return JSON.stringify(request);
  }

  async function call({ signal }: { signal: AbortSignal }): Promise<Response> {
    const response = await send({ url, headers, body: body() }, signal);
    if (!response.ok) return response;
    const fitId = idsFor(outgoing);
    const disown: Edit | undefined = foreign && ((answer) => foreign.disown(answer, json!, fitId));
    return withStatus(withOwnHeaders(await checkedAnswer(response, outgoing, disown)), "fallback");
  }

  return {
    name,
    call,
    address: apart(addressOf(url, headers, model), outgoing, url, fallback),
    uncarried,
    mend: limit.mend,
  };
}
