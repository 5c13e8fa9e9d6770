import { type Call, isReturnOrBreak, type Loop, ownCode } from "../ast.js";
import { RESULT, type Scenario } from "../paths/facts.js";
import { playLoop, type Turn } from "../paths/play.js";
import type { Project } from "../project.js";
import { chooseWork } from "../work/work.js";
import { withinLimits } from "./cycle.js";
import { takesNextItem } from "./loops.js";

/** A loop over models, keys or providers: success leaves it, and a failure moves on to the next. */
export function triesAlternatives(project: Project, loop: Loop, call: Call): boolean {
  const canLeave = ownCode(loop.body).some(isReturnOrBreak);
  const work = canLeave && takesNextItem(loop, call) ? chooseWork(project, [call], loop) : undefined;
  if (!work) return false;
  const verdict = withinLimits(() => {
    const play = (way: Scenario["work"]): Turn => playLoop(project, loop, work, { work: way });
    const { exits, repeats, machine } = play("succeeds");
    // Where a success may go round too, the loop must be looking for an answer. An agent's turns are not.
    const leaves = ({ state, type, isLoopTest, value }: Turn["exits"][number]): boolean =>
      state.worked &&
      !isLoopTest &&
      type !== "throw" &&
      (!repeats || Boolean((loop.type.startsWith("For") ? state.control : machine.taint(value)) & RESULT));
    return (
      exits.some(leaves) &&
      Boolean(play("throws").repeats ?? (work.isFetch && play("returns a failure").repeats))
    );
  });
  return verdict ?? true;
}
