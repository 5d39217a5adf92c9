// The entries in Problems: a warning for each leak, and notes for its holder and its largest library lines.

import { type Diagnostic, type DiagnosticRelatedInformation, DiagnosticSeverity } from "vscode-languageserver";
import type { Finding, Growth } from "../../core/model/report";
import type { Site } from "../../core/model/stacks";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import { formatGrowth, formatRate, formatSite } from "../../core/wording/units";
import { type Reason, textOf } from "../marks/marks";
import { type PlacedMark, type Placement, rangeOf } from "../marks/placement";

/** One leak can be spread over hundreds of library lines. */
const LISTED_SITES = 3;

/** By URI, for open and closed files alike. */
export function diagnosticsOf(placement: Placement): Map<string, Diagnostic[]> {
  const keys = new Set<string>();
  for (const { marks } of placement.runs) {
    for (const [key, inFile] of marks) if (inFile.some((mark) => mark.reasons.some(isListed))) keys.add(key);
  }
  const byUri = new Map<string, Diagnostic[]>();
  for (const key of keys) {
    const marks = placement.marksIn(key).filter(({ deleted }) => !deleted);
    const diagnostics = marks.flatMap((placed) => {
      const firstHolder = placed.mark.reasons.find(({ role }) => role === "holder");
      const listed = placed.mark.reasons.filter((reason) =>
        reason.role === "holder" ? reason === firstHolder : isListed(reason),
      );
      return listed.map((reason) => diagnosticOf(reason, placed, placement));
    });
    if (marks[0]) byUri.set(marks[0].uri, diagnostics);
  }
  return byUri;
}

function isListed(reason: Reason): boolean {
  if (reason.role !== "growth") return reason.role !== "fixed";
  const { finding, site } = reason;
  return finding.trend === "leak" && (!site || site.isUser || finding.sites.slice(0, LISTED_SITES).includes(site));
}

function diagnosticOf(reason: Reason, placed: PlacedMark, placement: Placement): Diagnostic {
  const related = (site: Site | null | undefined, message: string): DiagnosticRelatedInformation[] => {
    const place = site && placement.locate(placed.owner.run, site);
    if (!place || (place.uri === placed.uri && place.line === placed.line)) return [];
    return [{ location: { uri: place.uri, range: rangeOf(place) }, message }];
  };
  const entry = (isWarning: boolean, code: string, message: string, links: DiagnosticRelatedInformation[][]) => ({
    range: rangeOf(placed),
    severity: isWarning && !placed.stale ? DiagnosticSeverity.Warning : DiagnosticSeverity.Information,
    source: "Leakline",
    code,
    message: placed.stale ? `${message} The file has changed since this run.` : message,
    relatedInformation: links.flat(),
  });

  if (reason.role === "compilation") {
    const { explanation, hint } = reason.compilations.warning ?? {};
    return entry(true, "recompiles", `${explanation} ${hint}`, []);
  }
  const { finding } = reason;
  const main = mainSiteOf(finding);
  if (reason.role === "holder") {
    const held = placed.mark.reasons.filter((each) => each.role === "holder");
    const links = held.map((each) => related(mainSiteOf(each.finding), "The leaked memory is allocated here."));
    return entry(false, "holder", `${containerOf(finding)} ${textOf(held)}.`, links);
  }
  const toHolder = related(finding.holder?.definition, `${containerOf(finding)} is defined here.`);
  if (reason.site && reason.site !== main) {
    const message = `Allocates ${formatGrowth(reason.growth)}, for the leak at ${formatSite(main as Site)}.`;
    return entry(false, "allocation", message, [related(main, "The leak starts here."), toHolder]);
  }
  // The editor puts these links above our hover, so the user's lines that add a trifle are left to that.
  const toSites = finding.sites
    .filter(({ isUser }) => !isUser)
    .slice(0, LISTED_SITES)
    .map((site) => related(site, `${site.function} allocates ${formatRate(site)}.`));
  return entry(true, "leak", leakMessage(finding, reason.site ? finding : reason.growth), [toHolder, ...toSites]);
}

function leakMessage(finding: Finding, growth: Growth): string {
  const memory =
    finding.memory === "python" ? "Memory" : finding.memory === "native" ? "Native memory" : "Device memory";
  return `${memory} leak: ${formatGrowth(growth)}.${finding.heldBy ? ` Held by ${finding.heldBy}.` : ""}`;
}
