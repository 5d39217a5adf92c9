import type { PhaseGrowth } from "../model/report";
import { isNotebook, placeOfSource } from "../model/source";
import type { Site } from "../model/stacks";

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const MINUS = "−";

/** Whole numbers from 10 up, else up to two significant digits: `30,000`, `1`, `2.5`, `0.04`. */
export function formatCount(count: number): string {
  const size = Math.abs(count);
  const rounded = size >= 10 ? Math.round(size) : Number(size.toPrecision(2));
  // Not toLocaleString: loading the locale data takes longer than all the rest of a short command.
  const digits = rounded >= 1000 ? String(rounded).replace(/\B(?=(\d{3})+$)/g, ",") : String(rounded);
  return count < 0 ? MINUS + digits : digits;
}

/** `28 B`, `9.8 MiB`, `120 KiB`. */
export function formatBytes(bytes: number): string {
  let size = Math.abs(bytes);
  let unit = 0;
  for (; size >= 1023.5 && unit < BYTE_UNITS.length - 1; unit++) size /= 1024;
  const digits = unit > 0 && size < 99.95 ? size.toFixed(1) : formatCount(size);
  return `${bytes < 0 ? MINUS : ""}${digits} ${BYTE_UNITS[unit]}`;
}

export function formatByteChange(bytes: number): string {
  return (bytes < 0 ? "" : "+") + formatBytes(bytes);
}

export function formatCountChange(count: number): string {
  return (count < 0 ? "" : "+") + formatCount(count);
}

/** `1 block`, `2.5 blocks`, `3 entries`. */
export function formatQuantity(count: number, singular: string, plural = `${singular}s`): string {
  const digits = formatCount(count);
  return `${digits} ${digits === "1" || digits === `${MINUS}1` ? singular : plural}`;
}

/** `0.4 s`, `12 min`, `3.5 h`, `40 days`. */
export function formatDuration(seconds: number): string {
  if (seconds < 120) return `${formatCount(seconds)} s`;
  if (seconds < 2 * 3600) return `${formatCount(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${formatCount(seconds / 3600)} h`;
  if (seconds < 2 * 365 * 86400) return `${formatCount(seconds / 86400)} days`;
  return `${formatCount(seconds / (365 * 86400))} years`;
}

/** Some tools count objects and know no sizes. */
const isCountOnly = ({ bytes, blocks }: PhaseGrowth) => bytes === 0 && blocks !== 0;

/** `9.8 MiB`, or `7 objects`. */
export function formatGain(growth: PhaseGrowth): string {
  return isCountOnly(growth) ? formatQuantity(growth.blocks, "object") : formatBytes(growth.bytes);
}

/** `+28 B / iteration`; with no loop `+1.2 KiB / s`; with no rate `+9.8 MiB`. */
export function formatRate(growth: PhaseGrowth, per: string = growth.per ?? "iteration"): string {
  if (isCountOnly(growth)) {
    const objects = `${growth.blocks < 0 ? "" : "+"}${formatQuantity(growth.blocksPerIteration ?? growth.blocks, "object")}`;
    return growth.blocksPerIteration === null ? objects : `${objects} / ${per}`;
  }
  if (growth.bytesPerIteration !== null) return `${formatByteChange(growth.bytesPerIteration)} / ${per}`;
  if (growth.bytesPerSecond !== null) return `${formatByteChange(growth.bytesPerSecond)} / s`;
  return formatByteChange(growth.bytes);
}

/** `+1 block, +28 B / iteration · +820 KiB in all`. A buffer that grows in place has no blocks to speak of. */
export function formatGrowth(growth: PhaseGrowth, per?: string): string {
  const blockRate = growth.blocksPerIteration ?? growth.blocksPerSecond;
  if (isCountOnly(growth) || (growth.bytesPerIteration ?? growth.bytesPerSecond) === null)
    return formatRate(growth, per);
  if (blockRate === null || blockRate < 0.005)
    return `${formatRate(growth, per)} · ${formatByteChange(growth.bytes)} in all`;
  return `+${formatQuantity(blockRate, "block")}, ${formatRate(growth, per)} · ${formatByteChange(growth.bytes)} in all`;
}

/** The last part of a path from any platform. */
export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

/** `serialization.py:845`, or `train.ipynb:cell 3:2`. Line 0 stands for a whole file, as in some imports. */
export function formatSite(site: Site): string {
  return formatSiteWith(site, baseName);
}

export function formatSiteWith(site: Site, shorten: (file: string) => string): string {
  const { file, cell } = placeOfSource(site.file);
  return shorten(file) + (cell && isNotebook(file) ? `:cell ${cell}` : "") + (site.line > 0 ? `:${site.line}` : "");
}
