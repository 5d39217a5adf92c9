// Clicks through the installed .vsix as a new user would. The steps follow on from each other.
import { describe } from "vitest";
import { hasCodeServer } from "./code-server";
import { ATTACHING_FILES, attachingSteps } from "./steps/attaching";
import { DEBUGGER_FILES, debuggerSteps } from "./steps/debugger";
import { FIRST_RUN_FILES, firstRunSteps } from "./steps/first-runs";
import { INTERRUPTION_FILES, interruptionSteps } from "./steps/interruptions";
import { NOTEBOOK_FILES, notebookSteps } from "./steps/notebooks";
import { OTHER_SOURCE_FILES, otherSourceSteps } from "./steps/other-sources";
import { openSharedEditor } from "./steps/shared-editor";

describe.skipIf(!hasCodeServer)("the installed extension", () => {
  openSharedEditor({
    ...FIRST_RUN_FILES,
    ...INTERRUPTION_FILES,
    ...OTHER_SOURCE_FILES,
    ...DEBUGGER_FILES,
    ...NOTEBOOK_FILES,
    ...ATTACHING_FILES,
  });
  firstRunSteps();
  interruptionSteps();
  otherSourceSteps();
  debuggerSteps();
  notebookSteps();
  attachingSteps();
});
