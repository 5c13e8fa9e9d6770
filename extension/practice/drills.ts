import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { failsDrill, type Judgement, Session } from "../../drill/index.js";
import { plural } from "../../report/index.js";
import { Verdicts } from "../calls/verdicts.js";
import type { Calls } from "../editor/calls.js";
import type { VerdictLens } from "../editor/verdict-lens.js";
import { isLintable } from "../lint/requests.js";
import { logFolderOf } from "../log/capture.js";
import { warn } from "../panel/warn.js";
import { workspaceRoots } from "../workspace/files.js";
import { DrillSources } from "./drill-sources.js";
import { chooseFault } from "./faults.js";
import { isTrustedTo } from "./trust.js";

const POLL_MS = 250;
const POLLS_PER_JUDGEMENT = 4;
const MAX_NAMED = 5;
const AGAIN = "Drill Again";

function reportDrill(fault: string, { calls, miss, notices }: Judgement): void {
  const failed = calls
    .filter(({ verdict }) => failsDrill(verdict))
    .map(({ file, line, name }) => (file ? `${vscode.workspace.asRelativePath(file)}:${line}` : name));
  const named = failed.slice(0, MAX_NAMED).join(", ") + (failed.length > MAX_NAMED ? " and more" : "");
  if (miss) warn(miss, ...notices);
  else if (failed.length)
    warn(`The drill ${fault} failed at ${plural(failed.length, "call")}: ${named}.`, ...notices);
  else void vscode.window.showInformationMessage([`The drill ${fault} passed.`, ...notices].join(" "));
}

/** Their calls get a verdict even if they have not run. */
function openFiles(): string[] {
  return (
    vscode.workspace.textDocuments
      .filter((document) => !document.isUntitled && isLintable(document))
      // Node names a file by its real path.
      .flatMap(({ fileName }) => (fs.existsSync(fileName) ? fs.realpathSync(fileName) : []))
  );
}

/** The terminals in which an app is drilled or watched. Each has a session, which ends when it closes. */
export class Drills implements vscode.Disposable {
  readonly #sessions = new Set<Session>();
  readonly #commands: vscode.Disposable;

  constructor(
    readonly context: vscode.ExtensionContext,
    readonly calls: Calls,
    readonly lens: VerdictLens,
  ) {
    const { registerCommand } = vscode.commands;
    const showError = ({ message }: Error): void => void vscode.window.showErrorMessage(message);
    this.#commands = vscode.Disposable.from(
      registerCommand("llmRecourse.simulateFailures", async () => {
        const fault = isTrustedTo("start a terminal") && (await chooseFault());
        if (fault) this.#drill(fault).catch(showError);
      }),
      registerCommand("llmRecourse.watchApp", () => {
        if (isTrustedTo("start a terminal")) this.#watch().catch(showError);
      }),
    );
  }

  /** An app may outlive the window, and would go on failing with nobody to see why. */
  async endAll(): Promise<void> {
    await Promise.allSettled([...this.#sessions].map((session) => session.end()));
  }

  dispose(): void {
    this.#commands.dispose();
  }

  #open(name: string, message: string, fault?: string): { session: Session; terminal: vscode.Terminal } {
    const preload = this.context.asAbsolutePath("dist/drill/preload.cjs");
    const session = new Session({ preload, fault, logFolder: logFolderOf(this.context) });
    this.#sessions.add(session);
    // Sample runs or a file would hide this terminal's runs.
    this.calls.store.closeFile();
    const env = session.environment(process.env);
    const iconPath = new vscode.ThemeIcon(fault ? "beaker" : "eye");
    // Transient, so that a restored window does not bring back a terminal whose session has ended.
    const terminal = vscode.window.createTerminal({ name, message, env, iconPath, isTransient: true });
    terminal.show();
    return { session, terminal };
  }

  /** Reads the session until its terminal closes, and then ends it. */
  async #follow(
    session: Session,
    terminal: vscode.Terminal,
    onPoll?: (hasNews: boolean, count: number) => Promise<void>,
  ): Promise<void> {
    try {
      for (let count = 0; !terminal.exitStatus; count++) {
        const hasNews = await session.poll();
        await onPoll?.(hasNews, count).catch((error: Error) => this.calls.output.error(error));
        await sleep(POLL_MS);
      }
    } finally {
      await session.end();
      this.#sessions.delete(session);
    }
  }

  async #watch(): Promise<void> {
    const { session, terminal } = this.#open(
      "Watch",
      "Run your app here. Its LLM calls appear in the LLM Attempts panel, protected or not.",
    );
    await this.#follow(session, terminal);
    warn(...session.notices);
  }

  async #drill(fault: string): Promise<void> {
    const message = `LLM requests from this terminal fail on purpose (${fault}). Run your app here, and each call gets a verdict on its line.`;
    const { session, terminal } = this.#open(`Drill: ${fault}`, message, fault);
    const sources = new DrillSources(this.calls.worker);
    const verdicts = new Verdicts(this.calls.index.sources, workspaceRoots());
    this.lens.show(verdicts);
    /** When the app started. Its lines are those of the files as they were then. */
    let loadedAt = Infinity;
    let [shown, isOutdated, isReplaced] = ["", false, false];

    const judge = async (): Promise<Judgement> => {
      const judgement = await session.judge(sources, session.requests ? openFiles() : []);
      const state = JSON.stringify(judgement.calls);
      if (state !== shown) await verdicts.take(judgement.calls, loadedAt).then(() => this.lens.show());
      shown = state;
      return judgement;
    };
    const offerAgain = async (): Promise<void> => {
      const text = "The code has changed under this drill, whose verdicts are on the code as it was.";
      if (!(await vscode.window.showInformationMessage(text, AGAIN))) return;
      isReplaced = true;
      terminal.dispose();
      await this.#drill(fault);
    };

    await this.#follow(session, terminal, async (hasNews, count) => {
      // Before the first request, the only news is that a process has started.
      if (hasNews && (!session.requests || loadedAt === Infinity)) loadedAt = Date.now();
      // The editor drops a pending refresh of its lenses when the terminal takes the focus.
      if (count === POLLS_PER_JUDGEMENT) this.lens.show();
      if (!session.requests || count % POLLS_PER_JUDGEMENT) return;
      await judge();
      if (!isOutdated && (isOutdated = sources.hasChangedSince(loadedAt))) void offerAgain();
    });
    if (!isReplaced) reportDrill(fault, await judge());
  }
}
