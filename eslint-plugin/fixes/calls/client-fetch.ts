import { NEEDS_NODE_FETCH } from "../../sdks/clients.js";
import { type CallLike, dottedName, memoize } from "../../analysis/ast.js";
import { abilitiesOf, settingsIndexOf, settingsOf } from "../../analysis/calls/abilities.js";
import type { LlmCall } from "../../analysis/calls/llm-call.js";
import { sdkRetriesOf } from "../../analysis/calls/sdk-retries.js";
import { hasRelease } from "../../analysis/files/manifests.js";
import { sourceFilesAround } from "../../analysis/files/search.js";
import { fromSources, textOf } from "../../analysis/files/snapshot.js";
import { fileOf, lookUp } from "../../analysis/files/source-file.js";
import type { Analysis } from "../../analysis/index.js";
import type { Project } from "../../analysis/project.js";
import { isGuess, isSet, optionOf, soleConstant } from "../../analysis/values/options.js";
import { setOptionsInLines, type Settings } from "../call-options.js";
import { Draft } from "../draft.js";
import { attempt, type Offer, type Place, replace, Unsafe } from "../edit.js";
import { offerAt, placeOf } from "../elsewhere.js";
import { adapterArguments } from "../policy-name.js";
import { nameForCall, nameForClient } from "../run-names/index.js";
import { makersOf, wholeClient } from "./clients.js";
import { offPerClient } from "./retry-switch.js";
import { type Takeover, takeoverOf } from "./takeover.js";

// `protectedFetch` retries below the SDK, where the request is already bytes and no tool runs.

/** A timeout above this leaves room for every attempt, and for a fallback's hedge. */
const LONG_TIMEOUT_MS = 60_000;

/** What a client's edit depends on. It holds no node, and so serves each file that has one of the calls. */
interface ClientPlan extends Takeover {
  origins: Place[];
  off: Settings;
}

/** The first words in the project's files that need node-fetch. */
const nodeFetchUseIn = memoize(({ absolutePath, cwd, file }: Project): string | undefined => {
  const files = [file.path, ...sourceFilesAround(absolutePath, cwd)];
  return files.map((name) => NEEDS_NODE_FETCH.exec(textOf(name) ?? "")?.[0]).find(Boolean);
});

/** Throws unless the client that `origin` makes can be given `protectedFetch`. */
function checkTakesFetch(project: Project, origin: CallLike): void {
  const { fetch, package: name = "" } = abilitiesOf(project, origin) ?? {};
  if (!fetch) throw new Unsafe("its client takes no `fetch`");
  const isBefore = (release: string | undefined): boolean =>
    release !== undefined && hasRelease(project.about(fileOf(origin)), name, release) === false;
  if (isBefore(fetch.since))
    throw new Unsafe(`\`protectedFetch\` needs release ${fetch.since} or later of ${name}`);
  const use = isBefore(fetch.nativeSince) && nodeFetchUseIn(project);
  if (use)
    throw new Unsafe(
      `with \`${use}\`, \`protectedFetch\` needs release ${fetch.nativeSince} or later of ${name}`,
    );
  const own = optionOf(project, settingsOf(project, origin), fetch.option);
  if (own.length)
    throw new Unsafe(`its client ${isGuess(own, "fetch") ? "may have" : "has"} a \`fetch\` of its own`);
}

export function takesProtectedFetch({ project: { searcher } }: Analysis, call: LlmCall): boolean {
  const origins = makersOf(searcher, call);
  return origins.length > 0 && origins.every((origin) => !attempt(() => checkTakesFetch(searcher, origin)));
}

/** What has to be checked where the SDK does not retry: what it did for each attempt, it then does once. */
function perAttemptChecks(project: Project, origins: CallLike[], calls: LlmCall[]): string[] {
  const { options, defaultTimeout } = calls[0]!.sdk;
  const path = options?.timeout ?? "timeout";
  const hasTimeout = [
    ...origins.map((origin) => [settingsOf(project, origin), path.replace(/^config\./, "")] as const),
    ...calls.map(({ node }) => [node.arguments[options?.argument ?? 1], path] as const),
  ].some(
    (place) =>
      isSet(project, ...place) && !(Number(soleConstant(optionOf(project, ...place))) > LONG_TIMEOUT_MS),
  );
  return [
    hasTimeout && "its timeout is long enough for all attempts together",
    !hasTimeout &&
      defaultTimeout &&
      `its timeout of ${defaultTimeout} is long enough for all attempts together`,
    calls.some(({ retriesBadOutput }) => retriesBadOutput) &&
      "an answer that fails its schema need not be asked for again",
  ].filter((check) => typeof check === "string");
}

function planFor({ searcher }: Project, call: LlmCall): ClientPlan {
  for (const origin of makersOf(searcher, call)) checkTakesFetch(searcher, origin);
  // A view with a limit of its own, since a client may have calls in many files.
  const project = searcher.searcher;
  const client = wholeClient(project, call);
  for (const origin of client.origins) checkTakesFetch(project, origin);
  const sendsOnce = client.calls.filter((one) => sdkRetriesOf(project, one).attempts === 1);
  const keepsRetries = call.sdk.yieldsToFetch || sendsOnce.length === client.calls.length;
  const { checks, ...takeover } = takeoverOf(project, client.calls);
  // An SDK whose retries stay on tries again after its timeout.
  const unretried = call.sdk.yieldsToFetch ? sendsOnce : client.calls;
  if (unretried.length && !takeover.triesOnce)
    checks.push(...perAttemptChecks(project, client.origins, unretried));
  if (client.isShared && (project.imports?.isSpent ?? true))
    checks.push("no other user of the client retries its calls");
  const off = keepsRetries ? [] : offPerClient(call);
  return { ...takeover, checks, off, origins: client.origins.map(placeOf) };
}

function buildOffer(analysis: Analysis, call: LlmCall, key: string): Offer {
  const plan = fromSources(key, () => attempt(() => planFor(analysis.project, call)));
  if (plan instanceof Unsafe) throw plan;
  const offer = offerAt(
    analysis,
    "Protect every call of this client with protectedFetch",
    plan.origins,
    (draft, origin) => {
      const { project } = draft.analysis;
      const given = adapterArguments(draft, origin, [...nameForClient(draft, origin), ...plan.options]);
      const fetch = [
        abilitiesOf(project, origin)!.fetch!.option,
        `${draft.use("protectedFetch", origin)}(${given})`,
      ] as const;
      draft.edits.push(
        ...setOptionsInLines(draft, origin, settingsIndexOf(project, origin), [fetch, ...plan.off]),
      );
      draft.check(...plan.checks);
    },
  );
  return { ...offer, covers: plan.covers };
}

/** Protects every request of a client, in whichever file that is made. */
export function protectClient(analysis: Analysis, call: LlmCall): Offer | Unsafe | undefined {
  const { project, open } = analysis;
  const origins = makersOf(project.searcher, call).map(placeOf);
  if (!open && origins.some(({ file }) => file !== project.file.path))
    return new Unsafe("its client is made in another file, which `llm-recourse fix` can edit");
  const key = JSON.stringify([call.sdk.name, origins.length ? origins : placeOf(call.node)]);
  return project.once(buildOffer, key, undefined, undefined, () =>
    attempt(() => buildOffer(analysis, call, key)),
  );
}

/** Sends one call of the global `fetch` through a policy. Its arguments stay as they are. */
export function protectRequest(analysis: Analysis, call: LlmCall): Offer {
  const { callee } = call.node;
  const name = dottedName(callee);
  const isGlobal =
    name.replace(/^(globalThis|window|self)\./, "") === call.sdk.http?.globalName &&
    !lookUp(callee, name.split(".")[0]!);
  if (!isGlobal) throw new Unsafe("it does not use the global `fetch`");
  const draft = new Draft(analysis, call.node);
  const { checks, options, covers } = takeoverOf(analysis.project, [call]);
  draft.check(...checks);
  const given = adapterArguments(draft, callee, [...nameForCall(draft, call), ...options]);
  draft.edits.push(replace(callee, `${draft.use("protectedFetch", callee)}(${given})`));
  return { ...draft.offer("Send the request with protectedFetch"), covers };
}
