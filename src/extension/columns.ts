// Where to open something, so that it covers nothing that the user is reading.
import * as vscode from "vscode";

/** The `preferred` column if it is free, else the first that is, else a new one on the right. */
export function freeColumn(preferred?: vscode.ViewColumn): vscode.ViewColumn {
  const { all } = vscode.window.tabGroups;
  const free = all.filter((group) => !showsPython(group) && !showsOwnPage(group)).map(({ viewColumn }) => viewColumn);
  return free.find((column) => column === preferred) ?? free[0] ?? all.length + 1;
}

/** Where a source file goes: beside the walkthrough and the panel, not over them. */
export function sourceColumn(): vscode.ViewColumn {
  const { all } = vscode.window.tabGroups;
  const isFree = ({ activeTab }: vscode.TabGroup) => !activeTab || activeTab.input instanceof vscode.TabInputText;
  return all.find(isFree)?.viewColumn ?? all.length + 1;
}

function showsPython({ activeTab, viewColumn }: vscode.TabGroup): boolean {
  // The interactive window is a notebook, though its tab is not.
  const showsNotebook = vscode.window.visibleNotebookEditors.some((editor) => editor.viewColumn === viewColumn);
  const input = activeTab?.input;
  const isShown = ({ uri, languageId }: vscode.TextDocument) =>
    input instanceof vscode.TabInputText && languageId === "python" && uri.toString() === input.uri.toString();
  return showsNotebook || input instanceof vscode.TabInputNotebook || vscode.workspace.textDocuments.some(isShown);
}

/** The editor's own pages, such as a walkthrough, are the tabs that it does not describe. */
function showsOwnPage({ activeTab }: vscode.TabGroup): boolean {
  return activeTab !== undefined && activeTab.input === undefined;
}
