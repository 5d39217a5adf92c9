// Finds, on this machine, the files that a recording or a pasted report names.
import { readdirSync, statSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import type { SourceFile } from "../../core/model/run";

export interface LocalFolders {
  /** Where the user's own code is. */
  workspaceFolders: readonly string[];
  /** The local interpreter's standard library and site-packages folders. */
  libraryRoots: readonly string[];
}

const PACKAGES_FOLDER = /^(site|dist)-packages$/i;
const SKIPPED_FOLDER = /^(\.|node_modules$|__pycache__$|venv$|env$)/;
const MAX_SUBFOLDER_DEPTH = 3;
const MAX_SUBFOLDERS = 500;
const MAX_SOURCE_BYTES = 64 * 1024 * 1024;

/**
 * Maps a POSIX, Windows, relative or shortened (`.../torch/serialization.py`) path to a local file.
 * A path that exists here, or that matches nothing, comes back unchanged.
 */
export function createPathMapper(folders: LocalFolders): (recorded: string) => string {
  const known = new Map<string, string>();
  const workspace = new WorkspaceMatcher(folders.workspaceFolders);

  function find(recorded: string): string | undefined {
    if (recorded.startsWith("<")) return undefined;
    // Merely asking about \\server\share would connect to a server that a stranger's file names.
    if (isAbsolute(recorded) && !/^[\\/]{2}/.test(recorded) && isFile(recorded)) return undefined;
    const parts = splitPath(recorded);
    const inLibrary = libraryTail(parts);
    if (inLibrary) return firstFile(folders.libraryRoots, inLibrary);
    const isWhole = /^([\\/]|[a-z]:)/i.test(recorded) && !recorded.includes("...");
    if (isWhole) return workspace.find(parts);
    return (
      firstFile(folders.workspaceFolders, parts) ??
      firstFile(folders.libraryRoots, parts) ??
      // A bare `__init__.py` or `utils.py` is too common to stand for a library's file.
      longestTail(folders.libraryRoots, parts, 2)?.file ??
      workspace.find(parts)
    );
  }

  return (recorded) => {
    const local = known.get(recorded) ?? find(recorded) ?? recorded;
    known.set(recorded, local);
    return local;
  };
}

/** The paths whose file now differs from the one recorded. A file that is not here is not among them. */
export async function changedFiles(userFiles: readonly SourceFile[]): Promise<string[]> {
  const changed: string[] = [];
  for (const { path, checksum } of userFiles) {
    if (checksum === null || /^[\\/]{2}/.test(path)) continue;
    const bytes = await readSource(path);
    if (bytes && checksumOf(bytes) !== checksum) changed.push(path);
  }
  return changed;
}

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

/** As `SourceFile.checksum`. By hand, because `zlib.crc32` is missing before Node 20.15. */
export function checksumOf(bytes: Uint8Array): number {
  let crc = 0xffffffff;
  for (const byte of bytes) {
    if (byte !== 0x0d) crc = (CRC_TABLE[(crc ^ byte) & 0xff] as number) ^ (crc >>> 8);
  }
  return ~crc >>> 0;
}

/** Matches by the longest tail, and remembers which recorded folder each match implies. */
class WorkspaceMatcher {
  private readonly roots: { recorded: string[]; local: string }[] = [];
  private subfolders: string[] | undefined;

  constructor(private readonly folders: readonly string[]) {}

  find(parts: string[]): string | undefined {
    const enclosing = this.roots.filter((root) => root.recorded.every((part, at) => part === parts[at]));
    for (const root of enclosing) {
      const file = firstFile([root.local], parts.slice(root.recorded.length));
      if (file) return file;
    }
    // In a project already placed, a missing `jobs/main.py` must not fall back on the top `main.py`.
    const shortest = Math.max(1, ...enclosing.map((root) => parts.length - root.recorded.length));
    const match = longestTail(this.folders, parts, shortest) ?? this.findBelow(parts, shortest);
    if (match && match.length < parts.length) {
      this.roots.push({ recorded: parts.slice(0, -match.length), local: match.folder });
    }
    return match?.file;
  }

  /** For a container's /app that is one folder of a larger workspace. Two equal matches are no match. */
  private findBelow(parts: string[], shortest: number): Match | undefined {
    this.subfolders ??= listSubfolders(this.folders);
    for (let length = Math.min(parts.length, MAX_SUBFOLDER_DEPTH + shortest); length >= shortest; length--) {
      const matches = this.subfolders.flatMap((folder) => longestTail([folder], parts.slice(-length), length) ?? []);
      if (matches.length > 0) return matches.length === 1 ? matches[0] : undefined;
    }
    return undefined;
  }
}

interface Match {
  folder: string;
  file: string;
  length: number;
}

function longestTail(folders: readonly string[], parts: string[], shortest: number): Match | undefined {
  for (let length = parts.length; length >= shortest; length--) {
    for (const folder of folders) {
      const file = firstFile([folder], parts.slice(-length));
      if (file) return { folder, file, length };
    }
  }
  return undefined;
}

function firstFile(folders: readonly string[], parts: string[]): string | undefined {
  return folders.map((folder) => join(folder, parts.join("/"))).find(isFile);
}

/** With no `..` left in them, so that no match lies outside the folders given. */
function splitPath(recorded: string): string[] {
  let parts: string[] = [];
  for (const part of recorded.split(/[\\/]/).slice(-256)) {
    if (part === "..") parts.pop();
    else if (/^(\.{3,}|…)$/.test(part)) parts = [];
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts;
}

/** What follows site-packages or the standard library's folder, as in `lib/python3.12` and `Python312\Lib`. */
function libraryTail(parts: string[]): string[] | undefined {
  for (let at = parts.length - 2; at >= 0; at--) {
    const part = parts[at] as string;
    const onWindows = part === "Lib" && /^[a-z]:$/i.test(parts[0] as string);
    if (PACKAGES_FOLDER.test(part) || /^python3\.\d+t?$/.test(part) || onWindows) return parts.slice(at + 1);
  }
  return undefined;
}

function listSubfolders(roots: readonly string[]): string[] {
  const found: string[] = [];
  let level = roots;
  for (let depth = 0; depth < MAX_SUBFOLDER_DEPTH; depth++) {
    level = level.flatMap(childFolders).slice(0, MAX_SUBFOLDERS - found.length);
    found.push(...level);
  }
  return found;
}

function childFolders(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !SKIPPED_FOLDER.test(entry.name))
      .map((entry) => join(folder, entry.name));
  } catch {
    return [];
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** A run file may name anything, such as a pipe or /dev/zero, so only plain files of a sane size are read. */
async function readSource(path: string): Promise<Uint8Array | null> {
  try {
    const facts = await stat(path);
    return facts.isFile() && facts.size <= MAX_SOURCE_BYTES ? await readFile(path) : null;
  } catch {
    return null;
  }
}
