import fs from "node:fs/promises";
import type * as vscode from "vscode";
import type { WorkerClient } from "../lint/worker-client.js";
import { workspaceFiles } from "./files.js";

const NAME_OPTION = /\bname["']?\s*:\s*(["'`])(.{1,200}?)\1/g;

/** Finds the files that give a call a certain `name`. Each is read on first use, and again only after a change. */
export class NameSearch {
  #files: Promise<vscode.Uri[]> | undefined;
  readonly #namesIn = new Map<string, string[]>();

  constructor(readonly worker: WorkerClient) {}

  forget(changed: vscode.Uri[]): void {
    this.#files = undefined;
    for (const { fsPath } of changed) this.#namesIn.delete(fsPath);
  }

  async filesWith(name: string): Promise<string[]> {
    const found: string[] = [];
    for (const { fsPath } of await (this.#files ??= workspaceFiles(this.worker))) {
      const given = this.#namesIn.get(fsPath) ?? (await this.#read(fsPath));
      if (given.includes(name)) found.push(fsPath);
    }
    return found;
  }

  async #read(file: string): Promise<string[]> {
    const text = await fs.readFile(file, "utf8").catch(() => "");
    const names = [...text.matchAll(NAME_OPTION)].map(([, , name]) => name!);
    this.#namesIn.set(file, names);
    return names;
  }
}
