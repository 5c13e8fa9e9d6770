import { type Call, type Loop, ownCode } from "../ast.js";
import { RESULT } from "../paths/facts.js";
import { playLoop } from "../paths/play.js";
import type { Project } from "../project.js";
import { chooseWork } from "../work/work.js";
import { withinLimits } from "./cycle.js";
import { takesNextItem } from "./loops.js";

/** A loop over models, keys or providers: success leaves it, and a failure moves on to the next. */
export function triesAlternatives(project: Project, loop: Loop, call: Call): boolean {
  const canLeave = ownCode(loop.body).some(
    ({ type }) => type === "ReturnStatement" || type === "BreakStatement",
  );
  const work = canLeave && takesNextItem(loop, call) ? chooseWork(project, [call], loop) : undefined;
  if (!work) return false;
  const verdict = withinLimits(() => {
    const succeeds = playLoop(project, loop, work, { work: "succeeds" });
    const leaves = succeeds.exits.some(
      ({ state, type, isLoopTest }) =>
        state.worked && !isLoopTest && type !== "throw" && (!succeeds.repeats || state.control & RESULT),
    );
    return (
      leaves &&
      (["throws", "returns a failure"] as const).some(
        (way) => (way === "throws" || work.isFetch) && playLoop(project, loop, work, { work: way }).repeats,
      )
    );
  });
  return verdict ?? true;
}
