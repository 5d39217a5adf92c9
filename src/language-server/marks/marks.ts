// Which lines a report marks, and what each says. Lines are those of the recording.
import type { Comparison, FindingChange } from "../../core/comparison/changes";
import type { Compilations } from "../../core/model/device-sample";
import type { PeakSite } from "../../core/model/peak";
import type { AllocationSite, Finding, Growth, PhaseGrowth, Report } from "../../core/model/report";
import { type Site, siteKey } from "../../core/model/stacks";
import { endingTitle } from "../../core/wording/ending";
import { mainSiteOf } from "../../core/wording/finding-names";
import { compilationMark, fixedMark, growthMark, holderMark, iterationName } from "../../core/wording/marks";
import { peakMark } from "../../core/wording/peak";
import { inLowerCase } from "../../core/wording/run-headline";
import { formatRate } from "../../core/wording/units";
import { MARK_KINDS, type MarkKind } from "../../protocol/language-server";

/** Of a finding, or of the peak. */
const MIN_SHARE = 0.1;
const GOOD_NEWS: MarkKind[] = ["fixed", "harmless"];

/** One reason to mark a line. A library's line often has several, one for each of the user's lines that reach it. */
export type Reason =
  | GrowthReason
  | { role: "holder"; finding: Finding }
  | { role: "compilation"; compilations: Compilations }
  | { role: "peak"; site: PeakSite }
  /** The run died or crashed here. */
  | { role: "ending" }
  /** The earlier run leaked here. This one does not, but that proves no fix. */
  | { role: "unproven"; change: FindingChange };

export interface GrowthReason {
  role: "growth" | "fixed";
  /** When fixed, the finding of the earlier run. */
  finding: Finding;
  /** The share of this line. */
  growth: PhaseGrowth;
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
    // A single step is no news in a recording, but it is all that an import of two snapshots can show.
    if (finding.trend === "released" || (finding.trend === "one-off" && report.run.command)) continue;
    const change = changes.find(({ after }) => after?.id === finding.id) ?? null;
    // What a cell merely made is told at its own line, and not again in each library that it called.
    const isTold = ([, { site }]: [Site, Share]) => !site || !report.notebook || isOpenQuestion(finding);
    for (const [place, share] of sharesOf(finding).filter(isTold))
      add(place, { role: "growth", finding, change, ...share });
    if (finding.trend === "leak" && finding.holder?.definition) {
      add(finding.holder.definition, { role: "holder", finding });
    }
  }
  for (const change of changes) {
    const finding = change.before;
    if (!finding || change.doubt?.code === "other-program") continue;
    const main = mainSiteOf(finding);
    if (change.change === "fixed") {
      for (const [place, share] of sharesOf(finding)) {
        add(placeEarlier(place), { role: "fixed", finding, change, ...share });
      }
    } else if (main && change.after?.trend !== "leak" && !change.after?.expected) {
      add(placeEarlier(main), { role: "unproven", change });
    }
  }
  for (const compilations of report.compilations) {
    if (compilations.warning) add(compilations.site, { role: "compilation", compilations });
  }
  for (const site of report.peak?.isNotable ? report.peak.sites : []) {
    if (site.share >= MIN_SHARE && !site.isImport) add(site, { role: "peak", site });
  }
  const lastLine = (report.deathDetails ?? report.crash)?.site;
  if (lastLine) add(lastLine, { role: "ending" });
  return [...lines.values()].map(({ file, line, reasons }) => ({ file, line, ...describe(report, reasons) }));
}

/** Growth that the run did not clear, and that the user may know to be expected. */
export function isOpenQuestion({ trend }: Finding): boolean {
  return trend === "leak" || trend === "undecided";
}

function kindOf(reason: Reason): MarkKind {
  if (reason.role === "unproven") return reason.change.change === "absent" ? "harmless" : "undecided";
  if (reason.role !== "growth") return reason.role;
  if (reason.finding.reason === "leftover") return "holder";
  const { trend } = reason.finding;
  return trend === "leak" || trend === "undecided" ? trend : "harmless";
}

type Share = Pick<GrowthReason, "growth" | "site">;

function sharesOf(finding: Finding): [Site, Share][] {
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
function ownShareOf(finding: Finding): PhaseGrowth {
  return combine([finding, ...finding.relatedSites], (whole, part) => whole - part);
}

/** A cache that fills beside a leak adds lines of a byte an iteration. One small block each time may be the cause. */
function isWorthMarking(site: AllocationSite, finding: Finding): boolean {
  if (site === finding.sites[0] || (site.blocksPerIteration ?? 0) >= 0.5) return true;
  return site.bytes >= MIN_SHARE * finding.bytes || site.blocks > MIN_SHARE * finding.blocks;
}

function describe(report: Report, all: Reason[]): Pick<Mark, "kind" | "text" | "headline" | "reasons"> {
  const groups = MARK_KINDS.map((kind) => ({ kind, reasons: all.filter((reason) => kindOf(reason) === kind) })).filter(
    ({ reasons }) => reasons.length > 0,
  );
  const { kind, reasons: leading } = groups[0] as (typeof groups)[number];
  // Beside other news, good news about the same line would mislead; the hover has it. The peak alone is no warning.
  const told = groups.filter((group) => group.kind === kind || kind === "peak" || !GOOD_NEWS.includes(group.kind));
  const texts = told.map(({ reasons }) => textOf(report, reasons));
  const [first] = leading;
  const isLeak = kind === "leak" && first?.role === "growth";
  const headline = isLeak ? formatRate(growthOf(leading), iterationName(report, first.finding)) : (texts[0] as string);
  return { kind, text: texts.join(" · "), headline, reasons: groups.flatMap(({ reasons }) => reasons) };
}

/** For reasons of one kind. */
export function textOf(report: Report, reasons: Reason[]): string {
  const first = reasons[0] as Reason;
  switch (first.role) {
    case "ending":
      return inLowerCase(endingTitle(report) ?? "");
    case "peak":
      return peakMark(first.site);
    case "unproven":
      return first.change.text;
    case "compilation":
      return compilationMark(first.compilations);
    case "holder": {
      const held = reasons.flatMap((each) => (each.role === "holder" ? each.finding : []));
      return holderMark(held, iterationName(report, first.finding));
    }
    case "fixed":
      return fixedMark(growthOf(reasons));
    case "growth": {
      const { finding } = first;
      const change = finding.trend === "leak" ? changeText(first, reasons.length > 1) : "";
      return growthMark(finding, growthOf(reasons), iterationName(report, finding)) + change;
    }
  }
}

function changeText({ change, site }: GrowthReason, shared: boolean): string {
  if (!change || change.change === "unknown") return "";
  // The change's own text has the whole finding's figure, which is not this line's.
  return ` · ${site || shared ? change.change : change.text}`;
}

/** Rates add up only within one phase, so the first finding's phase speaks for the line. */
function growthOf(reasons: Reason[]): PhaseGrowth {
  const shares = reasons.filter((reason) => "growth" in reason);
  const parts = shares.filter(({ finding }) => finding.phase === shares[0]?.finding.phase).map(({ growth }) => growth);
  return combine(parts, (total, part) => total + part);
}

function combine(parts: PhaseGrowth[], step: (result: number, next: number) => number): PhaseGrowth {
  const total = (field: keyof Growth) => parts.map((part) => part[field] ?? 0).reduce(step);
  const ifKnown = (field: keyof Growth) => (parts.some((part) => part[field] === null) ? null : total(field));
  return {
    per: parts[0]?.per,
    bytes: total("bytes"),
    blocks: total("blocks"),
    bytesPerIteration: ifKnown("bytesPerIteration"),
    blocksPerIteration: ifKnown("blocksPerIteration"),
    bytesPerSecond: ifKnown("bytesPerSecond"),
    blocksPerSecond: ifKnown("blocksPerSecond"),
  };
}
