// The real package managers, from test/node_modules, cut off from the network and from this machine's settings.
import assert from "node:assert/strict";
import { exec } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { failure, startProvider } from "./fake-provider.js";
import { ROOT, scratch } from "./files.js";

const MODULES = path.join(ROOT, "test", "node_modules");

const onNode = (script) => `"${process.execPath}" "${path.join(MODULES, script)}"`;

/** Bun's own launcher is put in place by an install script, and test/ is installed without those. */
function bunBinary() {
  const [platform] = fs.readdirSync(path.join(MODULES, "@oven")).sort();
  return `"${path.join(MODULES, "@oven", platform, "bin", "bun")}"`;
}

/** `signs` tell a project's manager before it has a lock file, and `frozenInstall` never changes a lock file. */
export const MANAGERS = {
  npm: { programs: {}, signs: {}, addDev: "npm install --save-dev", frozenInstall: "npm ci --omit=dev" },
  pnpm: {
    programs: { pnpm: onNode("pnpm/bin/pnpm.cjs") },
    signs: { "pnpm-workspace.yaml": "packages:\n  - packages/*\n" },
    addDev: "pnpm add --save-dev --ignore-workspace-root-check",
    frozenInstall: "pnpm install --frozen-lockfile --prod",
  },
  "Yarn 1": {
    programs: { yarn: onNode("yarn/bin/yarn.js") },
    signs: { ".yarnrc": "" },
    addDev: "yarn add --dev",
    frozenInstall: "yarn install --frozen-lockfile --production",
  },
  "Yarn 4": {
    programs: { yarn: onNode("@yarnpkg/cli-dist/bin/yarn.js") },
    signs: { ".yarnrc.yml": "nodeLinker: pnp\npnpEnableEsmLoader: true\n" },
    addDev: "yarn add --dev",
    frozenInstall: "yarn install --immutable",
    // What `yarn node` adds, without the second that Yarn takes to start.
    nodeFlags: (root) =>
      `--require "${path.join(root, ".pnp.cjs")}" --loader "${pathToFileURL(path.join(root, ".pnp.loader.mjs"))}"`,
  },
  Bun: {
    programs: { bun: bunBinary() },
    signs: { "bunfig.toml": "" },
    addDev: "bun add --dev",
    frozenInstall: "bun install --frozen-lockfile --production",
  },
};

/** For a suite: a registry on loopback that has nothing. The suite fails if a manager asks it for anything. */
export function useEmptyRegistry() {
  const registry = {};
  before(async () => Object.assign(registry, await startProvider([failure(404)])));
  after(async () => {
    await registry.close();
    assert.deepEqual(
      registry.requests.map((request) => request.path),
      [],
    );
  });
  return registry;
}

/** The variables for a machine that has these programs and empty caches. They come before Corepack's on PATH. */
export function offlineEnvironment(programs, registry) {
  const home = scratch({
    ".yarnrc": `disable-self-update-check true\n--offline true\nregistry "${registry.url}"\n`,
  });
  const bin = path.join(home, "bin");
  fs.mkdirSync(bin);
  for (const [name, command] of Object.entries(programs)) {
    fs.writeFileSync(path.join(bin, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
    fs.writeFileSync(path.join(bin, `${name}.cmd`), `@${command} %*\r\n`);
  }
  return {
    PATH: [bin, process.env.PATH].join(path.delimiter),
    HOME: home,
    USERPROFILE: home,
    // Managers are stricter about lock files here, and never ask a question.
    CI: "true",
    npm_config_cache: path.join(home, "npm-cache"),
    npm_config_registry: registry.url,
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    npm_config_manage_package_manager_versions: "false",
    COREPACK_ENABLE_NETWORK: "0",
    YARN_CACHE_FOLDER: path.join(home, "yarn-cache"),
    YARN_ENABLE_NETWORK: "0",
    YARN_ENABLE_TELEMETRY: "0",
    BUN_CONFIG_REGISTRY: registry.url,
    DO_NOT_TRACK: "1",
  };
}

/** Gives a function that runs a command line on such a machine. */
export function offlineShell(programs, registry) {
  const { SystemRoot, ComSpec, PATHEXT } = process.env;
  const env = { SystemRoot, ComSpec, PATHEXT, ...offlineEnvironment(programs, registry) };
  return (line, cwd) =>
    new Promise((resolve) => {
      const child = exec(line, { cwd, env }, (_error, stdout, stderr) =>
        resolve({ exitCode: child.exitCode, output: stdout + stderr }),
      );
    });
}
