import { detach } from "../../runtime/shape.js";

const mapUrls = new Map<string, string | undefined>();

/** The debugger lists all scripts as soon as it is enabled, and is off again before any of them goes on. */
function listScripts(): void {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Node may be built without it.
  const { Session } = require("node:inspector") as typeof import("node:inspector");
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => mapUrls.set(params.hash, params.sourceMapURL));
  session.post("Debugger.enable");
  session.disconnect();
}

/** The source map of a script that tsx, Vitest, Jest or the like has made in memory. Only the engine knows them all. */
export function mapUrlOf(hash: string): string | undefined {
  if (!mapUrls.has(hash)) detach(listScripts);
  return mapUrls.get(hash);
}
