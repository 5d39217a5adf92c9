// The table of several runs: a page whose links name three of our commands.
import { randomBytes } from "node:crypto";
import * as v from "valibot";
import * as vscode from "vscode";
import { COMMANDS, TABULATE, TableRow, type TabulatedRuns } from "../../protocol/language-server";
import { freeColumn } from "../columns";
import type { PanelServices } from "./run-panel";

const PANEL_TYPE = "leakline.variants";
const LINKED_COMMANDS = [COMMANDS.showPanel, "leakline.compareFiles", "leakline.copyText"];

/** The page keeps this with `setState`, so that a reloaded window can draw it again from the run files. */
const TableState = v.object({ title: v.string(), rows: v.array(TableRow) });
type TableState = v.InferOutput<typeof TableState>;

export function registerVariantTables(services: PanelServices): void {
  services.context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, {
      async deserializeWebviewPanel(panel, state) {
        if (v.is(TableState, state)) draw(services, panel, state, await services.server.ask(TABULATE, state));
        else panel.dispose();
      },
    }),
  );
}

export async function showVariantTable(services: PanelServices, state: TableState): Promise<void> {
  const table = await services.server.ask(TABULATE, state);
  draw(services, vscode.window.createWebviewPanel(PANEL_TYPE, state.title, freeColumn()), state, table);
}

function draw(
  { context }: PanelServices,
  { webview }: vscode.WebviewPanel,
  state: TableState,
  table: TabulatedRuns,
): void {
  const media = vscode.Uri.joinPath(context.extensionUri, "media");
  webview.options = { enableScripts: true, enableCommandUris: LINKED_COMMANDS, localResourceRoots: [media] };
  const nonce = randomBytes(16).toString("hex");
  const { title } = state;
  const { header, rows, markdown } = table;
  const first = rows.find(({ outcome }) => outcome);
  const row = ({ name, cells, runFile, outcome }: TabulatedRuns["rows"][number]) => {
    const heading = runFile ? link(name, COMMANDS.showPanel, runFile) : text(name);
    const figures = cells.map((cell) => `<td>${text(cell).replace(/(?<=[\d/]) /g, "&nbsp;")}</td>`).join("");
    return `<tr data-outcome="${outcome ?? "failed"}"><th scope="row">${heading}</th>${figures}</tr>`;
  };
  const changes = rows.flatMap(({ name, runFile, sinceFirst }) => {
    const overlay = runFile && first?.runFile && link("Overlay", "leakline.compareFiles", runFile, first.runFile);
    return sinceFirst ? `<li><b>${text(name)}</b>: ${text(sinceFirst)} ${overlay ?? ""}</li>` : [];
  });
  const failures = rows.flatMap(({ name, error }) => (error ? `<li><b>${text(name)}</b>: ${text(error)}</li>` : []));

  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'; base-uri 'none'">
<title>${text(title)}</title>
<link rel="stylesheet" href="${webview.asWebviewUri(vscode.Uri.joinPath(media, "variant-table.css"))}">
</head>
<body data-state="${text(JSON.stringify(state))}">
<main>
<h1>${text(title)}</h1>
<div class="scrolls" tabindex="0" role="region" aria-label="Figures for each run">
<table>
<thead><tr>${header.map((cell) => `<th scope="col">${text(cell)}</th>`).join("")}</tr></thead>
<tbody>${rows.map(row).join("")}</tbody>
</table>
</div>
<p>${link("Copy as Markdown", "leakline.copyText", markdown)}</p>
${section(`Compared with “${first?.name}”`, changes)}
${section("Failed", failures)}
</main>
<script nonce="${nonce}">acquireVsCodeApi().setState(JSON.parse(document.body.dataset.state));</script>
</body>
</html>`;
}

function section(title: string, items: string[]): string {
  return items.length > 0 ? `<h2>${text(title)}</h2><ul>${items.join("")}</ul>` : "";
}

function link(label: string, command: string, ...args: string[]): string {
  // The editor decodes the query twice, so a percent sign travels as a JSON escape.
  const query = encodeURIComponent(JSON.stringify(args).replaceAll("%", "\\u0025"));
  return `<a href="${text(`command:${command}?${query}`)}">${text(label)}</a>`;
}

function text(raw: string): string {
  return raw.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
