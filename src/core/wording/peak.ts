import type { Peak, PeakSite } from "../model/peak";
import { formatBytes, formatSite } from "./units";

export const formatShare = (share: number) => `${Math.round(100 * share)}%`;

/** `peak: 286 MiB, 88%`. */
export function peakMark({ bytes, share }: PeakSite): string {
  return `peak: ${formatBytes(bytes)}, ${formatShare(share)}`;
}

/** `Peak of 325 MiB, 286 MiB of it from brief_spike.py:8.` */
export function describePeak({ bytes, method, sites: [largest] }: Peak): string {
  const size = `${method === "high-water-mark" ? "Peak" : "Highest snapshot"} of ${formatBytes(bytes)}`;
  return largest ? `${size}, ${formatBytes(largest.bytes)} of it from ${formatSite(largest)}.` : `${size}.`;
}

export const SNAPSHOT_PEAK_NOTE =
  "The peak is the highest snapshot, so a brief spike between two snapshots is not in it. The tracer engine sees every moment.";

export function explainUntouchedPages({ bytes, sites }: Peak, residentBytes: number): string {
  const untouched = bytes - residentBytes;
  const importing = sites.find((site) => site.isImport && site.bytes >= untouched);
  const example = importing
    ? `such as the buffers that a library sets aside as it is imported (${formatSite(importing)})`
    : "as with np.zeros or np.empty";
  return (
    `The program had asked for ${formatBytes(bytes)} at its peak, but no more than ${formatBytes(residentBytes)} was ever resident. ` +
    `Lines are charged with what they ask for, and pages that are never touched, ${example}, take no memory.`
  );
}
