// When each table was printed, from the headers and timestamps around it.

import { UserError } from "../../core/user-error";
import { formatQuantity } from "../../core/wording/units";
import { type Moment, UNKNOWN_MOMENT } from "../evidence/evidence";
import { countersIn, timeIn, UNITS } from "./counters";
import { nameLine, type PrintedLine } from "./lines";

/** Where a table lies among the lines, with the text before its first row on the same line. */
export interface TablePlace {
  first: number;
  last: number;
  prefix: string;
}

export interface Timing<Table> {
  /** One for each snapshot: of several tables under one header, the first. */
  tables: Table[];
  moments: Moment[];
  notes: string[];
}

type Counters = Map<string, number>;

/** The iteration of each table that begins a new one, by the table's index. */
interface Count {
  unit: string;
  iterations: Map<number, number>;
}

const SECONDS_IN_A_DAY = 86_400;
const HEADER_LINES = 50;
const NEAR_LINES = 3;

export function placeInTime<Table extends TablePlace>(tables: Table[], lines: PrintedLine[]): Timing<Table> {
  if (tables.length < 2) return { tables, moments: tables.map(() => UNKNOWN_MOMENT), notes: [] };
  const textBefore = (index: number) =>
    lines
      .slice((tables[index - 1]?.last ?? -1) + 1, tables[index]?.first)
      .map((line) => line.text)
      .filter((text) => /\d/.test(text) && !/: size=|File "/.test(text));
  const headings = tables.map((table, index) => [...textBefore(index).slice(-HEADER_LINES), table.prefix]);
  const headers = headings.map(latestCounters);
  const footers = tables.map((_, index) =>
    latestCounters(
      textBefore(index + 1)
        .slice(0, NEAR_LINES)
        .reverse(),
    ),
  );
  const counts = [...risingCounts(headers), ...risingCounts(footers)];
  const count =
    counts.find(({ iterations }) => iterations.size === tables.length) ??
    counts.find(({ iterations }) => iterations.size >= Math.max(2, Math.min(3, tables.length / 2)));
  if (counts.every(({ iterations }) => iterations.size < 2)) refuseRestart(tables, headers, lines);

  const kept = [...(count?.iterations ?? tables).keys()];
  const times = risingTimes(kept.map((index) => latestTime(headings[index] ?? [])));
  return {
    tables: kept.flatMap((index) => tables[index] ?? []),
    moments: kept.map((index, at) => ({ iteration: count?.iterations.get(index) ?? null, time: times?.[at] ?? null })),
    notes: notesOn(count, tables.length - kept.length),
  };
}

function notesOn(count: Count | undefined, leftOut: number): string[] {
  if (!count) return ["No header such as `STEP 1000` comes before each table, so growth is not given per iteration."];
  const notes = /^(step|i|it|iter|iteration)$/.test(count.unit) ? [] : [`An iteration here is one ${count.unit}.`];
  if (leftOut > 0) notes.push(`Left out: ${formatQuantity(leftOut, "table")} with no new ${count.unit} in the header.`);
  return notes;
}

function latestCounters(texts: string[]): Counters {
  return new Map(texts.flatMap((text) => [...countersIn(text)]));
}

function latestTime(texts: string[]): number | null {
  const times = texts.slice(-NEAR_LINES).map(timeIn);
  return times.findLast((time) => time !== null) ?? null;
}

/** For each unit whose count never falls. */
function risingCounts(counters: Counters[]): Count[] {
  return UNITS.flatMap((unit) => {
    const iterations = new Map<number, number>();
    let latest = -1;
    for (const [index, found] of counters.entries()) {
      const value = found.get(unit) ?? latest;
      if (value < latest) return [];
      if (value > latest) iterations.set(index, value);
      latest = value;
    }
    return { unit, iterations };
  });
}

/** Two runs pasted together, as before and after a fix, would read as one that gave its memory back. */
function refuseRestart(tables: TablePlace[], headers: Counters[], lines: PrintedLine[]): void {
  const unit = UNITS.find((name) => headers.every((header) => header.has(name)));
  const values = headers.map((header) => header.get(unit ?? "") ?? 0);
  const at = values.findIndex((value, index) => value < (values[index - 1] ?? 0));
  const line = lines[tables[at]?.first ?? -1];
  if (!line) return;
  throw new UserError(
    `${line.number > 0 ? nameLine(line) : line.input} begins ${unit} ${values[at]} after ${unit} ${values[at - 1]}, so these are not one run in order. Import each run by itself.`,
  );
}

function risingTimes(printed: (number | null)[]): number[] | null {
  const times = printed.map((time) => time ?? Number.NaN);
  const undated = times.filter((time) => time < SECONDS_IN_A_DAY).length;
  if (undated === 0) return rises(times) ? times : null;
  if (undated < times.length) return null;
  let midnight = new Date().setHours(0, 0, 0, 0) / 1000;
  const dated = times.map((time, at) => {
    if (time < (times[at - 1] ?? 0) - SECONDS_IN_A_DAY / 2) midnight += SECONDS_IN_A_DAY;
    return midnight + time;
  });
  return rises(dated) ? dated : null;
}

function rises(values: number[]): boolean {
  return values.every((value, at) => value > (values[at - 1] ?? -1));
}

/**
 * The moment of the snapshot that a first diff was taken against. It is printed nowhere, so it is placed only
 * where the tables come at an even pace: one step before the first.
 */
export function momentBefore(moments: Moment[]): Moment | null {
  const [first, second] = moments;
  if (!first || !second || (first.iteration === null && first.time === null)) return UNKNOWN_MOMENT;
  const stepBack = (values: (number | null)[], slack: number) => {
    const steps = values.slice(1).map((value, at) => (value ?? 0) - (values[at] ?? 0));
    const [step = 0] = steps;
    const isEven = steps.every((other) => Math.abs(other - step) <= slack * step);
    return values[0] == null ? null : isEven ? values[0] - step : Number.NaN;
  };
  const iteration = stepBack(
    moments.map((moment) => moment.iteration),
    0,
  );
  const time = stepBack(
    moments.map((moment) => moment.time),
    iteration === null ? 0.2 : Number.POSITIVE_INFINITY,
  );
  return (iteration ?? 0) >= 0 && !Number.isNaN(time) ? { iteration, time } : null;
}
