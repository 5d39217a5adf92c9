// Finds each recorded cell among those that a notebook has now, after edits, moves and deletions.
import { groupBy } from "../group-by";
import type { CellText } from "../model/notebook";
import { placeOfSource } from "../model/source";

export interface PresentCell {
  id: string | null;
  /** How the editor names it to a kernel that is being recorded. A reopened notebook hands these out anew. */
  handle: string | null;
  /** Of its text. */
  checksum: number;
}

type Clue = (texts: CellText[], cell: PresentCell, index: number) => boolean;
/** The surest first. */
const CLUES: Clue[] = [
  (texts, { id, handle }) => texts.some((text) => (id !== null && text.id === id) || text.key === handle),
  (texts, { checksum }) => texts.some(({ version }) => version === checksum),
  (texts, { id }, index) =>
    texts.some((text) => (id === null || text.id === null) && placeOfSource(text.file).cell === index + 1),
];

/** By the name of each recorded text of one notebook, the index of its cell. A cell that is gone has none. */
export function findPresentCells(recorded: readonly CellText[], present: readonly PresentCell[]): Map<string, number> {
  const indices = new Map<string, number>();
  const taken = new Set<number>();
  let unplaced = groupBy([...recorded], ({ key }) => key);
  for (const clue of CLUES) {
    unplaced = unplaced.filter((texts) => {
      const index = present.findIndex((cell, at) => !taken.has(at) && clue(texts, cell, at));
      if (index < 0) return true;
      taken.add(index);
      for (const { file } of texts) indices.set(file, index);
      return false;
    });
  }
  return indices;
}
