// Starts a real VS Code on a folder: code-server in Chromium, or the desktop application.
import { resolveCliArgsFromVSCodeExecutablePath } from "@vscode/test-electron";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { _electron } from "playwright-core";
import { openBrowser } from "../support/browser.js";
import { scratch } from "../support/files.js";

/** With every built-in extension, tsserver among them, the editor is several times slower to answer. */
const BUILT_IN = ["javascript", "typescript-basics", "json", "theme-defaults", "theme-seti"];

const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "json.schemaDownload.enable": false,
};

/** A folder for each set of extensions, which the editors of this process share, so that it is installed once. */
const extensionFolders = new Map();

function makeProfile(settings, extensions) {
  const key = extensions.join();
  const toInstall = extensionFolders.has(key) ? [] : extensions;
  if (!extensionFolders.has(key)) extensionFolders.set(key, scratch());
  const folder = scratch({
    "user/User/settings.json": { ...QUIET_SETTINGS, ...settings },
    "config.yaml": "auth: none\n",
  });
  return {
    folder,
    toInstall,
    flags: ["--user-data-dir", path.join(folder, "user"), "--extensions-dir", extensionFolders.get(key)],
  };
}

export async function startCodeServer({
  folder,
  extensions = [],
  settings = {},
  builtIn = [],
  isTrusted = true,
  payload = () => [],
  prepare = async () => {},
}) {
  const prefix = process.env.CODE_SERVER_PREFIX;
  const home = path.join(prefix, "share", "code-server");
  const profile = makeProfile(settings, extensions);
  for (const name of [...BUILT_IN, ...builtIn]) {
    fs.cpSync(path.join(home, "lib/vscode/extensions", name), path.join(profile.folder, "built-in", name), {
      recursive: true,
    });
  }
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: path.join(profile.folder, "data") };
  for (const name of ["VSCODE_IPC_HOOK_CLI", "PORT", "NODE_OPTIONS"]) delete env[name];
  // Not bin/code-server, which takes whichever Node is on PATH.
  const node = path.join(prefix, "bin", "node");
  const base = [
    path.join(home, "out/node/entry.js"),
    ...[
      "--config",
      path.join(profile.folder, "config.yaml"),
      "--builtin-extensions-dir",
      path.join(profile.folder, "built-in"),
    ],
    ...[...profile.flags, "--disable-telemetry", "--disable-update-check"],
  ];
  for (const vsix of profile.toInstall) execFileSync(node, [...base, "--install-extension", vsix], { env });

  const flags = [
    "--bind-addr",
    "127.0.0.1:0",
    "--disable-proxy",
    ...(isTrusted ? ["--disable-workspace-trust"] : []),
  ];
  const server = spawn(node, [...base, ...flags], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const stop = () =>
    server.exitCode === null && !server.killed && process.kill(-server.pid, "SIGKILL") && server.kill();
  process.prependListener("exit", stop);
  const address = await new Promise((resolve, reject) => {
    server.on("exit", (code) => reject(new Error(`code-server ended with ${code}`)));
    server.stdout.on("data", (data) =>
      /listening on http:..(127\.0\.0\.1:\d+)/.exec(data)?.slice(1).forEach(resolve),
    );
  });

  const { browser, page } = await openBrowser();
  // Or the server would compress the whole editor anew for each window.
  await page.setExtraHTTPHeaders({ "accept-encoding": "identity" });
  await prepare(page);
  const query = {
    [folder.endsWith(".code-workspace") ? "workspace" : "folder"]: folder,
    payload: JSON.stringify([["skipWelcome", "true"], ...payload(address)]),
  };
  await page.goto(`http://${address}/?${new URLSearchParams(query)}`);
  return { page, close: () => browser.close().finally(stop) };
}

async function startDesktop({ folder, extensions = [], settings = {}, isTrusted = true }) {
  const executablePath = process.env.VSCODE_EXECUTABLE;
  const { flags, toInstall } = makeProfile(settings, extensions);
  const [cli] = resolveCliArgsFromVSCodeExecutablePath(executablePath, { reuseMachineInstall: true });
  for (const vsix of toInstall)
    execFileSync(cli, [...flags, "--install-extension", vsix], { shell: process.platform === "win32" });
  const args = [
    folder,
    ...flags,
    "--skip-welcome",
    "--skip-release-notes",
    "--disable-updates",
    ...(isTrusted ? ["--disable-workspace-trust"] : []),
  ];
  const app = await _electron.launch({ executablePath, args });
  return { page: await app.firstWindow(), close: () => app.close() };
}

export const startEditor = process.env.VSCODE_EXECUTABLE ? startDesktop : startCodeServer;
