import type { LlmCall } from "../analysis/calls/llm-call.js";
import type { Analysis } from "../analysis/index.js";
import { functionWritten, ignores } from "../analysis/misuse/context.js";
import { optionLostWithInput } from "../analysis/misuse/ignored-input.js";
import { llmCallsIn, unreadStreamOf } from "../analysis/misuse/late-results.js";
import { policiesMadePerCall } from "../analysis/misuse/policy-per-call.js";
import { fallbackCallsOf, hasSeveralModels, type Run, runsIn } from "../analysis/misuse/runs.js";
import { starvedFallbackOf } from "../analysis/misuse/starved-fallback.js";
import { optionOf } from "../analysis/values/options.js";
import { limitAttempt } from "../fixes/policies/limit-attempt.js";
import { lacksSignal, passSignal } from "../fixes/policies/pass-signal.js";
import { sharePolicy } from "../fixes/policies/share-policy.js";
import { moveToMiddleware } from "../fixes/policies/to-middleware.js";
import { useInput, useModel } from "../fixes/policies/use-context.js";
import { defineRule, type Finding, type Rule } from "./rule.js";
import { stepRemedyFor } from "./step-remedy.js";

function remedyForStream(call: LlmCall): string {
  return call.shape === "helper" && !call.sdk.remedy
    ? "Use the policy's `stream`, or wait for the whole answer inside the callback."
    : stepRemedyFor(call);
}

function unreadStream(analysis: Analysis, run: Run): Finding[] {
  const { project } = analysis;
  const callback = functionWritten(run.callback);
  const stream = callback && unreadStreamOf(project, callback);
  // `validate` may wait for the answer in the callback's place.
  if (!stream || optionOf(project, run.options, "validate").length) return [];
  const { call, answerOnly: part } = stream;
  if (run.method === "stream")
    return part ? [{ node: run.node, messageId: "hiddenErrors", data: { part }, fixes: [] }] : [];
  const data = { method: call.method, remedy: remedyForStream(call) };
  return [
    { node: run.node, messageId: "unreadStream", data, fixes: [() => moveToMiddleware(analysis, run, call)] },
  ];
}

function ignoredSignals(analysis: Analysis, runs: Run[]): Finding[] {
  const { project } = analysis;
  // Several runs may share a callback, whose calls are reported once.
  const callbacks = new Set(
    runs
      .flatMap((run) => [run.callback, ...fallbackCallsOf(project, run)])
      .map((callback) => callback && functionWritten(callback)),
  );
  return [...callbacks].flatMap((callback) => {
    if (!callback || !ignores(callback, "signal")) return [];
    const calls = llmCallsIn(project, callback).filter((call) => lacksSignal(project, call));
    return calls.map((call) => ({
      node: call.node,
      messageId: "ignoredSignal",
      data: { option: call.sdk.options!.signal },
      fixes: [() => passSignal(analysis, callback, calls)],
    }));
  });
}

function ignoredModels(analysis: Analysis, run: Run): Finding[] {
  const callback = functionWritten(run.callback);
  // A callback that looks at the last failure may choose a model by that.
  const isIgnored = ignores(callback, "model") && ignores(callback, "lastFailure");
  if (!isIgnored || !hasSeveralModels(analysis.project, run)) return [];
  return [{ node: run.node, messageId: "ignoredModels", fixes: [() => useModel(analysis, run)] }];
}

function ignoredInput(analysis: Analysis, run: Run): Finding[] {
  const option = optionLostWithInput(analysis.project, run);
  if (!option) return [];
  const messageId = option === "adapt" ? "ignoredAdapt" : "ignoredInput";
  return [{ node: run.node, messageId, fixes: [() => useInput(analysis, run)] }];
}

function starvedFallback(analysis: Analysis, run: Run): Finding[] {
  const starved = starvedFallbackOf(analysis.project, run);
  if (!starved) return [];
  const fixes = [() => limitAttempt(analysis, run, starved)];
  return [{ node: run.node, messageId: "starvedFallback", data: { ...starved }, fixes }];
}

function policiesPerCall(analysis: Analysis): Finding[] {
  return policiesMadePerCall(analysis.project).map((node) => ({
    node,
    messageId: "policyPerCall",
    fixes: [() => sharePolicy(analysis, node)],
  }));
}

export const noIneffectivePolicy: Rule = defineRule({
  name: "no-ineffective-policy",
  description: "Disallow a run that cannot do what its policy and options promise",
  messages: {
    unreadStream:
      "`{{method}}` returns at once and fails later, so this run takes its failure for a success, and neither retries nor falls back. {{remedy}}{{caveat}}",
    hiddenErrors:
      "`{{part}}` leaves out the stream's errors, so this run takes a 503 for an empty answer. Give the model `policyMiddleware` instead.{{caveat}}",
    ignoredSignal:
      "This call is not given the attempt's `signal`, so its request goes on after the run has timed out or been aborted. Pass it as `{{option}}`.{{caveat}}",
    ignoredModels:
      "This run has `models`, but its callback does not read `model`, so the list does not decide which model is asked. Send the `model` that the callback is given.{{caveat}}",
    ignoredAdapt:
      "This run has `adapt`, but its callback does not read `input`, so the changed request is never sent. Give the run the prompt as `input`, and send the `input` that the callback is given.{{caveat}}",
    ignoredInput:
      "This run has `input`, but its callback does not read it, so it has no effect. Send the `input` that the callback is given, or remove the option.{{caveat}}",
    policyPerCall:
      "This policy is made anew for each call, so it forgets every outage, dead key and rate limit that it meets. Make it once, at the top of the module.{{caveat}}",
    starvedFallback:
      "One attempt may take {{attemptMs}} ms and the whole run only {{totalMs}} ms, so a request that hangs leaves no time for a fallback. Set `timeout.{{option}}` well below `totalMs`.{{caveat}}",
  },
  judge(analysis) {
    const runs = runsIn(analysis.project);
    const ofRuns = runs.flatMap((run) => [
      ...unreadStream(analysis, run),
      ...ignoredModels(analysis, run),
      ...ignoredInput(analysis, run),
      ...starvedFallback(analysis, run),
    ]);
    return [...ofRuns, ...ignoredSignals(analysis, runs), ...policiesPerCall(analysis)];
  },
});
