import * as vscode from "vscode";
import type { AdviceEdits } from "../../eslint-plugin/standalone/index.js";
import type { EditsIn } from "../calls/advised.js";
import { requestFor, unsavedTexts } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";

/** Advice comes again with each new run, but its edits change only with the code. */
export class AdviceEditsCache {
  readonly #known = new Map<string, { text: string; edits: Promise<AdviceEdits | void> }>();

  constructor(
    readonly worker: WorkerClient,
    readonly output: vscode.LogOutputChannel,
  ) {}

  readonly editsIn: EditsIn = async ({ file, text }, advice) => {
    const key = JSON.stringify([file, advice]);
    if (this.#known.get(key)?.text !== text) {
      const edits = this.worker.ask("adviceEdits", () => ({
        ...requestFor(vscode.Uri.file(file), text),
        advice,
        unsaved: unsavedTexts(),
      }));
      this.#known.set(key, { text, edits: edits.catch((error: Error) => this.output.error(error)) });
    }
    return (await this.#known.get(key)!.edits) ?? undefined;
  };

  clear(): void {
    this.#known.clear();
  }
}
