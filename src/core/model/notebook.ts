/** One text of one cell. */
export interface CellText {
  /** Its name as a source. */
  file: string;
  /** The same for all texts of one cell, in one run. */
  key: string;
  /** The notebook format's id for the cell, where it has one. */
  id: string | null;
  /** Of the text, as `SourceFile.checksum`. */
  version: number;
  /** From 1, except in a script. */
  firstLine: number;
  lastLine: number;
}

export interface CellRun {
  cell: CellText;
  /** Indices of the process's samples. With no end it still runs, or the kernel died in it. */
  start: number;
  end: number | null;
  /** The most that traced memory stood above its level at the start. Only the tracer knows. */
  highestRise: number | null;
  failed: boolean;
  /** The cell last ran with another text. */
  isEdited: boolean;
}

export interface RecordedNotebook {
  /** Of the kernel's process. */
  processKey: string;
  /** By their names as sources. Some never ran, or did so before the recording. */
  cells: Map<string, CellText>;
  runs: CellRun[];
}

/** What a cell's text did in its latest run. */
export interface CellSummary extends CellText {
  /** Those that ended during the recording. With none, the figures are zero. */
  runs: number;
  state: "ran" | "failed" | "running" | "not-run";
  /** The cell has run with another text since. */
  isReplaced: boolean;
  /** How much more was live after that run than before it, without IPython's own. Below zero where it freed memory. */
  keptBytes: number;
  /** The part of that on a device. */
  deviceBytes: number;
  /** What the libraries that it imported took. They reserve much that is never used, so no other figure has this. */
  importBytes: number;
  /** The most that memory stood above its level at the start of that run. */
  peakBytes: number;
}
