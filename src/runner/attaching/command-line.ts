// What a running Python's arguments say about its program.
import { baseName } from "../../core/wording/units";

export interface NamedProgram {
  script: string | null;
  module: string | null;
  args: string[];
}

/** Letters that take no value, then one that does, and perhaps its value. */
const OPTION_WITH_VALUE = /^-[^-cmWX]*([cmWX])(.*)$/s;

/** `words` begin with the interpreter. Null for `-c`, the interactive prompt, and a title that the program has set. */
export function programIn(words: string[]): NamedProgram | null {
  if (!/^python/i.test(baseName(words[0] ?? ""))) return null;
  const rest = words.slice(1);
  for (let word = rest.shift(); word !== undefined && word !== "-"; word = rest.shift()) {
    const [, letter, joined] = OPTION_WITH_VALUE.exec(word) ?? [];
    const value = letter || word === "--" || word === "--check-hash-based-pycs" ? joined || rest.shift() : undefined;
    if (letter === "c") return null;
    if (letter === "m") return value ? { script: null, module: value, args: rest } : null;
    const script = word === "--" ? value : word.startsWith("-") ? undefined : word;
    if (script) return { script, module: null, args: rest };
  }
  return null;
}

/** Such as `server.py`, `uvicorn` or `python3`. */
export function nameIn(words: string[]): string {
  const program = programIn(words);
  return (
    program?.module ?? (/^\S+: /.test(words[0] ?? "") ? (words[0] ?? "") : baseName(program?.script ?? words[0] ?? ""))
  );
}
