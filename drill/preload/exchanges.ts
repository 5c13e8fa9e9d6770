import { drawFault } from "../../runtime/faults.js";
import { identify, vendorsOf } from "../../runtime/health/identity.js";
import { loggedName } from "../../runtime/log/records.js";
import { isModelId } from "../../runtime/log/usage.js";
import type { Plan } from "../plan.js";
import { Exchange } from "./exchange.js";
import { Failures } from "./failures.js";
import type { Policies } from "./policies.js";
import { now } from "./real-time.js";
import type { Recorder } from "./recorder.js";
import type { LlmRequest } from "./request.js";
import { originAt, type Step, trailOf } from "./trail.js";

/** Taken at the start, since a test may fake it later. */
const { random } = Math;

/** Sees each LLM request begin, says where it has come from, and decides whether it is to fail. */
export class Exchanges {
  readonly #failures = new Failures<Exchange>();
  /** The calls with which the drill has run out of patience. It does not wait for them again. */
  readonly #hung = new Set<string>();

  constructor(
    readonly plan: Plan,
    readonly recorder: Recorder,
    readonly policies: Policies,
  ) {}

  begin(
    { url, address, prompt, isFromSdk, isStream, isRetry }: LlmRequest,
    latest: Step | undefined,
  ): Exchange {
    const { plan, recorder, policies } = this;
    const { attempts, within } = policies;
    // The application may have given the SDK a `fetch` of its own, which is not the line of the call.
    const step = (isFromSdk && trailOf(latest).find(({ callsLibrary }) => callsLibrary)) || latest;
    const sent = { id: recorder.nextId(), prompt, step };
    const repeated = this.#failures.takeRepeated(sent, isRetry);
    const identity = identify({ name: "primary", address }, { models: [], isFirst: !within, rateLimit: [] });
    const origin = originAt(step);
    recorder.write({
      type: "request",
      id: sent.id,
      time: now(),
      process: recorder.process,
      ...origin,
      // In a bundle with no source map, the SDK passes for the application.
      isThroughLibrary: origin.isThroughLibrary || isFromSdk,
      vendor: vendorsOf(address).findLast(Boolean),
      host: url.host,
      model: isModelId(address.model) ? address.model : undefined,
      target: loggedName(identity.name),
      isStream,
      within,
      repeats: repeated?.id,
      forks: repeated || !plan.faults.length ? undefined : this.#failures.forksTo(sent),
    });

    const selectors = [...identity.selectors, ...attempts.flatMap((attempt) => attempt.selectors)];
    const call = JSON.stringify(origin.stack[0]);
    const exchange: Exchange = new Exchange(recorder, {
      ...sent,
      url,
      fault: drawFault(plan.faults, selectors, random()),
      patientUntil: this.#hung.has(call) ? 0 : (repeated?.patientUntil ?? now() + plan.patienceMs),
      onHit: () => attempts.forEach(({ attempt }) => (attempt.simulated = true)),
      onHung: () => this.#hung.add(call),
      onFailed: () => this.#failures.add(exchange),
    });
    return exchange;
  }
}
