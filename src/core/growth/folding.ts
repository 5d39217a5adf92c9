// One cause, one finding: a dict that keeps a key and a value made on three lines is one leak.
import { groupBy } from "../group-by";
import type { TypeGrowth } from "../model/holder";
import { FEWEST_STEPS } from "../model/phase";
import type { Finding } from "../model/report";
import { siteKey } from "../model/stacks";
import { sum } from "../statistics";
import { byLargest, sumGrowth } from "./rates";
import type { Rise } from "./rises";
import { sumBySite } from "./sites";
import { TRIFLE } from "./sizes";

/** A finding with the rises that it is made of. */
export interface Conclusion {
  finding: Finding;
  rises: [Rise, ...Rise[]];
  /** The same for all that one container holds. */
  holderKey: string | null;
  /** It no longer grows when the run ends. */
  isOver: boolean;
}

/** Python's smaller objects live in arenas of their own, away from what malloc hands out. */
const LARGEST_POOLED_BLOCK = 512;

export function foldByCause(conclusions: Conclusion[]): Conclusion[] {
  const isSettled = ({ trend }: Finding) => trend === "leak" || trend === "released";
  const leads = ({ finding }: Conclusion) => Number(isSettled(finding)) + 2 * Number(!hasNoLine(finding));
  const groups: [Conclusion, ...Conclusion[]][] = [];
  for (const part of conclusions.toSorted((a, b) => leads(b) - leads(a) || byLargest(a.finding, b.finding))) {
    const group = groups.find(([whole]) => belongsTo(part, whole));
    if (group) group.push(part);
    else if (part.rises[0].cause.kind !== "fragments") groups.push([part]);
  }
  return groups.map(fold);
}

const hasNoLine = ({ userSite, sites }: Finding) => !userSite && sites.length === 0;
const isOnSameLine = (a: Finding, b: Finding) =>
  a.userSite && b.userSite && siteKey(a.userSite) === siteKey(b.userSite);

function belongsTo({ finding: part, holderKey, rises, isOver }: Conclusion, other: Conclusion): boolean {
  const whole = other.finding;
  const hasSameHolder = holderKey !== null && holderKey === other.holderKey;
  const isTrifle = part.bytes <= TRIFLE * whole.bytes;
  if (!whole.pids.includes(part.pid)) return false;
  // Python reuses dead objects, which stay charged to the line that first made them.
  if (part.phase !== whole.phase) return hasSameHolder && isTrifle && part.trend === whole.trend;
  // Its holder has let go of its entries, so the lesser part of them that lives on has moved elsewhere.
  if (whole.trend === "released" && part.trend === "leak") return hasSameHolder && isOver;
  // A cache's limit does not bound native memory that the same line's leaked objects may share, out of sight.
  if (whole.trend === "leak" && part.reason === "limited" && part.memory !== "python")
    return Boolean(isOnSameLine(part, whole));
  // A table grows too lumpily to judge alone, and what has no holder of its own is told by what grows beside it.
  const isOpen = part.trend === "undecided" || part.reason === "slight" || (hasSameHolder && isResized(rises[0]));
  if (part.trend !== whole.trend && !(isOpen && (whole.trend === "leak" || whole.trend === "kept"))) return false;
  if (hasNoLine(part))
    return whole.reason !== "slight" && part.bytesPerSecond !== 0 && bringsAlong(whole, rises[0], part);

  // Kinds of memory stay apart where each has a holder of its own to show, unless one is a trifle, as a wrapper is.
  if (hasSameHolder) return part.memory === whole.memory || isTrifle || whole.holder?.kind === "native";
  const explainsMore = holderKey !== null && other.holderKey === null;
  return part.memory !== whole.memory && Boolean(isOnSameLine(part, whole)) && isTrifle && !explainsMore;
}

/** One block that has been replaced by a larger one again and again, and now has room to spare. */
function isResized({ fit, blocks, series }: Rise): boolean {
  return fit.shape === "level" && blocks < FEWEST_STEPS && new Set(series.bytes).size > FEWEST_STEPS;
}

/** It grows with its entries, so its rate is in proportion to theirs. */
function atPaceOf(entries: Finding, table: Finding): Finding {
  const scaled = (rate: number | null) => rate && (rate * table.bytes) / entries.bytes;
  return {
    ...table,
    bytesPerIteration: scaled(entries.bytesPerIteration),
    bytesPerSecond: scaled(entries.bytesPerSecond),
  };
}

/** Whether growth that has no line is likely to be the doing of growth that has one. */
function bringsAlong(whole: Finding, { cause }: Rise, part: Finding): boolean {
  const usesMalloc = whole.memory !== "python" || whole.bytes > LARGEST_POOLED_BLOCK * whole.blocks;
  // Leaked blocks lie between freed ones, so malloc can neither reuse nor return much of what is free.
  if (cause.kind === "fragments") return whole.trend === "leak" && usesMalloc;
  if (hasNoLine(whole)) return false;
  // A library's objects are small handles to what it takes on its own threads, or from an allocator of its own.
  const areHandles = whole.bytes <= TRIFLE * part.bytes && whole.types.some(({ type }) => type.includes("."));
  return areHandles || part.bytes <= TRIFLE * whole.bytes || (whole.memory === "native" && cause.kind === "no-stack");
}

function fold(group: [Conclusion, ...Conclusion[]]): Conclusion {
  const [lead, ...rest] = group;
  if (rest.length === 0) return lead;
  const [{ memory }] = group.map(({ finding }) => finding).sort(byLargest) as [Finding];
  const findings = group
    .map(({ finding, rises }) =>
      isResized(rises[0]) && lead.finding.bytes > 0 ? atPaceOf(lead.finding, finding) : finding,
    )
    .map((finding) => (finding.memory === lead.finding.memory ? finding : bytesOnly(finding)))
    .filter(({ phase }) => phase === lead.finding.phase);
  const others = findings.filter((finding) => !isOnSameLine(finding, lead.finding));
  const finding: Finding = {
    ...lead.finding,
    ...sumGrowth(findings),
    memory,
    relatedSites: sumBySite(
      others.flatMap((each) => (each.userSite ? { ...each.userSite, ...sumGrowth([each]) } : [])),
    ),
    sites: sumBySite(findings.flatMap(({ sites }) => sites)),
    types: sumByType(findings.flatMap(({ types }) => types)),
    hint: findings.find(({ hint }) => hint !== null)?.hint ?? null,
  };
  return { ...lead, finding, rises: [...lead.rises, ...rest.flatMap(({ rises }) => rises)] };
}

/** Blocks of another kind of memory are wrappers, which would make one array read as twelve. */
function bytesOnly(finding: Finding): Finding {
  const noBlocks = { blocks: 0, blocksPerIteration: null, blocksPerSecond: null };
  return { ...finding, ...noBlocks, types: [], sites: finding.sites.map((site) => ({ ...site, ...noBlocks })) };
}

function sumByType(types: TypeGrowth[]): TypeGrowth[] {
  return groupBy(types, ({ type }) => type).map((same) => {
    const rates = same.flatMap(({ countPerIteration }) => countPerIteration ?? []);
    return {
      ...same[0],
      count: sum(same.map(({ count }) => count)),
      bytes: sum(same.map(({ bytes }) => bytes)),
      countPerIteration: rates.length > 0 ? sum(rates) : null,
    };
  });
}
