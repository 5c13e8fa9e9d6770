import type { CallLabel } from "../protocol.js";
import { callInWords, lineInWords } from "../words.js";
import { element } from "./dom.js";

/** A call's name and source line, as a button that goes there. */
export function callLink(call: CallLabel, isTabStop: boolean): HTMLElement {
  const { id, name, path, isSure } = call;
  const part = (kind: string, text: string | undefined): HTMLElement | undefined =>
    text ? element("span", { class: kind }, text) : undefined;
  if (!path)
    return element(
      "span",
      { class: "call", title: "The log has no source line for it." },
      part("name", name),
    );
  const fileStart = path.lastIndexOf("/") + 1;
  const doubt = isSure
    ? ""
    : "\nThis is where the call was when it ran. It has not been found in today's code.";
  return element(
    "button",
    {
      class: "link call",
      "data-reveal": id,
      "aria-label": callInWords(call),
      title: callInWords(call) + doubt,
      tabindex: isTabStop ? "0" : "-1",
    },
    part("name", name),
    part("folder", path.slice(0, fileStart)),
    part("file", path.slice(fileStart)),
    part("line", lineInWords(call)),
  );
}
