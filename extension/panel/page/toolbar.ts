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
  { total, matching, kinds, policies, fileName, notices, isCapturing }: Snapshot,
  { filter, isPaused }: View,
): void {
  drawChoices("outcome", "All outcomes", OUTCOMES, filter.outcome);
  drawChoices("kind", "All failures", kinds, filter.kind, kindInWords);
  drawChoices("policy", "All policies", policies, filter.policy);
  drawChip("site", filter.site?.label, "show all sites");
  drawChip("file", fileName, "back to the live log");
  byId("count").textContent = matching === total ? plural(total, "run") : partOf(matching, total, "run");
  byId("pause").textContent = isPaused ? "Resume" : "Pause";
  byId("pause").setAttribute("aria-pressed", String(isPaused));
  redraw(byId("notices"), notices, () => notices.map((notice) => element("div", {}, `⚠ ${notice}`)));
  byId("toolbar").hidden = !total && !fileName && !isPaused;
  byId("empty").hidden = total > 0;
  byId("main").hidden = !total;
  byId("off").hidden = isCapturing;
}
