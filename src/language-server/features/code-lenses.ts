import type { CodeLens, Command } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import type { Site } from "../../core/model/stacks";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import { formatQuantity, formatSite } from "../../core/wording/units";
import { COMMANDS } from "../../protocol/language-server";
import { keyOfUri, type PlacedMark, type Placement } from "../marks/placement";
import { fileKey } from "../source/file-identity";
import { entryLine } from "../source/outline";

const MAX_NAME_LENGTH = 40;

/** `hosted` adds the lenses whose commands only the extension has. */
export function codeLensesOf(document: TextDocument, placement: Placement, hosted: boolean): CodeLens[] {
  const lenses: CodeLens[] = [];
  const add = (line: number, command: Command) => {
    const position = { line, character: 0 };
    lenses.push({ range: { start: position, end: position }, command });
  };
  const key = keyOfUri(document.uri);

  for (const placed of placement.marksIn(key)) {
    const { run, report } = placed.owner;
    if (report.run.command) add(placed.line, { title: "Rerun", command: COMMANDS.rerun, arguments: [run.runFile] });
    if (hosted && placed.mark.kind !== "harmless")
      for (const command of linksOf(placed, placement)) add(placed.line, command);
  }

  const isLibrary = /[\\/]((site|dist)-packages|lib[\\/]python3[^\\/]*)[\\/]/i.test(key);
  const entry = isLibrary ? null : entryLine(document);
  if (entry !== null)
    add(entry, { title: "Profile memory growth", command: COMMANDS.profile, arguments: [document.uri] });

  const latest = placement.runs.at(-1);
  if (hosted && latest?.report.run.command && !latest.run.live) {
    const { loop, run } = latest.report;
    const choose = (title: string) => ({ title, command: COMMANDS.chooseStep, arguments: [document.uri] });
    const counted = loop && fileKey(loop.file) === key ? placement.locate(latest.run, loop) : null;
    if (loop && counted && !counted.deleted) {
      add(counted.line, choose(`${formatQuantity(loop.iterations, "iteration")} counted · Change…`));
    } else if (!loop && entry !== null && fileKey(run.command?.script ?? "") === key) {
      add(entry, choose("Choose what counts as an iteration…"));
    }
  }
  return lenses;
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

/** A title draws `$(name)` as an icon, so the program's text must not hold that. */
function shorten(name: string): string {
  return (name.length > MAX_NAME_LENGTH ? `…${name.slice(-MAX_NAME_LENGTH)}` : name).replaceAll("$(", "$ (");
}
