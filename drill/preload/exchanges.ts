import { createHash } from "node:crypto";
import { drawFault } from "../../runtime/faults.js";
import type { Address } from "../../runtime/health/address.js";
import { identify, type Identity, vendorsOf } from "../../runtime/health/identity.js";
import { loggedName } from "../../runtime/log/records.js";
import { isModelId } from "../../runtime/log/usage.js";
import type { RequestEvent } from "../events.js";
import { type Plan, selectorsIn } from "../plan.js";
import { Exchange } from "./exchange.js";
import { Failures, type Sent } from "./failures.js";
import type { Policies } from "./policies.js";
import type { Prompt } from "./prompt.js";
import { now } from "./real-time.js";
import type { Recorder } from "./recorder.js";
import type { LlmRequest } from "./request.js";
import { originAt, type Step, trailOf } from "./trail.js";

/** Taken at the start, since a test may fake it later. */
const { random } = Math;

function identityOf(address: Address, isFirst = false): Identity {
  return identify({ name: "primary", address }, { models: [], isFirst, rateLimit: [] });
}

/** A prompt or a key may have been given as the model by mistake. */
function namesOf(address: Address): Pick<RequestEvent, "vendor" | "host" | "model" | "target"> {
  const model = isModelId(address.model) ? loggedName(address.model) : undefined;
  const target = loggedName(identityOf({ ...address, model }).name);
  return { vendor: vendorsOf(address).findLast(Boolean), host: address.host!, model, target };
}

/** A watch only asks whether two prompts are equal, and may go on for days. */
function hashed({ question }: Prompt): Prompt {
  return { job: undefined, system: "", question: createHash("sha256").update(question).digest("base64") };
}

/** Sees each LLM request begin, says where it has come from, and decides whether it is to fail. */
export class Exchanges {
  readonly isDrill: boolean;
  readonly #failures = new Failures();
  /** The calls with which the drill has run out of patience. It does not wait for them again. */
  readonly #hung = new Set<string>();

  constructor(
    readonly plan: Plan,
    readonly recorder: Recorder,
    readonly policies: Policies,
  ) {
    this.isDrill = plan.faults.length > 0;
  }

  begin(request: LlmRequest, latest: Step | undefined): Exchange {
    const { plan, recorder, policies, isDrill } = this;
    const { url, address, isFromSdk, isStream, isRetry } = request;
    const { attempts, within } = policies;
    // The application may have given the SDK a `fetch` of its own, which is not the line of the call.
    const step = (isFromSdk && trailOf(latest).find(({ calls }) => calls === "library")) || latest;
    const { stack, isThroughLibrary } = originAt(step);
    const call = JSON.stringify(stack);
    const prompt = isDrill ? request.prompt : hashed(request.prompt);
    const repeated = this.#failures.repeatedBy(prompt, step, isRetry);
    if (repeated) this.#failures.delete(repeated);

    // Following a redirect is still the same request.
    const id = repeated?.isRedirected ? repeated.id : recorder.nextId();
    const patientUntil = this.#hung.has(call) ? 0 : (repeated?.patientUntil ?? now() + plan.patienceMs);
    const sent: Sent = { id, prompt, step, patientUntil, isSpokenFor: false };
    const selectors = [identityOf(address, !within), ...attempts].flatMap((one) => one.selectors);
    if (!repeated?.isRedirected)
      recorder.write({
        type: "request",
        id,
        time: now(),
        process: recorder.process,
        stack,
        // In a bundle with no source map, the SDK passes for the application.
        isThroughLibrary: isThroughLibrary || isFromSdk,
        ...namesOf(address),
        isStream,
        within,
        pickedBy: selectorsIn(plan.faults).filter((selector) => selectors.includes(selector)),
        repeats: repeated?.id,
        ...(isDrill && !repeated && this.#failures.candidatesFor(sent)),
      });

    return new Exchange(recorder, {
      sent,
      url,
      fault: drawFault(plan.faults, selectors, random()),
      onHit: () => attempts.forEach(({ attempt }) => (attempt.simulated = true)),
      onHung: () => this.#hung.add(call),
      onLost: () => this.#failures.add(sent),
    });
  }
}
