import assert from "node:assert/strict";
import * as vscode from "vscode";
import {
  actionsAt,
  apply,
  BARE_CALL,
  diagnosticsOf,
  firstActionAt,
  insert,
  open,
  untilFindings,
  untilWatching,
  withSetting,
  write,
} from "./workspace.js";

const SCRIPT = BARE_CALL.replace("export ", "");

describe("diagnostics and quick-fixes", () => {
  before(untilWatching);

  const EXTRA = {
    js: "",
    jsx: "export const view = <p />;\n",
    ts: "export type Id = string;\n",
    tsx: "export const view = <T,>(id: T) => <p>{id}</p>;\n",
  };

  for (const [extension, extra] of Object.entries(EXTRA)) {
    it(`flag and fix a bare call in .${extension}, in a folder with no ESLint`, async () => {
      const document = await open(`bare-${extension}.${extension}`, BARE_CALL + extra);
      const [finding] = await untilFindings(document, 1);
      assert.equal(finding.code.value, "no-unprotected-call");
      assert.equal(document.getText(finding.range), "openai.chat.completions.create");

      const action = await firstActionAt(document, finding.range);
      assert.equal(action.title, "Protect every call of this client with protectedFetch");
      await apply(action);
      assert.match(
        document.getText(),
        /import \{ policy, protectedFetch \} from "llm-recourse";[^]*fetch: protectedFetch\(llm/,
      );
      await untilFindings(document, 0);
    });
  }

  it("follow the settings in package.json as it changes, and the editor's own before those", async () => {
    const settings = (given) => write("own-settings/package.json", JSON.stringify({ "llm-recourse": given }));
    settings({ calls: ["askModel"], rules: { "no-unprotected-call": "warn" } });
    const document = await open("own-settings/ask.js", "export const ask = (text) => askModel(text);\n");
    const [finding] = await untilFindings(document, 1);
    assert.equal(finding.severity, vscode.DiagnosticSeverity.Warning);
    await withSetting("calls", [], () => untilFindings(document, 0));
    await untilFindings(document, 1);
    settings({});
    await untilFindings(document, 0);
  });

  it("put edits in the right place in a file with a BOM and CRLF", async () => {
    const clean = await open("clean.js", BARE_CALL);
    const windows = await open("windows.js", `\uFEFF${BARE_CALL.replaceAll("\n", "\r\n")}`);
    for (const document of [clean, windows])
      await apply(await firstActionAt(document, (await untilFindings(document, 1))[0].range));
    assert.equal(windows.getText(), clean.getText().replaceAll("\n", "\r\n"));
  });

  const COMPONENTS = {
    vue: `<template><p /></template>\n<script setup lang="ts">\n${SCRIPT}</script>\n`,
    svelte: `<p>Hello</p>\n<script>\n${SCRIPT}</script>\n`,
    astro: `---\n${SCRIPT}---\n<p>Hello</p>\n`,
  };
  for (const [kind, text] of Object.entries(COMPONENTS)) {
    it(`flag and fix a bare call in .${kind}, with a BOM, CRLF and no extension for the framework`, async () => {
      const document = await open(`component.${kind}`, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
      const [{ range }] = await untilFindings(document, 1);
      assert.equal(document.getText(range), "openai.chat.completions.create");
      await apply(await firstActionAt(document, range));
      assert.match(
        document.getText(),
        /"openai";\r\nimport \{ policy, protectedFetch \} from "llm-recourse";[^]*\r\n {2}fetch: protectedFetch\(llm/,
      );
      await untilFindings(document, 0);
    });
  }

  it("never apply an edit that was built for older text", async () => {
    const document = await open("stale.js", BARE_CALL);
    const action = await firstActionAt(document, (await untilFindings(document, 1))[0].range);
    await insert(document, 0, "// moved\n");
    assert.equal(await apply(action), false);
    assert.equal(document.getText(), `// moved\n${BARE_CALL}`);
  });

  it("honour eslint-disable comments, and say nothing of other plugins' rules", async () => {
    const document = await open("disabled.js", `/* eslint-disable other/rule */\n${BARE_CALL}`);
    await untilFindings(document, 1);
    await insert(document, 5, "// eslint-disable-next-line llm-recourse/no-unprotected-call\n");
    await untilFindings(document, 0);
  });

  it("give way to the ESLint extension where it reports the same thing, and return when it stops", async () => {
    const document = await open("both.js", BARE_CALL);
    const [{ range }] = await untilFindings(document, 1);
    const eslint = vscode.languages.createDiagnosticCollection("eslint");
    const code = { value: "llm-recourse/no-unprotected-call", target: document.uri };
    eslint.set(document.uri, [
      Object.assign(new vscode.Diagnostic(range, "The same."), { source: "eslint", code }),
    ]);
    await untilFindings(document, 0);
    assert.deepEqual(await actionsAt(document, range), []);
    eslint.dispose();
    await untilFindings(document, 1);
  });

  it("change nothing on save", async () => {
    const document = await open("saved.js", BARE_CALL);
    await insert(document, 0, "// edited\n");
    await untilFindings(document, 1);
    await document.save();
    assert.equal(document.getText(), `// edited\n${BARE_CALL}`);
  });

  it("follow each workspace folder's own severities", async () => {
    const [first] = await untilFindings(await open("severity.js", BARE_CALL, 0), 1);
    const [second] = await untilFindings(await open("severity.js", BARE_CALL, 1), 1);
    assert.deepEqual(
      [first.severity, second.severity],
      [vscode.DiagnosticSeverity.Error, vscode.DiagnosticSeverity.Warning],
    );
  });

  it("scan every workspace folder, each by its own settings", async () => {
    const uris = [0, 1].map((folder) => write("unopened.js", BARE_CALL, folder));
    await vscode.commands.executeCommand("llmRecourse.scanWorkspace");
    assert.deepEqual(
      uris.map((uri) => diagnosticsOf({ uri }).map(({ severity }) => severity)),
      [[vscode.DiagnosticSeverity.Error], [vscode.DiagnosticSeverity.Warning]],
    );
  });

  it("follow a change of settings", async () => {
    const document = await open(
      "wrapped.js",
      `${BARE_CALL.replace("=> openai", "=> guard(() => openai").replace("messages });", "messages }));")}`,
    );
    await untilFindings(document, 1);
    await withSetting("wrappers", ["guard"], () => untilFindings(document, 0));
  });

  it("notice when a saved file protects the client", async () => {
    const client = await open(
      "shared-client.js",
      'import OpenAI from "openai";\nexport const openai = new OpenAI({\n});\n',
    );
    const user = await open(
      "user.js",
      'import { openai } from "./shared-client.js";\nopenai.chat.completions.create({ model: "m" });\n',
    );
    await untilFindings(user, 1);
    await insert(client, 2, "  maxRetries: 4,\n");
    await client.save();
    await untilFindings(user, 0);
    assert.deepEqual(diagnosticsOf(client), []);
  });
});
