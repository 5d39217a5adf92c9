import type { Command } from "commander";

interface ImportOptions {
  out: string;
  python?: string;
  quiet?: boolean;
}

export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("make a run from tracemalloc or guppy output, Snapshot.dump() files or memray captures")
    .argument("<file...>", "the evidence, in the order that it was taken; - is standard input")
    .requiredOption("--out <file>", "the run file to write")
    .option(
      "--python <exe>",
      "the interpreter whose libraries the printed paths name, and whose memray reads a capture",
    )
    .option("--quiet", "print no summary")
    .action(importFiles);
}

async function importFiles(files: string[], { out, python, quiet }: ImportOptions): Promise<void> {
  const { importRun } = await import("../../runner/service/import");
  const inputs = files.map((path) => ({ path }));
  await importRun(inputs, { out, python, distFolder: __dirname, folders: [process.cwd()] });
  if (!quiet) await summariseRunFile(out);
}

export async function summariseRunFile(runFile: string): Promise<void> {
  const { reportOnFiles } = await import("../../runner/service/report");
  const { printSummary } = await import("../printing/summary");
  await printSummary(process.stderr, await reportOnFiles([runFile]), { runFile });
}
