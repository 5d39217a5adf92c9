// Remembers what a probe said until one of the files that its answer rests on changes.

import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../store/make-folder";
import { cacheFolder } from "./environment";
import type { ProbeTarget } from "./probe";

/** The variables that change what an interpreter loads, or how it allocates. */
const RELEVANT_VARIABLE =
  /^(PYTHON(PATH|HOME|USERBASE|NOUSERSITE|MALLOC|DEVMODE|TRACEMALLOC|_GIL|_JIT)|LD_|DYLD_|HOME$)/;

interface Entry {
  key: string;
  /** By path. */
  stamps: Record<string, string>;
  answer: unknown;
}

export class ProbeCache {
  private readonly key: string;
  private readonly folder = join(cacheFolder(), "probes");
  private readonly file: string;

  /** `question` is whatever else tells this probe from others of the same interpreter. */
  constructor(target: ProbeTarget, question: string[]) {
    const variables = Object.entries(target.env).filter(([name]) => RELEVANT_VARIABLE.test(name));
    // PYTHONPATH may name folders relative to the working one.
    const cwd = target.env.PYTHONPATH ? target.cwd : null;
    this.key = JSON.stringify([target.python, target.distFolder, question, variables.sort(), cwd]);
    this.file = join(this.folder, `${shortHash(this.key)}.json`);
  }

  /** Undefined when nothing is known, or what was known is stale. */
  read(): unknown {
    try {
      const entry: Entry = JSON.parse(readFileSync(this.file, "utf8"));
      const fresh = Object.entries(entry.stamps).every(([path, stamp]) => stampOf(path) === stamp);
      return entry.key === this.key && fresh ? entry.answer : undefined;
    } catch {
      return undefined;
    }
  }

  write(answer: unknown, restsOn: string[]): void {
    const stamps = Object.fromEntries(restsOn.map((path) => [path, stampOf(path)]));
    const draft = `${this.file}.${process.pid}`;
    try {
      makeFolder(this.folder, 0o700);
      writeFileSync(draft, JSON.stringify({ key: this.key, stamps, answer } satisfies Entry), { mode: 0o600 });
      renameSync(draft, this.file);
    } catch {
      // With a read-only or full home folder, each run probes again.
    }
  }
}

/** Follows links. A folder's stamp changes when a package is installed into it or removed. */
function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : "missing";
  } catch {
    return "unreadable";
  }
}

/** FNV-1a. Loading node:crypto would slow every start, and an entry holds its whole key anyway. */
function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16);
}
