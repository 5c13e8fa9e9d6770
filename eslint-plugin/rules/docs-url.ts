import path from "node:path";
import { pathToFileURL } from "node:url";

/**
 * The rule's page, as shipped. The project has no web address, so the link goes to the copy beside the
 * build: every bundle that holds the rules lies two folders below `docs/`'s parent.
 */
export function docsUrl(rule: string): string {
  return pathToFileURL(path.join(import.meta.dirname, "../../docs/rules", `${rule}.md`)).href;
}
