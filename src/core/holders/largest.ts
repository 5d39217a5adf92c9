// What is big now: the variables that hold the most, whether or not they grow.
import { groupBy } from "../group-by";
import type { LargeHolder, LargestHolders } from "../model/holder";
import type { Inspection, Occasion, RecordedPath } from "../model/inspection";
import type { Run } from "../model/run";
import { sum } from "../statistics";
import { textOf } from "./containers";

/** A death says most, and what the user asked for comes before what Leakline chose. */
const OCCASIONS: Occasion[] = ["memory-error", "demand", "peak"];
const MOST_ROWS = 10;
/** A library's private attribute, or a native field with no name. */
const PRIVATE_LINK = /^\.[_<]/;

export function largestHoldersOf(run: Run): LargestHolders | null {
  const walks = run.processes.flatMap(({ pid, inspections }) => inspections.map((walk) => ({ pid, walk })));
  for (const occasion of OCCASIONS) {
    const candidates = walks.filter(({ walk }) => walk.occasion === occasion && walk.largest.length > 0);
    const rank = ({ time, largest }: Inspection) => (occasion === "demand" ? time : sum(largest.map(bytesOf)));
    const [best] = candidates.sort((a, b) => rank(b.walk) - rank(a.walk));
    if (!best) continue;
    const { time, cutShort, largest } = best.walk;
    return { pid: best.pid, time, occasion, isPartial: cutShort !== null, rows: rowsOf(largest) };
  }
  return null;
}

const bytesOf = ({ bytes }: { bytes: number }) => bytes;

function rowsOf(largest: Inspection["largest"]): LargeHolder[] {
  const rows = largest.map(({ path, bytes }) => ({ ...holderOn(path), bytes }));
  return groupBy(rows, ({ path }) => path)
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
