// The text of a file as it was when a run was recorded. Run files hold only its checksum.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isNotebook, placeOfSource } from "../../core/model/source";
import { baseName } from "../../core/wording/units";
import { checksumOf } from "../../runner/store/path-mapping";
import { decodeText } from "../../runner/store/text";
import { isLocalPath } from "../source/file-identity";
import { splitLines } from "../source/line-map";
import { cellsOnDisk, type PresentSources } from "../source/open-sources";

const MAX_SOURCE_BYTES = 4 * 1024 * 1024;
const MAX_COPIES = 200;

export class RecordedSources {
  /** Without a folder, a source is known only while the editor or the disk still has it as recorded. */
  constructor(
    private readonly folder: string | undefined,
    private readonly present: PresentSources,
  ) {}

  /** Null when that text is lost. With no checksum, as for a library's file, the disk is believed. */
  linesOf(name: string, checksum: number | null): string[] | null {
    const { file } = placeOfSource(name);
    if (checksum === null) return linesOnDisk(file);
    const copy = this.folder && join(this.folder, `${checksum}-${baseName(file).replace(/[^\w.-]/g, "_")}.txt`);
    for (const bytes of this.textsOf(file)) {
      if (!bytes || checksumOf(bytes) !== checksum) continue;
      if (copy) this.keep(copy, bytes);
      return decode(bytes);
    }
    const kept = copy ? readSource(copy) : null;
    return kept && decode(kept);
  }

  /** Cells are run as the editor has them, saved or not. */
  private *textsOf(file: string): Generator<Buffer | null> {
    if (isNotebook(file)) {
      yield* this.present.cellsOf(file).map(({ text }) => Buffer.from(text));
      yield* cellsOnDisk(file).map(({ text }) => Buffer.from(text));
    } else {
      yield readSource(file);
      yield Buffer.from(this.present.documentAt(file)?.getText() ?? "");
    }
  }

  private keep(copy: string, bytes: Buffer): void {
    const folder = this.folder as string;
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(copy, bytes);
      const copies = readdirSync(folder).map((name) => join(folder, name));
      if (copies.length <= MAX_COPIES) return;
      const byAge = copies.map((path) => ({ path, time: statSync(path).mtimeMs })).sort((a, b) => b.time - a.time);
      for (const { path } of byAge.slice(MAX_COPIES)) rmSync(path);
    } catch {
      // On a full disk, marks are merely flagged as stale where they could have moved.
    }
  }
}

export function linesOnDisk(path: string): string[] | null {
  const bytes = readSource(path);
  return bytes && decode(bytes);
}

/** A run file may name anything, such as a pipe or /dev/zero. */
function readSource(path: string): Buffer | null {
  try {
    const facts = isLocalPath(path) ? statSync(path) : null;
    return facts?.isFile() && facts.size <= MAX_SOURCE_BYTES ? readFileSync(path) : null;
  } catch {
    return null;
  }
}

/** Only the lines matter here, so bytes that are not UTF-8 may be lost. */
function decode(bytes: Buffer): string[] {
  return splitLines(decodeText(bytes));
}
