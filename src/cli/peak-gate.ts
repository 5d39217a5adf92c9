import type { Report } from "../core/model/report";
import { describePeak } from "../core/wording/peak";
import { formatBytes } from "../core/wording/units";

/**
 * Why the run fails `--max-peak`, or null if it passes. Resident memory counts too, since the traced peak lacks what
 * the engine cannot see.
 */
export function peakFailure({ peak, peakBytes }: Pick<Report, "peak" | "peakBytes">, limit: number): string | null {
  const over = `The peak is over the limit of ${formatBytes(limit)}.`;
  if (peak && peak.bytes > limit) return `${over} ${describePeak(peak)}`;
  return peakBytes > limit ? `${over} Resident memory reached ${formatBytes(peakBytes)}.` : null;
}
