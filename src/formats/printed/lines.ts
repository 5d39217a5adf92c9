// Undoes what terminals, shells, loggers and web pages do to printed text.

import { UserError } from "../../core/user-error";
import { formatCount } from "../../core/wording/units";
import { MOST_TEXT_LINES } from "../evidence/limits";

export interface PrintedText {
  name: string;
  text: string;
}

export interface PrintedLine {
  text: string;
  /** The input's name, and the line's number in it. Line 0 stands for the start of an input, and holds its name. */
  input: string;
  number: number;
}

const TERMINAL_CODE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's escape sequences.
  /\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b\([A-Z]|(?:\x1b|␛|\ufffd|\^\[|\\x1b|\\033|\\u001b)\[[\d;:?]{0,40}[A-Za-z]/g;
/** Markdown took `__main__` for bold. */
const MARKDOWN_DUNDER = /\*\*([a-z]{1,20})\*\*(?=\.\w)/g;
const LONGEST_ROW = 1000;
const HTML_ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', "#39": "'", nbsp: " " };

export function printedLines(inputs: PrintedText[]): PrintedLine[] {
  const lines: PrintedLine[] = [];
  for (const { name: input, text } of inputs) {
    lines.push({ text: input, input, number: 0 });
    for (const [index, raw] of text.split(/\r{0,3}\n|\r/, MOST_TEXT_LINES + 1).entries()) {
      for (const part of unwrapJson(raw)) lines.push({ text: clean(part), input, number: index + 1 });
      if (lines.length > MOST_TEXT_LINES) {
        throw new UserError(
          `${input} has over ${formatCount(MOST_TEXT_LINES)} lines. Import only the part with the tables.`,
        );
      }
    }
  }
  return lines;
}

function clean(text: string): string {
  if (!/[^ -%'-[\]_-~]|\*\*/.test(text)) return text.trimEnd();
  return text
    .replace(TERMINAL_CODE, "")
    .replace(/&(lt|gt|amp|quot|#39|nbsp);/g, (whole, name) => HTML_ENTITIES[name] ?? whole)
    .replace(/[\0\ufeff\u200b]/g, "")
    .replace(/[\u00a0\u2007\u202f\u3000]/g, " ")
    .replace(/[−–](?=\d)/g, "-")
    .replace(MARKDOWN_DUNDER, "__$1__")
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .trimEnd();
}

/** A structured log or a notebook holds the printed text in JSON strings. Its other fields become the prefix. */
function unwrapJson(line: string): string[] {
  if (!/^\s{0,40}(?:\{"|".*\\n",?$)/.test(line)) return [line];
  try {
    const json: string | object = JSON.parse(line.trimEnd().replace(/,$/, ""));
    if (typeof json === "string") return json.trimEnd().split(/\r?\n/);
    const fields = Object.entries(json).filter(([, value]) => typeof value === "string" || typeof value === "number");
    const message = fields.find(([key]) => /^(log|msg|message|event|text)$/i.test(key));
    if (!message) return [line];
    const prefix = fields.flatMap((field) => (field === message ? [] : [`${field[0]}=${field[1]}`])).join(" ");
    const parts = String(message[1]).trimEnd().split(/\r?\n/);
    return parts.map((part) => `${prefix.slice(0, 200)} | ${part}`);
  } catch {
    return [line];
  }
}

/** For reading a table's row, whose padding a web page may have collapsed. */
export function squeezed({ text }: PrintedLine): string {
  return text.slice(0, LONGEST_ROW).replace(/\s+/g, " ").trim();
}

/** `Line 7 of log.txt`. */
export function nameLine(line: PrintedLine): string {
  return `Line ${line.number} of ${line.input}`;
}
