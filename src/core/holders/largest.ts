// What is big now: the variables that hold the most, whether or not they grow.
import { groupBy } from "../group-by";
import type { LargeHolder, LargestHolders } from "../model/holder";
import type { Inspection, Occasion, RecordedPath } from "../model/inspection";
import type { Run } from "../model/run";
import { isKernelsVariable } from "../notebook/kernel-stacks";
import { sum } from "../statistics";
import { textOf } from "./containers";

/** A death says most, and what the user asked for comes before what Leakline chose. */
const OCCASIONS: Occasion[] = ["memory-error", "demand", "peak"];
const MOST_ROWS = 10;
const SMALLEST_UNASKED = 2 ** 20;
/** A library's private attribute, or a native field with no name. */
const PRIVATE_LINK = /^\.[_<]/;

export function largestHoldersOf(run: Run): LargestHolders | null {
  const listings = run.processes.flatMap(({ pid, inspections }) =>
    inspections.map(({ time, occasion, cutShort, largest }) => {
      const rows = rowsOf(largest).filter(
        ({ bytes, path }) =>
          (occasion === "demand" || bytes >= SMALLEST_UNASKED) && !(run.notebook && isKernelsVariable(path)),
      );
      return { pid, time, occasion, isPartial: cutShort !== null, rows, ...(run.notebook && { isOfNotebook: true }) };
    }),
  );
  const merit = ({ occasion, time, rows }: LargestHolders) => (occasion === "demand" ? time : sum(rows.map(bytesOf)));
  const [best] = listings
    .filter(({ rows }) => rows.length > 0)
    .sort((a, b) => OCCASIONS.indexOf(a.occasion) - OCCASIONS.indexOf(b.occasion) || merit(b) - merit(a));
  return best ?? null;
}

const bytesOf = ({ bytes }: { bytes: number }) => bytes;

function rowsOf(largest: Inspection["largest"]): LargeHolder[] {
  const rows = largest.map(({ path, bytes }) => ({ ...holderOn(path), bytes }));
  const variables = rows.filter(({ type }) => type !== "module");
  return groupBy(variables, ({ path }) => path)
    .map((same) => ({ ...same[0], bytes: sum(same.map(bytesOf)) }))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, MOST_ROWS);
}

/** A path ends where a library's own business begins: `orders`, not `orders._mgr.blocks`. */
function holderOn({ steps }: RecordedPath): Omit<LargeHolder, "bytes"> {
  const hidden = steps.findIndex(
    ({ text, isUsers }, at) => at > 0 && PRIVATE_LINK.test(text) && !isUsers && steps[at - 1]?.type !== "module",
  );
  const shown = hidden < 0 ? steps : steps.slice(0, hidden);
  const definition = shown.findLast(({ isUsers }) => isUsers)?.definition ?? null;
  return { path: textOf(shown), type: shown.at(-1)?.type ?? "", entries: shown.at(-1)?.entries ?? null, definition };
}
