import type { CodeLens, Command } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import type { PhaseSummary } from "../../core/model/phase";
import type { Report } from "../../core/model/report";
import { type Site, siteKey } from "../../core/model/stacks";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import { formatPhaseCount } from "../../core/wording/marks";
import { formatSite } from "../../core/wording/units";
import { COMMANDS, JUDGED_RUNS } from "../../protocol/language-server";
import { isOpenQuestion } from "../marks/marks";
import type { PlacedMark, Placement } from "../marks/placement";
import type { MarkedRun } from "../runs/run-set";
import { fileKey } from "../source/file-identity";
import { isCellUri, keyOfUri } from "../source/open-sources";
import { entryLine, testsIn } from "../source/outline";

const MAX_NAME_LENGTH = 40;

/** `hosted` adds the lenses whose commands only the extension has. */
export function codeLensesOf(document: TextDocument, placement: Placement, hosted: boolean): CodeLens[] {
  const lenses: CodeLens[] = [];
  const add = (line: number, command: Command) => {
    const position = { line, character: 0 };
    // A title draws `$(name)` as an icon, so the program's text must not hold that.
    const title = command.title.replaceAll("$(", "$ (");
    lenses.push({ range: { start: position, end: position }, command: { ...command, title } });
  };
  const key = keyOfUri(document.uri);

  const isCell = isCellUri(document.uri);
  const isOfThis = ({ report }: MarkedRun) => fileKey(report.run.command?.script ?? "") === key;
  if (hosted && isCell && document.getText().trim() && placement.runs.some(isOfThis)) {
    const title = `Run this cell ${JUDGED_RUNS} times and judge it`;
    add(0, { title, command: COMMANDS.judgeCell, arguments: [document.uri] });
  }

  for (const placed of placement.marksAt(document.uri)) {
    const { run, report } = placed.owner;
    if (report.run.command && !report.notebook)
      add(placed.line, { title: "Rerun", command: COMMANDS.rerun, arguments: [run.runFile] });
    if (hosted && placed.mark.kind !== "harmless")
      for (const command of linksOf(placed, placement)) add(placed.line, command);
  }

  if (isCell) return lenses;

  const isLibrary = /[\\/]((site|dist)-packages|lib[\\/]python3[^\\/]*)[\\/]/i.test(key);
  const entry = isLibrary ? null : entryLine(document);
  if (entry !== null)
    add(entry, { title: "Profile memory growth", command: COMMANDS.profile, arguments: [document.uri] });
  for (const { line, name } of hosted && !isLibrary ? testsIn(document) : []) {
    add(line, { title: "Profile this test", command: COMMANDS.profileTest, arguments: [document.uri, name] });
  }

  const latest = placement.runs.at(-1);
  if (hosted && latest?.report.run.command && !latest.run.live && !latest.report.notebook) {
    const { report } = latest;
    const choose = (title: string) => ({ title, command: COMMANDS.chooseStep, arguments: [document.uri] });
    for (const phase of countedPhases(report)) {
      const counted = phase.site && fileKey(phase.site.file) === key && placement.locate(latest.run, phase.site);
      if (counted && !counted.deleted) add(counted.line, choose(`${formatPhaseCount(phase)} counted · Change…`));
    }
    const hasFailed = report.death || report.crash;
    if (!report.loop && !hasFailed && entry !== null && fileKey(report.run.command?.script ?? "") === key) {
      add(entry, choose("Choose what counts as an iteration…"));
    }
  }
  return lenses;
}

/** Those that the marks' rates are per, or else the main one. Of several entries to one loop, the first. */
function countedPhases({ phases, findings, loop }: Report): PhaseSummary[] {
  const isAt = ({ site }: PhaseSummary, other: Site | null) => site && other && siteKey(site) === siteKey(other);
  const growing = phases.filter(({ id }) => findings.some((each) => each.phase === id && isOpenQuestion(each)));
  const wanted = growing.length > 0 ? growing : phases.filter((phase) => isAt(phase, loop));
  return wanted.filter((phase) => phase === wanted.find((other) => isAt(other, phase.site)));
}

/** The figure again, since a long line pushes its annotation out of sight, and links to the related lines. */
function linksOf(placed: PlacedMark, placement: Placement): Command[] {
  const { run } = placed.owner;
  const linkTo = (site: Site | null | undefined, title: (where: string) => string): Command[] => {
    const place = site && placement.locate(run, site);
    if (!place || (place.uri === placed.uri && place.line === placed.line)) return [];
    const where = formatSite({ file: place.path, line: place.line + 1 });
    return [{ title: title(where), command: COMMANDS.openSource, arguments: [place.path, place.line + 1] }];
  };
  const reason = placed.mark.reasons[0];
  if (reason?.role === "holder") return linkTo(mainSiteOf(reason.finding), (where) => `Allocated at ${where}`);
  const figure = { title: placed.mark.headline + (placed.stale ? " (stale)" : ""), command: COMMANDS.showPanel };
  if (reason?.role !== "growth") return [{ ...figure, arguments: [run.runFile] }];
  const { finding } = reason;
  return [
    { ...figure, arguments: [run.runFile, finding.id] },
    ...(reason.site && !reason.site.isUser ? linkTo(finding.userSite, (where) => `Called from ${where}`) : []),
    ...linkTo(finding.holder?.definition, () => `Held by ${shorten(containerOf(finding))}`),
  ];
}

function shorten(name: string): string {
  return name.length > MAX_NAME_LENGTH ? `…${name.slice(-MAX_NAME_LENGTH)}` : name;
}
