import * as vscode from "vscode";
import { failsDrill } from "../../drill/index.js";
import type { PlacedVerdict, Verdicts } from "../calls/verdicts.js";
import type { Diagnostics } from "../lint/diagnostics.js";
import { SELECTOR } from "../lint/requests.js";
import { VIEW_ID } from "../panel/attempts-view.js";
import { offerRemedy } from "./remedy.js";

const REMEDY = "llmRecourse.remedyVerdict";

function lensFor(file: string, { verdict: call, line, character, isOld }: PlacedVerdict): vscode.CodeLens {
  const { verdict, evidence, next, lineInDoubt } = call;
  const parts = [
    `Drill: ${verdict.replace("_", " ")}`,
    evidence.split(": ")[0],
    lineInDoubt && "the line is in doubt",
    isOld && "before the edit",
  ];
  return new vscode.CodeLens(new vscode.Range(line, character, line, character), {
    title: parts.filter(Boolean).join(" · "),
    tooltip: [evidence, next].filter(Boolean).join("\n"),
    ...(failsDrill(verdict)
      ? { command: REMEDY, arguments: [{ file, line, character }] }
      : { command: `${VIEW_ID}.focus` }),
  });
}

/** Puts the latest drill's verdict above each call. */
export class VerdictLens implements vscode.CodeLensProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses: vscode.Event<void> = this.#changed.event;
  readonly #subscriptions: vscode.Disposable;
  #verdicts: Verdicts | undefined;

  constructor(diagnostics: Diagnostics) {
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      vscode.languages.registerCodeLensProvider(SELECTOR, this),
      vscode.commands.registerCommand(REMEDY, (place) => offerRemedy(diagnostics, place)),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const { version, fileName } = document;
    const placed = (await this.#verdicts?.in(fileName)) ?? [];
    return document.version === version ? placed.map((verdict) => lensFor(fileName, verdict)) : [];
  }

  /** Without an argument, it shows what has changed in those that it has. */
  show(verdicts: Verdicts | undefined = this.#verdicts): void {
    this.#verdicts = verdicts;
    this.#changed.fire();
  }

  clear(): void {
    this.#verdicts?.clear();
    this.show();
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }
}
