// The terminal's summary as leakline.pyz shows it under a cell. It runs in Node, or else in the notebook's own page.
import { reportOn } from "../../core/analyse";
import { parseRun } from "../../formats/run-file/reader";
import { summaryOf } from "../printing/summary";
import { setFolder } from "./without-node";

const WIDTH = 110;

export function summarise(runFile: string): string {
  const report = reportOn(parseRun(runFile));
  setFolder(report.run.command?.cwd ?? "");
  // A recording that is still going on has not been cut short.
  return summaryOf(
    { ...report, complete: report.complete || report.run.exit === null },
    {},
    { width: WIDTH, colour: false },
  );
}
