// Runs one program in several ways, in turn, and shows the table.
import * as vscode from "vscode";
import { variantsOf } from "../../core/comparison/variants";
import { UserError } from "../../core/user-error";
import type { LaunchRequest } from "../../protocol/launch";
import { runVariants } from "../../runner/service/variants";
import { programName, recordToVerdict } from "../launching/profiler";
import { showVariantTable } from "../panels/variant-table";
import { withCancellableProgress } from "../progress";
import type { Services } from "../services";
import { requireTrust } from "../workspace";
import { requestForScript } from "./profile";
import { answerTo, registerCommand } from "./register";
import { parseVariantLine } from "./variant-line";

const LAST_LINE_KEY = "variants";

export function registerVariantsCommands(services: Services): void {
  registerCommand(services, "leakline.runVariants", (base: LaunchRequest, plan: unknown) => run(services, base, plan));
  registerCommand(services, "leakline.compareVariants", async (script?: vscode.Uri) => {
    const base = requestForScript(script);
    const { workspaceState } = services.context;
    const line = await answerTo(
      vscode.window.showInputBox({
        title: `Compare variants of ${programName(base)}`,
        prompt:
          "Separate the variants with |, and the axes of a matrix with ;. A variant is arguments, with any env:NAME=VALUE or python:PATH; an empty one runs the script as it is.",
        placeHolder: "--mode a | --mode b ; | --fixed",
        value: workspaceState.get(LAST_LINE_KEY),
        ignoreFocusOut: true,
        validateInput: (text) => (text.includes("|") ? undefined : "Name at least two variants, with | between them."),
      }),
    );
    await workspaceState.update(LAST_LINE_KEY, line);
    return run(services, base, parseVariantLine(line));
  });
}

async function run(services: Services, base: LaunchRequest, plan: unknown) {
  requireTrust();
  const variants = variantsOf(plan);
  if (variants.length === 0) throw new UserError('There are no variants to run. Add "variants" or "matrix".');
  const title = `Variants of ${programName(base)}`;
  const results = await withCancellableProgress(title, (signal, report) => {
    let stage = "";
    const onProgress = (message: string) => report(`${stage} · ${message}`);
    return runVariants(base, variants, {
      signal,
      onStart(variant, index) {
        stage = `${index + 1} of ${variants.length}, ${variant.name}`;
      },
      run: (request) => recordToVerdict(services, request, { baseline: null, signal, onProgress }),
    });
  });
  const rows = results.map(({ name, runFile, error }) => ({ name, runFile, error }));
  if (rows.length > 0) await showVariantTable(services, { title, rows });
  return results;
}
