// Turns what other tools recorded into a run file. Formats are told by content, never by name.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { sep } from "node:path";
import { UserError } from "../../core/user-error";
import { baseName } from "../../core/wording/units";
import type { Evidence } from "../../formats/evidence/evidence";
import { evidenceRecords } from "../../formats/evidence/evidence-records";
import { MOST_DUMP_BYTES, MOST_TEXT_BYTES, tooLarge } from "../../formats/evidence/limits";
import { inOrderTaken } from "../../formats/evidence/order";
import { isMemrayCapture, memrayToEvidence } from "../../formats/memray";
import { readPrintedText } from "../../formats/printed/text";
import { type Dump, dumpsToEvidence, readDump } from "../../formats/tracemalloc/dump";
import { isPickle } from "../../formats/tracemalloc/pickle";
import { environmentWith } from "../python/environment";
import { describeInterpreter, findPython, locatePython } from "../python/interpreter";
import { readMemrayCapture } from "../python/memray-reader";
import type { ProbeTarget } from "../python/probe";
import { reasonFor } from "./file-errors";
import { createPathMapper, type LocalFolders } from "./path-mapping";
import { createRunFile, headerRecord } from "./run-file-writer";
import { decodeText } from "./text";

/** The path `-` is standard input. */
export type EvidenceInput = { path: string } | { name: string; text: string };

export interface ImportOptions {
  /** The run file to write. */
  out: string;
  distFolder: string;
  /** Where the user's own code is. */
  folders: string[];
  /** Whose libraries printed paths are looked for in. Left out, one is found; null starts no Python at all. */
  python?: string | null;
}

/** A file's content is read once, since it may be a pipe. memray reads a capture for itself. */
type Loaded =
  | { format: "text"; name: string; text: string }
  | { format: "dump"; dump: Dump; writtenAt?: number }
  | { format: "capture"; path: string };

const LIBRARY_PATH =
  /[\\/](?:(?:site|dist)-packages|python\d\.\d+t?|Lib)[\\/]|^(?:site|dist)-packages[\\/]|^python\d\.\d+t?[\\/]/;
const USER_CODE = /\.pyw?$|^<ipython-input/;
/** gzip, zip, xz, bzip2 and zstd. */
const ARCHIVE = /^(1f8b|504b0304|fd377a58|425a68|28b52ffd)/;
/** Each path costs several look-ups on the disk. */
const MOST_PATHS_LOOKED_FOR = 5000;

/** Throws UserError. */
export async function importEvidence(inputs: EvidenceInput[], options: ImportOptions): Promise<void> {
  const read: (Loaded & { path: string })[] = [];
  let textBytes = 0;
  for (const input of inputs) {
    const next = "path" in input ? await load(input.path) : { format: "text" as const, ...input };
    if (next.format === "text") textBytes += next.text.length;
    if (textBytes > MOST_TEXT_BYTES) throw tooLarge("The text", MOST_TEXT_BYTES);
    if (read.some(({ format }) => format !== next.format)) {
      throw new UserError(
        `${nameOf(input)} is in another format than the files before it. Import each format by itself.`,
      );
    }
    read.push({ ...next, path: "path" in input ? input.path : input.name });
  }
  const loaded = inOrderTaken(read);
  const target = await chooseInterpreter(options);
  const evidence = await toEvidence(loaded, target);
  // An interpreter that was merely found need not work: paths then stay as they were printed.
  const interpreter =
    target && (await describeInterpreter(target).catch((error) => (options.python ? Promise.reject(error) : null)));
  const names = loaded.map(nameOf);
  const label = names.length > 2 ? `${names[0]} and ${names.length - 1} more` : names.join(", ");
  writeEvidence(evidence, options.out, label, {
    workspaceFolders: options.folders,
    libraryRoots: interpreter?.libraryRoots ?? [],
  });
}

export function writeEvidence(evidence: Evidence, out: string, label: string, folders: LocalFolders): void {
  const mapPath = createPathMapper(folders);
  let lookedFor = 0;
  let movedLibrary = false;
  const locate = (printed: string) => {
    const path = lookedFor++ < MOST_PATHS_LOOKED_FOR ? mapPath(printed) : printed;
    const inLibrary = LIBRARY_PATH.test(path) || folders.libraryRoots.some((root) => path.startsWith(root + sep));
    movedLibrary ||= inLibrary && path !== printed;
    return { path, isUser: !inLibrary && USER_CODE.test(path) };
  };
  const records = evidenceRecords(evidence, headerRecord(null, label), locate);
  if (movedLibrary) {
    const text =
      "Library files were found in the selected interpreter. If it has other versions of them, their lines differ.";
    records.push({ type: "note", text });
  }
  createRunFile(out, records);
}

function nameOf(input: EvidenceInput): string {
  return "path" in input ? (input.path === "-" ? "standard input" : baseName(input.path)) : input.name;
}

async function load(path: string): Promise<Loaded> {
  const name = nameOf({ path });
  const pieces: Buffer[] = [];
  let size = 0;
  try {
    for await (const piece of path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 })) {
      const head = pieces[0] ?? piece;
      if (pieces.push(piece) === 1 && isMemrayCapture(head)) return { format: "capture", path };
      const limit = isPickle(head) ? MOST_DUMP_BYTES : MOST_TEXT_BYTES;
      size += piece.length;
      if (size > limit) throw tooLarge(name, limit);
    }
  } catch (error) {
    throw error instanceof UserError
      ? error
      : new UserError(`Cannot read ${path}: ${reasonFor(error)}; check the path.`);
  }
  const bytes = Buffer.concat(pieces.splice(0));
  if (isPickle(bytes)) {
    const writtenAt = path === "-" ? undefined : (await stat(path)).mtimeMs;
    return { format: "dump", dump: readDump(name, bytes), writtenAt };
  }
  if (ARCHIVE.test(bytes.toString("hex", 0, 4))) {
    throw new UserError(`${name} is compressed. Unpack it, and import what it holds.`);
  }
  const text = decodeText(bytes);
  if (text.startsWith('{"type":"header"')) throw new UserError(`${name} is a Leakline run already; open it as it is.`);
  return { format: "text", name, text };
}

async function chooseInterpreter({ python, folders, distFolder }: ImportOptions): Promise<ProbeTarget | null> {
  if (python === null) return null;
  const [cwd = process.cwd()] = folders;
  const env = environmentWith();
  const found = python ? locatePython(python, cwd, env) : await findPython(cwd, env).catch(() => null);
  return found === null ? null : { python: found, distFolder, cwd, env };
}

async function toEvidence(loaded: Loaded[], target: ProbeTarget | null): Promise<Evidence> {
  if (loaded[0]?.format === "dump")
    return dumpsToEvidence(loaded.flatMap((each) => (each.format === "dump" ? each.dump : [])));
  if (loaded[0]?.format !== "capture") return readPrintedText(loaded.filter((each) => each.format === "text"));
  if (!target) {
    throw new UserError(
      "A memray capture is read by memray itself; choose a Python that has it, in a trusted workspace.",
    );
  }
  const captures = [];
  for (const each of loaded) if (each.format === "capture") captures.push(await readMemrayCapture(each.path, target));
  return memrayToEvidence(captures);
}
