import { withoutControls } from "../../formats/plain-text";

const STYLES = { plain: "", bold: "1", dim: "2", red: "1;31", green: "1;32", yellow: "1;33" };
export type Style = keyof typeof STYLES;

export interface PageOptions {
  /** Null where lines are left whole, as in a log that will be searched. */
  width: number | null;
  colour: boolean;
}

/** Lines for a terminal. All text enters here, so none from the user's program can move the cursor. */
export class Page {
  private readonly lines: string[] = [];

  constructor(private readonly options: PageOptions) {}

  /** `lead` begins the first line, and the others hang under its end. */
  add(text: string, { lead = "", style = "plain" }: { lead?: string; style?: Style } = {}): void {
    const rows = wrap(
      withoutControls(text),
      Math.max(30, (this.options.width ?? Number.POSITIVE_INFINITY) - lead.length),
    );
    for (const [index, row] of rows.entries()) {
      this.lines.push((index === 0 ? this.paint(lead, "dim") : " ".repeat(lead.length)) + this.paint(row, style));
    }
  }

  heading(text: string): void {
    this.gap();
    this.add(text, { style: "bold" });
  }

  /** Aligned columns, never wrapped. `lead` begins the first row. */
  table(rows: string[][], lead = "  "): void {
    const cells = rows.map((row) => row.map(withoutControls));
    const widthOf = (column: number) => Math.max(...cells.map((row) => row[column]?.length ?? 0));
    for (const [index, row] of cells.entries()) {
      const text = row.map((cell, column) => cell.padEnd(widthOf(column))).join("  ");
      this.lines.push((index === 0 ? this.paint(lead, "dim") : " ".repeat(lead.length)) + text.trimEnd());
    }
  }

  gap(): void {
    this.lines.push("");
  }

  toString(): string {
    return `${this.lines.join("\n")}\n`;
  }

  private paint(text: string, style: Style): string {
    return this.options.colour && style !== "plain" && text.trim() ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
  }
}

/** A word that is too long, such as a path, stays whole so that the terminal can link it. */
function wrap(text: string, width: number): string[] {
  const rows: string[] = [];
  for (const word of text.split(" ")) {
    const last = rows.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) rows[rows.length - 1] = `${last} ${word}`;
    else rows.push(word);
  }
  return rows;
}
