// The entries in Problems: an error where the run died, a warning for each leak, and notes for the lines around those.

import { type Diagnostic, type DiagnosticRelatedInformation, DiagnosticSeverity } from "vscode-languageserver";
import { isNotebook } from "../../core/model/source";
import type { Site } from "../../core/model/stacks";
import { describeEnding } from "../../core/wording/ending";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import { growthProblem, iterationName } from "../../core/wording/marks";
import { formatGrowth, formatRate, formatSite } from "../../core/wording/units";
import { isOpenQuestion, type Reason, textOf } from "../marks/marks";
import { type PlacedMark, type Placement, rangeOf } from "../marks/placement";
import { isCellUri } from "../source/open-sources";

export const SOURCE = "Leakline";
const { Error: FAULT, Warning: WARNING, Information: NOTE } = DiagnosticSeverity;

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
    // A notebook that is not open has no cells to list them under.
    const marks = placement.marksIn(key).filter(({ deleted, uri }) => !deleted && !isNotebook(uri));
    for (const placed of marks) {
      const firstHolder = placed.mark.reasons.find(({ role }) => role === "holder");
      const listed = placed.mark.reasons
        .filter(isListed)
        .filter((reason) => reason.role !== "holder" || reason === firstHolder);
      const diagnostics = listed.map((reason) => diagnosticOf(reason, placed, placement));
      byUri.set(placed.uri, [...(byUri.get(placed.uri) ?? []), ...diagnostics]);
    }
  }
  return byUri;
}

type ListedReason = Exclude<Reason, { role: "peak" | "unproven" }>;

function isListed(reason: Reason): reason is ListedReason {
  if (reason.role !== "growth") return ["ending", "holder", "compilation"].includes(reason.role);
  const { finding, site } = reason;
  if (finding.reason === "leftover") return !site;
  if (finding.trend !== "leak") return isOpenQuestion(finding) && (!site || site === mainSiteOf(finding));
  return !site || site.isUser || finding.sites.slice(0, LISTED_SITES).includes(site);
}

function diagnosticOf(reason: ListedReason, placed: PlacedMark, placement: Placement): Diagnostic {
  const { report } = placed.owner;
  const related = (site: Site | null | undefined, message: string): DiagnosticRelatedInformation[] => {
    const place = site && placement.locate(placed.owner.run, site);
    if (!place || (place.uri === placed.uri && place.line === placed.line)) return [];
    return [{ location: { uri: place.uri, range: rangeOf(place) }, message }];
  };
  const entry = (
    severity: DiagnosticSeverity,
    code: string,
    message: string,
    links: DiagnosticRelatedInformation[][],
  ) => ({
    range: rangeOf(placed),
    severity: placed.stale ? NOTE : severity,
    source: SOURCE,
    code,
    message: placed.stale
      ? `${message} The ${isCellUri(placed.uri) ? "cell" : "file"} has changed since this run.`
      : message,
    relatedInformation: links.flat(),
  });

  if (reason.role === "ending") return entry(FAULT, report.death ?? "crash", describeEnding(report) ?? "", []);
  if (reason.role === "compilation") {
    const { explanation, hint } = reason.compilations.warning ?? {};
    return entry(WARNING, "recompiles", `${explanation} ${hint}`, []);
  }
  const { finding } = reason;
  const main = mainSiteOf(finding);
  const per = iterationName(report, finding);
  if (reason.role === "holder") {
    const held = placed.mark.reasons.filter((each) => each.role === "holder");
    const links = held.map((each) => related(mainSiteOf(each.finding), "The leaked memory is allocated here."));
    return entry(NOTE, "holder", `${containerOf(finding)} ${textOf(report, held)}.`, links);
  }
  if (finding.reason === "leftover") return entry(NOTE, "leftover", `${finding.explanation} ${finding.hint}`, []);
  const toHolder = related(finding.holder?.definition, `${containerOf(finding)} is defined here.`);
  if (reason.site && reason.site !== main) {
    const message = `Allocates ${formatGrowth(reason.growth, per)}, for the leak at ${formatSite(main as Site)}.`;
    return entry(NOTE, "allocation", message, [related(main, "The leak starts here."), toHolder]);
  }
  // The editor puts these links above our hover, so the user's lines that add a trifle are left to that.
  const toSites = finding.sites
    .filter(({ isUser }) => !isUser)
    .slice(0, LISTED_SITES)
    .map((site) => related(site, `${site.function} allocates ${formatRate(site, per)}.`));
  const message = growthProblem(finding, reason.site ? finding : reason.growth, per);
  return entry(finding.trend === "leak" ? WARNING : NOTE, finding.trend, message, [toHolder, ...toSites]);
}
