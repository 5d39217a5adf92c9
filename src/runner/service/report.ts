// Analyses run files. That can take seconds, so the extension host leaves it to the language server.
import { analyse, reportOn } from "../../core/analyse";
import type { Analysis } from "../../core/model/charts";
import type { Report } from "../../core/model/report";
import type { ReaderOptions } from "../../formats/run-file/reader";
import { readRunFiles } from "../store/run-file";

/** Several files are the recordings of one run, from several hosts. Throws UserError. */
export async function reportOnFiles(paths: readonly string[], options?: ReaderOptions): Promise<Report> {
  return reportOn(await readRunFiles(paths, options));
}

/** The report with the panel's charts. */
export async function analyseFiles(paths: readonly string[], options?: ReaderOptions): Promise<Analysis> {
  return analyse(await readRunFiles(paths, options));
}
