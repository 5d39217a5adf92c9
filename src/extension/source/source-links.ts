// Makes a link of each `file:line` in tracemalloc's and guppy's text, in an editor and in the terminal.
import * as vscode from "vscode";
import { findSourceLinks, type SourceLink } from "../../formats/source-links";
import { createPathMapper } from "../../runner/store/path-mapping";
import { registerCommand } from "../commands/register";
import { localLibraryRoots } from "../launching/interpreter";
import type { Services } from "../services";
import { workspaceFolders } from "../workspace";
import { openSource } from "./open-source";

const OPEN_PRINTED = "leakline.openPrintedSource";
const MAX_LINKS = 10_000;
/** Other lines are left to the terminal's own links, which know its folder. */
const TRACEMALLOC_LINE = /: size=|\.\.\.[\\/]|<Frame filename=|#\d+: .*:\d+: [\d.]+ \w?i?B/;

export function registerSourceLinks(services: Services): void {
  /** The file is looked for only on a click, since finding a library's may start Python. */
  async function open(printed: string, line: number): Promise<void> {
    const find = (libraryRoots: string[]) => createPathMapper({ workspaceFolders: workspaceFolders(), libraryRoots });
    await openSource(find(await localLibraryRoots(services.distFolder))(printed), line);
  }
  registerCommand(services, OPEN_PRINTED, open);

  services.context.subscriptions.push(
    vscode.languages.registerDocumentLinkProvider("tracemalloc", {
      provideDocumentLinks: (document) =>
        findSourceLinks(document.getText())
          .slice(0, MAX_LINKS)
          .map(({ start, end, file, line }) => {
            const query = JSON.stringify([file, line]).replaceAll("%", "\\u0025");
            const target = vscode.Uri.from({ scheme: "command", path: OPEN_PRINTED, query });
            const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
            return { range, target, tooltip: "Open the source" };
          }),
    }),
    vscode.window.registerTerminalLinkProvider({
      provideTerminalLinks: ({ line: text }) =>
        (TRACEMALLOC_LINE.test(text) ? findSourceLinks(text) : []).map((link) => {
          return { ...link, startIndex: link.start, length: link.end - link.start, tooltip: "Open the source" };
        }),
      handleTerminalLink: ({ file, line }: vscode.TerminalLink & SourceLink) =>
        vscode.commands.executeCommand(OPEN_PRINTED, file, line),
    }),
  );
}
