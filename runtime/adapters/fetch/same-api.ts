import { addressAt } from "../../health/address.js";
import { OutputLimit } from "../../run/output-limit.js";
import type { Tier } from "../../run/tiers.js";
import type { Loose } from "../../shape.js";
import { callIdFrom, CallIds, isFitId } from "../../wire/call-ids.js";
import { editedResponse } from "./edited-response.js";
import { endpointOf, type SameApiFallback } from "./endpoint.js";
import type { Outgoing } from "./outgoing.js";
import { addressOf, outputLimitIn } from "./request.js";
import type { Send } from "./send.js";
import { withStatus } from "./status.js";

/** The fields that refer to what an account has stored, or will store for a later request. */
const STORED =
  /(^|\.)(previous_response_id|conversation|prompt|background|item_reference|file_id|file_search|container\w*|thread|resumption|cachedContent|continuationToken|fileUri|fileSearch)$|^messages\.audio$/;

/** Ids that the first vendor will take, when they come back in a history. */
function idsFor({ reader }: Outgoing): (id: unknown, place: unknown) => string {
  const salt = Math.random();
  return (id, place) => (isFitId(id, reader) ? (id as string) : callIdFrom(`${salt} ${place} ${id}`));
}

/** A tier that sends the request itself to another model, key or host. */
export function sameApiTier(fallback: SameApiFallback, name: string, outgoing: Outgoing, send: Send): Tier {
  const { api, json, given, traits } = outgoing;
  const { url, headers, isSameHost, isSameAccount } = endpointOf(fallback, given);
  const { model = traits.address.model } = fallback;
  const isSameModel = model === traits.address.model;
  const isSame = { host: isSameHost, account: isSameAccount, model: isSameAccount && isSameModel };
  const foreign = api && !isSame[api.history.belongsTo] ? api.history : undefined;
  const limit = new OutputLimit(outputLimitIn(json)?.tokens);

  function uncarried(): string | undefined {
    // Another model's vectors cannot be compared with the first's, and its voices and sizes are its own.
    if (!api && !isSameModel) return "model";
    if (given.body === undefined || outgoing.isOneShot) return "body";
    return api && !isSameAccount ? outgoing.reading.refused.find((field) => STORED.test(field)) : undefined;
  }

  function body(): string | undefined {
    if (!api) return undefined;
    const request: Loose = JSON.parse(outgoing.bodyForItsVendor() ?? (given.body as string));
    if (!addressAt(url).model || ("model" in request && !isSameModel)) request.model = model;
    if (limit.lowered) outputLimitIn(request)!.set(limit.lowered);
    foreign?.leaveOut(request, () => true, new CallIds(`${url.host} ${model}`));
    return JSON.stringify(request);
  }

  async function call({ signal }: { signal: AbortSignal }): Promise<Response> {
    const response = await send({ url, headers, body: body() }, signal);
    if (!response.ok) return response;
    const fitId = idsFor(outgoing);
    const fit = foreign && (await editedResponse(response, (answer) => foreign.disown(answer, json!, fitId)));
    return withStatus(fit ?? response, "fallback");
  }

  return { name, call, address: addressOf(url, headers, model), uncarried, mend: limit.mend };
}
