import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { UserError } from "../core/user-error";
import { addAttachCommand } from "./attach";
import { addCompareCommand } from "./compare";
import { EXIT_STATUS } from "./exit-status";
import { addImportCommand } from "./import";
import { addLanguageServerCommand } from "./language-server";
import { addNativeStacksCommand } from "./native-stacks";
import { addReportCommand } from "./report";
import { addRunCommand } from "./run";
import { printMessage } from "./terminal";
import { addVariantsCommand } from "./variants";

const program = new Command("leakline")
  .description("Find memory leaks in Python programs: which line, how fast, and what holds the memory.")
  .version(version)
  .enablePositionalOptions()
  .exitOverride();

addRunCommand(program);
addAttachCommand(program);
addReportCommand(program);
addCompareCommand(program);
addVariantsCommand(program);
addImportCommand(program);
addNativeStacksCommand(program);
addLanguageServerCommand(program);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    // Commander has already printed its message, or the help.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_STATUS.userError;
  } else if (error instanceof UserError) {
    printMessage(error.message);
    process.exitCode = EXIT_STATUS.userError;
  } else {
    console.error("leakline: this is a fault in Leakline; please report it.\n", error);
    process.exitCode = EXIT_STATUS.internalError;
  }
});
