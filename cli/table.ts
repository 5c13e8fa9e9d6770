import stringWidth from "string-width";
import { printable } from "./terminal.js";

/** The first `leftAligned` columns are words, and the rest are figures. */
export function aligned(rows: string[][], leftAligned: number): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0]!.map((_, column) => Math.max(...cells.map((row) => stringWidth(row[column]!))));
  return cells.map((row) =>
    row
      .map((cell, column) => {
        const padding = " ".repeat(widths[column]! - stringWidth(cell));
        return column < leftAligned ? cell + padding : padding + cell;
      })
      .join("  ")
      .trimEnd(),
  );
}
