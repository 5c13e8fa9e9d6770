import type { Draft } from "../draft.js";
import { Unsafe } from "../edit.js";
import { type Result, resultOf, type Task, taskOf } from "./run-kind.js";
import type { RunSite } from "./run-site.js";

/** Where each addition to a run works. A list that is left out allows all. */
const SUPPORT = {
  // Another model's vectors are of another space.
  models: { tasks: ["chat", "prompt", "other"] },
  // Any other input is the thing to work on, so another would give the answer for another text.
  fallbacks: { tasks: ["chat", "prompt"] },
  adapt: { tasks: ["chat"] },
  // It shows the model its answer, which the policy has to have seen whole.
  repair: { tasks: ["chat", "prompt", "other"], results: ["value"] },
  // A body can be read only once.
  cache: { results: ["value", "chunks"] },
  // An SDK's stream is of a class that its users do not make.
  degrade: { results: ["value", "chunks", "response"] },
} satisfies Record<string, Support>;

interface Support {
  tasks?: Task[];
  results?: Result[];
}

export function checkSupport(
  { analysis: { project } }: Draft,
  site: RunSite,
  addition: keyof typeof SUPPORT,
): void {
  const { tasks, results }: Support = SUPPORT[addition];
  if (tasks && !tasks.includes(taskOf(project, site)))
    throw new Unsafe("it does not suit what the model is asked for");
  if (results && !results.includes(resultOf(project, site)))
    throw new Unsafe("the run does not give a whole answer");
}
