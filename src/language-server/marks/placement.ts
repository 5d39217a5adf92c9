// Puts recorded lines where they are now, in the editor's text or else on disk.
import type { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import type { Site } from "../../core/model/stacks";
import { linesOnDisk } from "../runs/recorded-sources";
import type { MarkedRun } from "../runs/run-set";
import { fileKey } from "../source/file-identity";
import { type LineMap, mapLines, splitLines } from "../source/line-map";
import type { Mark } from "./marks";

export interface Place {
  uri: string;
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

/** It remembers what it has read, so it lasts for one request. */
export class Placement {
  private readonly documents = new Map<string, TextDocument>();
  private readonly texts = new Map<string, string[] | null>();
  private readonly maps = new Map<string, LineMap | null>();

  constructor(
    readonly runs: readonly MarkedRun[],
    documents: readonly TextDocument[],
  ) {
    for (const document of documents) this.documents.set(keyOfUri(document.uri), document);
  }

  /** Null for a file that is not on this machine. */
  locate(run: MarkedRun["run"], site: Site): Place | null {
    const key = fileKey(site.file);
    const document = this.documents.get(key);
    if (!this.texts.has(key)) this.texts.set(key, document ? splitLines(document.getText()) : linesOnDisk(site.file));
    const lines = this.texts.get(key);
    if (!lines) return null;

    const mapKey = `${run.runFile}\0${key}`;
    if (!this.maps.has(mapKey)) {
      const recorded = run.recordedLines(site.file);
      this.maps.set(mapKey, recorded && mapLines(recorded, lines));
    }
    const map = this.maps.get(mapKey);
    const found = map?.find(site.line) ?? { line: site.line, deleted: false };
    const line = Math.max(1, Math.min(found.line, lines.length)) - 1;
    const uri = document?.uri ?? URI.file(site.file).toString();
    const deleted = found.deleted || found.line > lines.length;
    return { uri, path: site.file, line, text: lines[line] ?? "", stale: map?.edited ?? true, deleted };
  }

  /** One mark a line: that of the latest run. */
  marksIn(key: string): PlacedMark[] {
    const lines = new Map<number, PlacedMark>();
    for (const owner of this.runs) {
      for (const mark of owner.marks.get(key) ?? []) {
        const place = this.locate(owner.run, mark);
        if (!place || (place.deleted && lines.has(place.line))) continue;
        lines.set(place.line, { ...place, mark, owner });
      }
    }
    return [...lines.values()].sort((a, b) => a.line - b.line);
  }
}

export function keyOfUri(uri: string): string {
  return fileKey(URI.parse(uri).fsPath);
}

/** The line without its indentation. */
export function rangeOf({ line, text }: Pick<Place, "line" | "text">) {
  const end = text.trimEnd().length;
  return {
    start: { line, character: Math.min(end, text.length - text.trimStart().length) },
    end: { line, character: end },
  };
}
