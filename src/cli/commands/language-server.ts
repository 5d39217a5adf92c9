import { createRequire } from "node:module";
import type { Command } from "commander";

export function addLanguageServerCommand(program: Command): void {
  program
    .command("language-server")
    .description("serve diagnostics, hovers and CodeLens to an editor, on standard input and output")
    .option("--stdio", "the only transport; accepted because editors pass it")
    .option("--clientProcessId <pid>", "end when this process does")
    .action(() => {
      // A bundle of its own, which starts when it is loaded.
      createRequire(__filename)("./language-server.js");
    });
}
