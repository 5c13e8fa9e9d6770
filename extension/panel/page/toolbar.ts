import { kindInWords, OUTCOMES, partOf, plural } from "../../../report/index.js";
import type { Snapshot, View } from "../protocol.js";
import { byId, element, redraw } from "./dom.js";

function drawChoices(
  id: string,
  all: string,
  values: readonly string[],
  chosen = "",
  label = (value: string): string => value,
): void {
  const select = byId<HTMLSelectElement>(id);
  const choices = [...new Set(["", ...values, chosen])];
  redraw(select, choices, () =>
    choices.map((value) => element("option", { value }, value ? label(value) : all)),
  );
  select.value = chosen;
}

function drawChip(id: string, text: string | undefined, action: string): void {
  const chip = byId(id);
  chip.hidden = !text;
  chip.textContent = `${text} ✕`;
  chip.setAttribute("aria-label", `${text}: ${action}`);
}

export function drawToolbar(
  { total, matching, kinds, policies, fileName, notices, isCapturing, adviceCount }: Snapshot,
  { tab, filter, isPaused }: View,
): void {
  for (const button of byId("tabs").querySelectorAll("button")) {
    const isCalls = button.dataset.tab === "calls";
    button.setAttribute("aria-pressed", String(button.dataset.tab === tab));
    if (isCalls) button.textContent = adviceCount ? `By call (${adviceCount} to change)` : "By call";
  }
  drawChoices("outcome", "All outcomes", OUTCOMES, filter.outcome);
  drawChoices("kind", "All failures", kinds, filter.kind, kindInWords);
  drawChoices("policy", "All policies", policies, filter.policy);
  drawChip("call", filter.call?.label, "show all calls");
  drawChip("file", fileName, "back to the live log");
  byId("count").textContent = matching === total ? plural(total, "run") : partOf(matching, total, "run");
  byId("pause").textContent = isPaused ? "Resume" : "Pause";
  byId("pause").setAttribute("aria-pressed", String(isPaused));
  redraw(byId("notices"), notices, () => notices.map((notice) => element("div", {}, `⚠ ${notice}`)));
  byId("toolbar").hidden = !total && !fileName && !isPaused;
  // The words for a first run would be wrong under a file's name, and while new runs are held back.
  const whyEmpty = fileName
    ? `There are no runs to show in ${fileName}.`
    : isPaused && "Paused, with no runs to show.";
  byId("no-runs").textContent = whyEmpty || "";
  byId("no-runs").hidden = total > 0 || !whyEmpty;
  byId("empty").hidden = total > 0 || Boolean(whyEmpty);
  byId("main").hidden = !total || tab !== "runs";
  byId("calls").hidden = !total || tab !== "calls";
  byId("off").hidden = isCapturing;
}
