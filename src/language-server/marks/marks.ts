// Which lines a report marks, and what each says. Lines are those of the recording.
import type { Comparison, FindingChange } from "../../core/comparison/comparison";
import type { Compilations } from "../../core/devices/overview";
import type { AllocationSite, Finding, Growth, Report } from "../../core/model/report";
import { type Site, siteKey } from "../../core/model/stacks";
import { formatBytes, formatGrowth, formatQuantity, formatRate } from "../../core/wording/units";
import { MARK_KINDS, type MarkKind } from "../../protocol/language-server";

const MIN_SHARE = 0.1;

/** One reason to mark a line. A library's line often has several, one for each of the user's lines that reach it. */
export type Reason =
  GrowthReason | { role: "holder"; finding: Finding } | { role: "compilation"; compilations: Compilations };

export interface GrowthReason {
  role: "growth" | "fixed";
  /** When fixed, the finding of the earlier run. */
  finding: Finding;
  /** The share of this line. */
  growth: Growth;
  /** Null at the finding's own line, which stands for all that is allocated beneath it. */
  site: AllocationSite | null;
  change: FindingChange | null;
}

export interface Mark extends Site {
  kind: MarkKind;
  text: string;
  /** The one figure that matters most. */
  headline: string;
  reasons: Reason[];
}

/** `placeEarlier` gives the line in this run's source for a line of the run that it is compared with. */
export function marksOf(report: Report, comparison: Comparison | null, placeEarlier: (site: Site) => Site): Mark[] {
  const lines = new Map<string, Site & { reasons: Reason[] }>();
  const add = ({ file, line }: Site, reason: Reason) => {
    if (line < 1) return;
    const entry = lines.get(siteKey({ file, line })) ?? { file, line, reasons: [] };
    lines.set(siteKey(entry), entry);
    entry.reasons.push(reason);
  };
  const changes = comparison?.changes ?? [];

  for (const finding of report.findings) {
    if (finding.trend === "one-off" || finding.trend === "released") continue;
    const change = changes.find(({ after }) => after?.id === finding.id) ?? null;
    for (const [place, share] of sharesOf(finding)) add(place, { role: "growth", finding, change, ...share });
    if (finding.trend === "leak" && finding.holder?.definition) {
      add(finding.holder.definition, { role: "holder", finding });
    }
  }
  for (const change of changes) {
    if (change.change !== "fixed" || !change.before) continue;
    const finding = change.before;
    for (const [place, share] of sharesOf(finding)) {
      add(placeEarlier(place), { role: "fixed", finding, change, ...share });
    }
  }
  for (const compilations of report.compilations) {
    if (compilations.warning) add(compilations.site, { role: "compilation", compilations });
  }
  return [...lines.values()].map(({ file, line, reasons }) => ({ file, line, ...describe(reasons) }));
}

function kindOf(reason: Reason): MarkKind {
  if (reason.role !== "growth") return reason.role;
  return reason.finding.trend === "leak" ? "leak" : "harmless";
}

function sharesOf(finding: Finding): [Site, Pick<GrowthReason, "growth" | "site">][] {
  const { userSite, relatedSites, sites } = finding;
  const userLines = new Set([userSite ?? [], relatedSites].flat().map(siteKey));
  const beneath = sites.filter((site) => !userLines.has(siteKey(site)) && isWorthMarking(site, finding));
  const beside = relatedSites
    .filter(({ bytes }) => bytes >= MIN_SHARE * finding.bytes)
    .map((line) => ({ ...line, stack: sites.find((site) => siteKey(site) === siteKey(line))?.stack ?? [] }));
  const shares: ReturnType<typeof sharesOf> = [...beside, ...beneath].map((site) => [site, { growth: site, site }]);
  return userSite ? [[userSite, { growth: ownShareOf(finding), site: null }], ...shares] : shares;
}

/** A finding also counts the user's other lines that feed the same holder, and this line does not run those. */
function ownShareOf(finding: Finding): Growth {
  return combine([finding, ...finding.relatedSites], (whole, part) => whole - part);
}

/** A cache that fills beside a leak adds lines of a byte an iteration. One small block each time may be the cause. */
function isWorthMarking(site: AllocationSite, finding: Finding): boolean {
  if (site === finding.sites[0] || (site.blocksPerIteration ?? 0) >= 0.5) return true;
  return site.bytes >= MIN_SHARE * finding.bytes || site.blocks > MIN_SHARE * finding.blocks;
}

function describe(all: Reason[]): Pick<Mark, "kind" | "text" | "headline" | "reasons"> {
  const kinds = MARK_KINDS.filter((kind) => all.some((reason) => kindOf(reason) === kind));
  const kind = kinds[0] as MarkKind;
  const reasons = kinds.flatMap((each) => all.filter((reason) => kindOf(reason) === each));
  // Beside a warning, good news about the same line would mislead; the hover has it.
  const told = kinds.filter((each) => each === kind || each === "holder" || each === "compilation");
  const texts = told.map((each) => textOf(reasons.filter((reason) => kindOf(reason) === each)));
  const leaks = reasons.filter((reason) => kindOf(reason) === "leak");
  const headline = kind === "leak" ? formatRate(growthOf(leaks)) : (texts[0] as string);
  return { kind, text: texts.join(" · "), headline, reasons };
}

/** For reasons of one kind. The figure comes first, because the end of the text is often clipped. */
export function textOf(reasons: Reason[]): string {
  const first = reasons[0] as Reason;
  if (first.role === "compilation") return compilationText(first.compilations);
  if (first.role === "holder")
    return holderText(reasons.flatMap((each) => (each.role === "holder" ? each.finding : [])));
  const growth = growthOf(reasons);
  if (first.role === "fixed") return `fixed: was ${formatRate(growth)}`;
  if (first.finding.trend === "leak") return formatGrowth(growth) + changeText(first, reasons.length > 1);
  if (first.finding.trend === "garbage") return `${formatBytes(growth.bytes)} awaits the collector, no leak`;
  const ceiling = first.finding.holder?.ceiling;
  const limit = ceiling ? ` at ${formatQuantity(ceiling.entries, "entry", "entries")}` : "";
  return `${formatBytes(growth.bytes)}, bounded${limit}`;
}

function changeText({ change, site }: GrowthReason, shared: boolean): string {
  if (!change || change.change === "unknown") return "";
  // The change's own text has the whole finding's figure, which is not this line's.
  return ` · ${site || shared ? change.change : change.text}`;
}

function holderText(findings: Finding[]): string {
  const held = `holds ${formatBytes(findings.reduce((sum, finding) => sum + finding.bytes, 0))}`;
  const rate = findings[0]?.holder?.entriesPerIteration;
  return rate && rate > 0 ? `${held}, +${formatQuantity(rate, "entry", "entries")} / iteration` : held;
}

function compilationText({ count, perIteration }: Compilations): string {
  if (perIteration === null) return formatQuantity(count, "compilation");
  return `${formatQuantity(perIteration, "compilation")} / iteration`;
}

function growthOf(reasons: Reason[]): Growth {
  const parts = reasons.flatMap((reason) => ("growth" in reason ? reason.growth : []));
  return combine(parts, (total, part) => total + part);
}

function combine(parts: Growth[], step: (result: number, next: number) => number): Growth {
  const total = (field: keyof Growth) => parts.map((part) => part[field] ?? 0).reduce(step);
  const ifKnown = (field: keyof Growth) => (parts.some((part) => part[field] === null) ? null : total(field));
  return {
    bytes: total("bytes"),
    blocks: total("blocks"),
    bytesPerIteration: ifKnown("bytesPerIteration"),
    blocksPerIteration: ifKnown("blocksPerIteration"),
    bytesPerSecond: ifKnown("bytesPerSecond"),
    blocksPerSecond: ifKnown("blocksPerSecond"),
  };
}
