// The tables that guppy prints for a set of objects, and for the difference of two.
import { nameLine, type PrintedLine, squeezed } from "../printed/lines";
import type { TablePlace } from "../printed/moments";

export interface GuppyTable extends TablePlace {
  /** The title of the last column, which says what the rows are grouped by. */
  grouping: string;
  /** Null on a later page, which has no title. */
  total: { objects: number; bytes: number } | null;
  /** Set for `A - B`: the sizes of both sets. */
  difference: { a: number; b: number } | null;
  /** For a list of single objects that are all of one kind. */
  kind: string | null;
  rows: GuppyRow[];
}

export interface GuppyRow {
  index: number;
  count: number;
  bytes: number;
  name: string;
}

const TITLE = /(?:Partition of a set of|Set of) (\d{1,15}) (?:<(.{1,300})> )?objects?\. Total size = (\d{1,15}) bytes?/;
const DIFFERENCE_SET = /(?:^|\s)(A-B|A|B) (-?\d{1,15}) (-?\d{1,15})(?: =|$)/;
/** Each layout's header, and its row with the index, count, size and name as named groups. */
const LAYOUTS = [
  [
    "Index Count % Size % Cumulative %",
    String.raw`(?<count>\d{1,15}) \d{1,3} (?<bytes>\d{1,15}) \d{1,3} \d{1,15} \d{1,3}`,
  ],
  [
    "Index Count Size Cumulative % of B",
    String.raw`(?<count>-?\d{1,15}) (?<bytes>-?\d{1,15}) -?\d{1,15} (?:-?\d[\d.e+-]{0,12}|-?inf|nan)`,
  ],
  ["Index Size % Cumulative %", String.raw`(?<bytes>\d{1,15}) \d{1,3}\.\d \d{1,15} \d{1,3}\.\d`],
].map(([header = "", figures]) => ({
  header,
  row: new RegExp(String.raw`(?:^| )(?<index>\d{1,9}) ${figures}(?: (?<name>.*))?$`),
}));
const LONGEST_LINE = 1000;
/** guppy wraps at column 100, and breaks a word only when it fills the whole of the last column. */
const BROKEN_WORD = /(?:^| )\S{54,}[^\s,:]$/;

export function readGuppyTables(lines: PrintedLine[]): { tables: GuppyTable[]; damage: string[] } {
  const tables: GuppyTable[] = [];
  const damage: string[] = [];
  let titled: GuppyTable | null = null;
  let open: { table: GuppyTable; row: RegExp; piece: string } | null = null;
  const begin = (first: number, prefix: string, facts: Partial<GuppyTable> = {}): GuppyTable => {
    return { first, last: first, prefix, grouping: "", total: null, difference: null, kind: null, rows: [], ...facts };
  };
  for (const [at, line] of lines.entries()) {
    if (line.number === 0) open = titled = null;
    if (line.number === 0 || (!open && !titled && !/Index|et of |<Nothing>|\(A-B\)/.test(line.text))) continue;
    const text = squeezed(line);
    const title = TITLE.exec(text);
    const layout = LAYOUTS.find(({ header }) => text.includes(header));
    if (title) {
      const total = { objects: Number(title[1]), bytes: Number(title[3]) };
      titled = begin(at, text.slice(0, title.index), { total, kind: title[2] === "mixed" ? null : (title[2] ?? null) });
      tables.push(titled);
      open = null;
    } else if (text.includes("Summary of difference operation")) {
      titled = begin(at, text.slice(0, text.indexOf("Summary")), { difference: { a: 0, b: 0 } });
      tables.push(titled);
      open = null;
    } else if (text.endsWith("<Nothing>")) {
      tables.push(begin(at, text.slice(0, -"<Nothing>".length), { total: { objects: 0, bytes: 0 } }));
      open = titled = null;
    } else if (layout) {
      const start = text.indexOf(layout.header);
      const table: GuppyTable = titled ?? begin(at, text.slice(0, start));
      if (!titled) tables.push(table);
      table.grouping = text.slice(start + layout.header.length).trim();
      open = { table, row: layout.row, piece: "" };
      titled = null;
    } else if (titled) {
      readDifferenceTotals(titled, text);
      if (at - titled.first > 20) titled = null;
    } else if (open && text !== "") {
      const { table } = open;
      const fields = open.row.exec(text)?.groups;
      const previous = table.rows.at(-1);
      if (fields && Number(fields.index) > (previous?.index ?? -1)) {
        const { index, count = "1", bytes, name = "" } = fields;
        table.rows.push({ index: Number(index), count: Number(count), bytes: Number(bytes), name });
        open.piece = name;
        table.last = at;
        continue;
      }
      const isUnfinished = previous && (/(^|^dict of|[,:])$/.test(previous.name) || BROKEN_WORD.test(open.piece));
      const piece =
        /\S?\s{25}(\S.*)$/.exec(line.text.slice(0, LONGEST_LINE))?.[1] ??
        (isUnfinished && /^[\w.]+$/.test(text) ? text : null);
      if (previous && piece && at - table.last <= 2 && previous.name.length < LONGEST_LINE) {
        previous.name += previous.name === "" || BROKEN_WORD.test(open.piece) ? piece : ` ${piece}`;
        open.piece = piece;
        table.last = at;
      } else if (/^\d+ -?[\d,.]+ -?[\d,.]+( |$)/.test(text) && at - table.last <= 2) {
        damage.push(`${nameLine(line)} looks like a row of a guppy table, but its figures do not fit the columns.`);
        table.last = at;
      } else if (text.includes("more rows") || at - table.last > 6) open = null;
    }
  }
  for (const table of tables.filter((each) => each.rows.length === 0 && each.total?.objects !== 0)) {
    damage.push(`${nameLine(lines[table.first] as PrintedLine)} begins a guppy table, but no row of it follows.`);
  }
  return { tables: joinPages(tables.filter((table) => table.rows.length > 0 || table.total?.objects === 0)), damage };
}

function readDifferenceTotals(table: GuppyTable, text: string): void {
  const [, set, count, bytes] = DIFFERENCE_SET.exec(text) ?? [];
  if (!table.difference || !set) return;
  if (set === "A-B") table.total = { objects: Number(count), bytes: Number(bytes) };
  else table.difference[set === "A" ? "a" : "b"] = Number(bytes);
}

/** `_.more` prints the next rows of the table before it, with no title. */
function joinPages(pages: GuppyTable[]): GuppyTable[] {
  const tables: GuppyTable[] = [];
  for (const page of pages) {
    const table = tables.at(-1);
    const goesOn = (page.rows[0]?.index ?? 0) > (table?.rows.at(-1)?.index ?? Number.POSITIVE_INFINITY);
    if (table && goesOn && !page.total && page.grouping === table.grouping) {
      for (const row of page.rows) table.rows.push(row);
      table.last = page.last;
    } else tables.push(page);
  }
  return tables;
}
