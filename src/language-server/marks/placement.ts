// Puts recorded lines where they are now, in the editor's text or else on disk.
import { URI } from "vscode-uri";
import { cellName, isNotebook, placeOfSource } from "../../core/model/source";
import type { Site } from "../../core/model/stacks";
import { findPresentCells } from "../../core/notebook/present-cells";
import { checksumOf } from "../../runner/store/path-mapping";
import { linesOnDisk } from "../runs/recorded-sources";
import type { MarkedRun } from "../runs/run-set";
import { type LineMap, mapLines, splitLines } from "../source/line-map";
import { type CellNow, keyOfUri, type PresentSources } from "../source/open-sources";
import type { Mark } from "./marks";

export interface Place {
  /** For a cell of a notebook that is not open, the notebook's. */
  uri: string;
  /** For a cell, its name by the number that it has now. */
  path: string;
  /** From 0. */
  line: number;
  text: string;
  /** The file is not as it was recorded. */
  stale: boolean;
  /** The line is gone, and this is where it was. */
  deleted: boolean;
}

export interface PlacedMark extends Place {
  mark: Mark;
  owner: MarkedRun;
}

type Located = MarkedRun["run"];
type Source = Pick<Place, "uri" | "path"> & { lines: string[]; map: LineMap | null };

/** It remembers what it has read, so it lasts for one request. */
export class Placement {
  private readonly sources = new Map<string, Source | null>();
  private readonly notebooks = new Map<string, { cells: CellNow[]; indices: Map<string, number> }>();

  constructor(
    readonly runs: readonly MarkedRun[],
    private readonly present: PresentSources,
  ) {}

  /** Null for a file that is not on this machine, or a cell that has been deleted. */
  locate(run: Located, site: Site): Place | null {
    const key = `${run.runFile}\0${site.file}`;
    if (!this.sources.has(key)) this.sources.set(key, this.sourceOf(run, site.file));
    const source = this.sources.get(key);
    if (!source) return null;

    const { uri, path, lines, map } = source;
    const found = map?.find(site.line) ?? { line: site.line, deleted: false };
    const line = Math.max(1, Math.min(found.line, lines.length)) - 1;
    const deleted = found.deleted || found.line > lines.length;
    return { uri, path, line, text: lines[line] ?? "", stale: map?.edited ?? true, deleted };
  }

  /** Of a file or a whole notebook, by `fileKey`. One mark a line: that of the latest run, and of a cell's latest text. */
  marksIn(key: string): PlacedMark[] {
    const lines = new Map<string, PlacedMark>();
    for (const owner of this.runs) {
      for (const mark of owner.marks.get(key) ?? []) {
        const place = this.locate(owner.run, mark);
        const rival = place && lines.get(`${place.line} ${place.uri}`);
        const isOutdone = rival && (place.deleted || (rival.owner === owner && place.stale && !rival.stale));
        if (place && !isOutdone) lines.set(`${place.line} ${place.uri}`, { ...place, mark, owner });
      }
    }
    return [...lines.values()].sort((a, b) => a.line - b.line);
  }

  /** Of an open file or cell. */
  marksAt(uri: string): PlacedMark[] {
    return this.marksIn(keyOfUri(uri)).filter((placed) => placed.uri === uri);
  }

  private sourceOf(run: Located, name: string): Source | null {
    const { file } = placeOfSource(name);
    const now = isNotebook(file) ? this.cellOf(run, name, file) : this.fileAt(file);
    const recorded = now && run.recordedLines(name);
    return now && { ...now, map: recorded && mapLines(recorded, now.lines) };
  }

  private fileAt(path: string): Omit<Source, "map"> | null {
    const document = this.present.documentAt(path);
    const lines = document ? splitLines(document.getText()) : linesOnDisk(path);
    return lines && { uri: document?.uri ?? URI.file(path).toString(), path, lines };
  }

  private cellOf(run: Located, name: string, notebook: string): Omit<Source, "map"> | null {
    const key = `${run.runFile}\0${notebook}`;
    const { cells, indices } = this.notebooks.get(key) ?? this.findCells(run, notebook);
    this.notebooks.set(key, { cells, indices });
    const index = indices.get(name) ?? -1;
    const cell = cells[index];
    if (!cell) return null;
    const uri = cell.uri ?? URI.file(notebook).toString();
    return { uri, path: cellName(notebook, index + 1), lines: splitLines(cell.text) };
  }

  private findCells({ live, analysis }: Located, notebook: string) {
    const cells = this.present.cellsOf(notebook);
    const recorded = analysis?.report.notebook?.cells.filter(({ file }) => placeOfSource(file).file === notebook);
    const present = cells.map(({ uri, id, text }) => {
      return { id, handle: live ? uri : null, checksum: checksumOf(Buffer.from(text)) };
    });
    return { cells, indices: findPresentCells(recorded ?? [], present) };
  }
}

/** The line without its indentation. */
export function rangeOf({ line, text }: Pick<Place, "line" | "text">) {
  const end = text.trimEnd().length;
  return {
    start: { line, character: Math.min(end, text.length - text.trimStart().length) },
    end: { line, character: end },
  };
}
