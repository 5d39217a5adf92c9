// Puts the helper's figures into words.
import { formatByteChange, formatBytes, formatCount, formatQuantity, formatSite } from "../core/wording/units";
import type { Row, Stopped } from "./helper-messages";

const WHERE_TO_LOOK = "Open Holders in the Variables view to see what keeps it, or type help here.";
export const HOW_TO_STOP =
  'To stop when memory has grown, tick "Memory has grown" under Breakpoints, in the Run and Debug view. F6 pauses at any time.';

/** The figures come first, because a narrow Variables view clips the end. */
export function describeRow(row: Row): string {
  const { change, length, bytes } = row;
  const parts: (string | null)[] = [];
  if (change) {
    const count = change.count ? `, ${change.count > 0 ? "+" : ""}${formatQuantity(change.count, change.unit)}` : "";
    parts.push(formatByteChange(change.bytes) + count);
  }
  if (bytes !== null) parts.push(`${row.atLeast ? "over " : ""}${formatBytes(bytes)}`);
  if (length !== null) parts.push(`${row.type} of ${formatCount(length)}`);
  parts.push(row.text ?? (length === null ? row.type : null));
  if (row.site && row.siteLabel !== null) parts.push(`${row.siteLabel} ${formatSite(row.site)}`.trim());
  return parts.filter((part) => part !== null).join(" · ");
}

/** `title` goes beside the thread in the Call Stack view, and `sentence` to the Debug Console. */
export function describeStop(stop: Stopped): { title: string; sentence: string | null } {
  if (stop.conditionError !== null) {
    return { title: "Condition failed", sentence: `The breakpoint's condition raised ${stop.conditionError}` };
  }
  if (stop.limit) {
    const { bytes, usedBytes } = stop.limit;
    const share = `${Math.round((100 * usedBytes) / bytes)}%`;
    return {
      title: `At ${share} of the memory limit`,
      sentence: `Stopped near the memory limit: ${formatBytes(usedBytes)} of ${formatBytes(bytes)} is in use (${share}). ${WHERE_TO_LOOK}`,
    };
  }
  if (stop.grownBytes !== null) {
    const size = formatBytes(stop.grownBytes);
    return { title: `Memory grew by ${size}`, sentence: `Stopped because memory grew by ${size}. ${WHERE_TO_LOOK}` };
  }
  if (stop.loop) {
    return {
      title: `After iteration ${formatCount(stop.loop.iterations)} of ${formatSite(stop.loop)}`,
      sentence: null,
    };
  }
  return { title: stop.reason === "pause" ? "Paused" : `Paused on ${stop.reason}`, sentence: null };
}
