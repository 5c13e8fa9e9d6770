import { hasRelease } from "../analysis/files/manifests.js";
import type { Project } from "../analysis/project.js";
import { PACKAGE } from "../settings.js";

/** The first release of the runtime whose runs take all the options that edits give them. */
export const LEAST_RUNTIME = "0.2";

/** Whether the project's runtime throws on some of those options. One that has none will get the newest. */
export function hasOldRuntime(project: Project): boolean {
  return hasRelease(project, PACKAGE, LEAST_RUNTIME) === false;
}
