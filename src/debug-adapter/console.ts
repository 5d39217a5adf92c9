// The Debug Console: Python, and a few commands of our own.
import * as v from "valibot";
import { UserError } from "../core/user-error";
import { formatBytes, formatQuantity } from "../core/wording/units";
import type { Debuggee } from "./debuggee";
import { Evaluated, Released, type Row, Snapshot, Why } from "./helper-messages";
import { describeRow } from "./wording";

export interface ConsoleAnswer {
  text: string;
  /** The object that the answer expands to. */
  row: Row | null;
}

const HELP = `Python runs in the selected frame; hp is guppy's hpy(), where guppy3 is installed.
snapshot   record memory now, and list what has grown since the last snapshot
why EXPR   show what keeps an object alive
release    collect garbage, empty the allocators' caches, and say what each gave back
For a variable with one of these names, write it in brackets: (snapshot).`;

/** Not `why = 1`, `why + 1` or `why(1)`, which are Python about a variable of that name. */
const WHY = /^why(?:\s+(?=[\p{L}_("'[])(?!(?:in|is|if|and|or|not)\b)(.+))?$/su;

export async function runInConsole(debuggee: Debuggee, input: string, frame: number | null): Promise<ConsoleAnswer> {
  const command = input.trim();
  if (command === "help") return { text: HELP, row: null };
  if (command === "snapshot") return snapshot(debuggee);
  if (command === "release") return release(debuggee);
  const why = WHY.exec(command);
  if (why) return whatKeeps(debuggee, why[1], frame);
  return evaluate(debuggee, input, frame, "console");
}

/** A hover runs no code: it follows only names and plain attributes. */
export async function evaluate(
  debuggee: Debuggee,
  source: string,
  frame: number | null,
  purpose: "console" | "watch" | "hover",
): Promise<ConsoleAnswer> {
  const fields = { source, frame, purpose };
  const answer = purpose === "hover" ? debuggee.ask("lookUp", fields) : debuggee.runJob("evaluate", fields);
  const { row } = v.parse(Evaluated, await answer);
  return { text: row ? (row.printed ?? describeRow(row)) : "", row };
}

async function snapshot(debuggee: Debuggee): Promise<ConsoleAnswer> {
  const { tracedBytes, residentBytes, rows } = v.parse(Snapshot, await debuggee.ask("snapshot"));
  const resident = residentBytes === null ? "" : `, ${formatBytes(residentBytes)} resident`;
  const heading = `Snapshot taken: ${formatBytes(tracedBytes)} traced${resident}.`;
  if (rows.length === 0) return { text: `${heading} No line has changed since the last one.`, row: null };
  return { text: [heading, ...rows.map((row) => `  ${row.name}: ${describeRow(row)}`)].join("\n"), row: null };
}

async function whatKeeps(debuggee: Debuggee, source: string | undefined, frame: number | null): Promise<ConsoleAnswer> {
  const answer = source ? await debuggee.runJob("evaluate", { source, frame, purpose: "why" }) : {};
  const { row, object } = v.parse(Evaluated, answer);
  if (object === null) throw new UserError("why needs an object. Write, for example: why cache[0]");
  const { path, cutShort } = v.parse(Why, await debuggee.ask("why", { object }));
  if (!path) {
    const text = cutShort
      ? "No path was found before the walk of the heap ran out of its budget."
      : "No Python object that is alive refers to it: it is new, garbage, or held by native code.";
    return { text, row };
  }
  const steps = path.map((step) => `  ${step.name.trim()}: ${describeRow(step)}`);
  return { text: [`Kept alive by ${path.map((step) => step.name).join("")}`, ...steps].join("\n"), row };
}

async function release(debuggee: Debuggee): Promise<ConsoleAnswer> {
  const { steps } = v.parse(Released, await debuggee.runJob("release", {}));
  const lines = steps.map(({ name, skipped, objects, tracedBytes, residentBytes, deviceBytes }) => {
    if (skipped !== null) return `${name}: skipped, ${skipped}`;
    const gains = [
      objects ? formatQuantity(objects, "object") : null,
      tracedBytes > 0 ? `${formatBytes(tracedBytes)} of live memory` : null,
      residentBytes > 0 ? `${formatBytes(residentBytes)} of resident memory` : null,
      deviceBytes > 0 ? `${formatBytes(deviceBytes)} of device memory` : null,
    ].filter((gain) => gain !== null);
    return `${name}: gave back ${gains.join(", ") || "nothing"}`;
  });
  return { text: [...lines, "This is marked on the chart, and does not count as a cure."].join("\n"), row: null };
}
