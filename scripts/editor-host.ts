import { downloadAndUnzipVSCode } from "@vscode/test-electron";
import path from "node:path";
import { fromCondaForge, fromPathOrDebian, ROOT } from "./tools.js";

const CODE_SERVER = "code-server=4.114.0";

export function findChromium(): string | undefined {
  return (
    process.env.CHROMIUM_PATH ?? fromPathOrDebian("chromium", "chromium", "chromium-browser", "google-chrome")
  );
}

export const findCodeServer = (): string | undefined => fromCondaForge(CODE_SERVER);

/** Gets an editor, and gives the environment variables that tell the editor suites where it is. */
export async function findEditor(): Promise<Record<string, string>> {
  if (process.env.VSCODE_EXECUTABLE) return {};
  const prefix = findCodeServer();
  if (!prefix) {
    console.log("There is no micromamba here, so @vscode/test-electron gets desktop VS Code.");
    return {
      VSCODE_EXECUTABLE: await downloadAndUnzipVSCode({ cachePath: path.join(ROOT, ".cache", "vscode") }),
    };
  }
  if (!findChromium()) throw new Error("code-server needs Chromium. Put it on PATH, or set CHROMIUM_PATH.");
  return { CODE_SERVER_PREFIX: prefix };
}
