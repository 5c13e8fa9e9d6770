import fs from "node:fs";
import * as vscode from "vscode";
import type { Sources } from "../../drill/index.js";
import {
  isSourceFile,
  type KnownCall,
  type LintRequest,
  type Sequel,
} from "../../eslint-plugin/standalone/index.js";
import { requestFor } from "../lint/requests.js";
import type { WorkerClient } from "../lint/worker-client.js";

/** As it is saved, since that is what the app runs. */
function savedRequestFor(file: string): LintRequest | undefined {
  return isSourceFile(file)
    ? requestFor(vscode.Uri.file(file), new TextDecoder().decode(fs.readFileSync(file)))
    : undefined;
}

/** A drill is judged every second, and asks the same each time. So the first answers are kept. */
export class DrillSources implements Sources {
  readonly #calls = new Map<string, KnownCall[] | undefined>();
  readonly #recoveries = new Map<string, boolean | undefined>();

  constructor(readonly worker: WorkerClient) {}

  async callsIn(file: string): Promise<KnownCall[]> {
    if (!this.#calls.has(file))
      this.#calls.set(
        file,
        await this.worker.ask("knownCalls", () => savedRequestFor(file)).catch(() => undefined),
      );
    return this.#calls.get(file) ?? [];
  }

  async recovers(file: string, sequel: Sequel): Promise<boolean> {
    const key = JSON.stringify([file, sequel]);
    const prepare = () => ({ ...savedRequestFor(file)!, ...sequel });
    if (!this.#recoveries.has(key))
      this.#recoveries.set(key, await this.worker.ask("recovers", prepare).catch(() => undefined));
    return this.#recoveries.get(key) ?? false;
  }

  /** Whether a file that it was asked about has been written to since then. */
  hasChangedSince(time: number): boolean {
    return [...this.#calls.keys()].some(
      (file) => (fs.statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0) > time,
    );
  }
}
