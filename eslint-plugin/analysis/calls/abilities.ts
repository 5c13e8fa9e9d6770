import { CLIENT_ABILITIES, type ClientAbilities } from "../../sdks/clients.js";
import type { CallLike, Node } from "../ast.js";
import type { Project } from "../project.js";
import { resolve } from "../values/resolve.js";
import { externalsIn } from "../values/value.js";

/** What the client that `origin` makes can be told. */
export function abilitiesOf(project: Project, origin: CallLike): ClientAbilities | undefined {
  const [made] = externalsIn(resolve(project, origin));
  return CLIENT_ABILITIES.find((row) => row.package === made?.module && row.client.test(made.path));
}

/** Which argument of `origin` holds the client's settings, whether or not it is given. */
export function settingsIndexOf(project: Project, origin: CallLike): number {
  return abilitiesOf(project, origin)?.argument ?? 0;
}

export function settingsOf(project: Project, origin: CallLike): Node | undefined {
  return origin.arguments[settingsIndexOf(project, origin)];
}
