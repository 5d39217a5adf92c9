// Recognises a cell in another run, or after an edit, though its number and its text may have changed.
import type { CellSummary } from "../model/notebook";
import type { Report } from "../model/report";
import { cellName, placeOfSource, withSources } from "../model/source";
import { baseName } from "../wording/units";

type Clue = (cell: CellSummary) => unknown;
/** The surest first. */
const CLUES: Clue[] = [({ id }) => id, ({ version }) => version, ({ file }) => placeOfSource(file).cell ?? null];

/** For each cell's text in `before`, the name of what that cell last ran as in `after`. They may be one report. */
export function counterpartsOf(before: Report, after: Report): Map<string, string> {
  const current = ({ notebook }: Report) => {
    const cells = notebook?.cells.filter(({ isReplaced }) => !isReplaced) ?? [];
    return [...new Map(cells.map((cell) => [cell.key, cell])).values()];
  };
  const unpaired = new Set(current(after));
  const byKey = new Map<string, string>();
  const notebookOf = ({ file }: CellSummary) => baseName(placeOfSource(file).file);
  for (const clue of CLUES) {
    for (const cell of current(before).filter((each) => !byKey.has(each.key) && clue(each) !== null)) {
      const other = [...unpaired].find((each) => clue(each) === clue(cell) && notebookOf(each) === notebookOf(cell));
      if (other && unpaired.delete(other)) byKey.set(cell.key, other.file);
    }
  }
  const pairs = before.notebook?.cells.filter(({ key }) => byKey.has(key)) ?? [];
  return new Map(pairs.map(({ file, key }) => [file, byKey.get(key) as string]));
}

/** `before` with its cells named as in `after`, and the way back for those that have a finding or are current. */
export function alignCells(before: Report, after: Report): { aligned: Report; original(file: string): string } {
  if (!before.notebook) return { aligned: before, original: (file) => file };
  const counterparts = counterpartsOf(before, after);
  const rename = (name: string) => {
    const { file, cell = 0 } = placeOfSource(name);
    return counterparts.get(name) ?? cellName(file, cell, "gone");
  };
  const aligned = withSources(before, (name, field) => ({ [field]: rename(name) }));
  const current = before.notebook.cells.filter(({ isReplaced }) => !isReplaced).map(({ file }) => file);
  const marked = before.findings.flatMap(({ userSite }) => userSite?.file ?? []).reverse();
  const originals = new Map([...current, ...marked].map((name) => [counterparts.get(name), name]));
  // A checksum says that no line has moved, which holds only for the text that it was taken of.
  const userFiles = aligned.run.userFiles.filter(({ path }, at) => {
    const name = before.run.userFiles[at]?.path;
    return (originals.get(path) ?? name) === name;
  });
  return {
    aligned: { ...aligned, run: { ...aligned.run, userFiles } },
    original: (file) => originals.get(file) ?? file,
  };
}
