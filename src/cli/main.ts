import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { UserError } from "../core/user-error";
import { addAttachCommand } from "./commands/attach";
import { addCompareCommand } from "./commands/compare";
import { addImportCommand } from "./commands/import";
import { addLanguageServerCommand } from "./commands/language-server";
import { addNativeStacksCommand } from "./commands/native-stacks";
import { addReportCommand } from "./commands/report";
import { addRunCommand } from "./commands/run";
import { addVariantsCommand } from "./commands/variants";
import { EXIT_STATUS } from "./exit-status";
import { printMessage } from "./printing/terminal";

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
