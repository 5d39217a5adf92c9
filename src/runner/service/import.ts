// Makes a run file from what was recorded elsewhere. It parses whole files, so it is not for the extension host.
import { createReadStream, createWriteStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { type EvidenceInput, type ImportOptions, importEvidence } from "../store/import-evidence";
import { refuseIfBeingRecorded } from "../store/recorders";
import { readRunFiles } from "../store/run-file";

export { recordNativeStacks } from "../python/memray";

/** From other tools' output. Throws UserError. */
export async function importRun(inputs: EvidenceInput[], options: ImportOptions): Promise<void> {
  await refuseIfBeingRecorded(options.out);
  await importEvidence(inputs, options);
}

/** Appends the recordings of several hosts to `out`, which is empty. Throws UserError. */
export async function joinRuns(paths: readonly string[], out: string): Promise<void> {
  // Once joined, a file that is no run would only count as damaged lines.
  await readRunFiles(paths);
  for (const path of paths) {
    await pipeline(createReadStream(path), createWriteStream(out, { flags: "a" }));
    await appendFile(out, "\n");
  }
}
