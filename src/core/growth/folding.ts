// One cause, one finding: a dict that keeps a key and a value made on three lines is one leak.
import { groupBy } from "../group-by";
import type { TypeGrowth } from "../model/holder";
import type { AllocationSite, Finding, Growth } from "../model/report";
import { siteKey } from "../model/stacks";
import { sum } from "../statistics";
import type { Conclusion } from "./conclusion";
import { byFastestGrowth, sumGrowth } from "./growth";

/** Another kind of memory joins a finding only when it is a trifle beside it, as an array's wrapper is. */
const TRIFLE = 0.01;

/** `conclusions` come fastest first, and so does the result. */
export function foldByHolder(conclusions: Conclusion[]): Conclusion[] {
  const groups: [Conclusion, ...Conclusion[]][] = [];
  for (const conclusion of conclusions) {
    const group = groups.find(([lead]) => belongsTo(conclusion.finding, lead.finding));
    if (group) group.push(conclusion);
    else groups.push([conclusion]);
  }
  return groups.map(fold).sort((a, b) => byFastestGrowth(a.finding, b.finding));
}

function belongsTo(part: Finding, whole: Finding): boolean {
  if (part.trend !== whole.trend || !part.traced || !whole.pids.includes(part.pid)) return false;
  // A library keeps a little for each of its objects that leak, on its own threads or out of Python's sight.
  const isOfSameType = part.types.some(({ type }) => type.includes(".") && type === whole.types[0]?.type);
  const isBeside = hasNoLine(part) || (part.holder?.kind === "native" && isOfSameType);
  if (isBeside && paceOf(part) <= TRIFLE * paceOf(whole)) return true;
  const hasSameHolder = containerOf(part) !== null && containerOf(part) === containerOf(whole);
  if (part.memory === whole.memory) return hasSameHolder;
  const isOnSameLine =
    part.userSite !== null && whole.userSite !== null && siteKey(part.userSite) === siteKey(whole.userSite);
  const explainsMore = containerOf(part) !== null && containerOf(whole) === null;
  return (hasSameHolder || isOnSameLine) && !explainsMore && paceOf(part) <= TRIFLE * paceOf(whole);
}

/** Allocated on threads that run no Python code. */
export const hasNoLine = ({ traced, userSite, sites }: Finding) => traced && !userSite && sites.length === 0;

const paceOf = (growth: Growth) => growth.bytesPerIteration ?? growth.bytesPerSecond ?? growth.bytes;

/** The path as far as the container that grows. */
function containerOf({ holder }: Finding): string | null {
  const growing = holder?.path.findIndex(({ grows }) => grows) ?? -1;
  return growing < 0
    ? null
    : (holder?.path
        .slice(0, growing + 1)
        .map(({ text }) => text)
        .join("") ?? null);
}

export function fold(group: [Conclusion, ...Conclusion[]]): Conclusion {
  const [lead] = group;
  if (group.length === 1) return lead;
  const findings = group.map(({ finding }) => (finding.memory === lead.finding.memory ? finding : bytesOnly(finding)));
  const leadLine = lead.finding.userSite && siteKey(lead.finding.userSite);
  const userLines = findings.flatMap((finding) =>
    finding.userSite ? [{ ...finding.userSite, ...sumGrowth([finding]) }] : [],
  );
  const finding: Finding = {
    ...lead.finding,
    ...sumGrowth(findings),
    relatedSites: sumBySite(userLines).filter((site) => siteKey(site) !== leadLine),
    sites: sumBySite<AllocationSite>(findings.flatMap(({ sites }) => sites)),
    types: sumByType(findings.flatMap(({ types }) => types)),
    hint: findings.find(({ hint }) => hint !== null)?.hint ?? null,
  };
  return { ...lead, finding, trends: group.flatMap(({ trends }) => trends) };
}

/** Blocks of another kind of memory are wrappers, which would make one array read as twelve. */
function bytesOnly(finding: Finding): Finding {
  const noBlocks = { blocks: 0, blocksPerIteration: null, blocksPerSecond: null };
  return { ...finding, ...noBlocks, types: [], sites: finding.sites.map((site) => ({ ...site, ...noBlocks })) };
}

function sumBySite<Line extends Growth & { file: string; line: number }>(lines: Line[]): Line[] {
  return groupBy(lines, siteKey)
    .map((same) => ({ ...same[0], ...sumGrowth(same) }))
    .sort(byFastestGrowth);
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
