import { explainHolder } from "../holders/explain";
import type { Suspect } from "../holders/suspect";
import type { ArrayGroup, DeviceSummary } from "../model/device-sample";
import type { Run } from "../model/run";
import { type Site, siteKey } from "../model/stacks";
import type { DeviceHistory } from "./history";

/** Merges the recorded groups, which are by whole stack, by the line that the user would look at. */
export function listArrays(
  run: Run,
  history: DeviceHistory,
  iterationsAt: (time: number) => number | null,
): DeviceSummary["arrays"] {
  const rows = new Map<string, { site: Site | null; groups: [ArrayGroup, ...ArrayGroup[]] }>();
  for (const group of history.arrays) {
    const frame = run.stacks.userFrame(group.stack) ?? run.stacks.innermost(group.stack);
    const site = frame ? { file: frame.file, line: frame.line } : null;
    const key = `${group.shape} ${group.dtype} ${site && siteKey(site)}`;
    const row = rows.get(key);
    if (row) row.groups.push(group);
    else rows.set(key, { site, groups: [group] });
  }
  const { process } = history;
  const memory = history.framework === "torch" && history.name === "cpu" && process.tracesNative ? "native" : "device";
  return [...rows.values()]
    .map(({ site, groups }) => {
      const count = groups.reduce((sum, group) => sum + group.count, 0);
      const bytes = groups.reduce((sum, group) => sum + group.bytes, 0);
      const stacks = new Map(groups.map((group) => [group.stack, { bytes: group.bytes, blocks: group.count }]));
      const suspect: Suspect = { run, process, memory, stacks, bytes, iterationsAt, blocksPerIteration: null };
      const { holder, heldBy } = explainHolder(suspect);
      const { shape, dtype } = groups[0];
      return { site, shape, dtype, count, bytes, heldBy: holder?.kind === "path" ? heldBy : null };
    })
    .sort((a, b) => b.bytes - a.bytes);
}
