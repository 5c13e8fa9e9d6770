import {
  type CallFigures,
  type Figures,
  kindsInWords,
  type Report,
  successRate,
} from "../../../report/index.js";
import { shortPath } from "../../paths.js";
import { type Column, columnsFor, labelOf } from "../cells.js";
import { type Markup, markup } from "./markup.js";

/** A call with no name has its source line as its label. */
function notesOn({ name, site, simulated, failures, flaws }: CallFigures): Markup[] {
  const kinds = Object.entries({ "Failed attempts": failures, "Flawed answers": flaws });
  return [
    name && site && `${shortPath(site.file)}:${site.line}`,
    ...kinds.map(([title, counts]) => kindsInWords(counts) && `${title}: ${kindsInWords(counts)}`),
    simulated > 0 && `Simulated runs: ${simulated.toLocaleString("en")}`,
  ].flatMap((note) => (note ? markup`<span class="note">${note}</span>` : []));
}

export function callTable(report: Report): Markup {
  const columns: Column[] = [{ title: "Success rate", cell: successRate }, ...columnsFor(report)];
  // A narrow screen has no room for a row, so there each figure stands under its own title.
  const row = (head: Markup, figures: Figures): Markup =>
    markup`<tr><th scope="row">${head}</th>${columns.map(({ title, cell }) => markup`<td data-title="${title}">${cell(figures)}</td>`)}</tr>`;
  return markup`<h2>Calls, worst first</h2><div class="scroll"><table>
<thead><tr><th>Call</th>${columns.map(({ title }) => markup`<th>${title}</th>`)}</tr></thead>
<tbody>${report.calls.map((call) => row(markup`${labelOf(call)}${notesOn(call)}`, call))}</tbody>
<tfoot>${row(markup`All calls`, report)}</tfoot>
</table></div>`;
}
