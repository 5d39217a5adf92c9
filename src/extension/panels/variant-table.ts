// The table of several runs: a page with no script, whose links name three of our commands.
import * as vscode from "vscode";
import { compareVariants, type VariantResult, variantCells } from "../../core/comparison/variant-table";
import { variantsToMarkdown } from "../../formats/markdown";
import { COMMANDS } from "../../protocol/language-server";
import type { Services } from "../services";

const LINKED_COMMANDS = [COMMANDS.showPanel, "leakline.compareFiles", "leakline.copyText"];

export function showVariantTable({ context }: Services, title: string, results: VariantResult[]): void {
  const media = vscode.Uri.joinPath(context.extensionUri, "media");
  const options = { enableCommandUris: LINKED_COMMANDS, localResourceRoots: [media] };
  const { webview } = vscode.window.createWebviewPanel("leakline.variants", title, vscode.ViewColumn.Active, options);
  const [header = [], ...rows] = variantCells(results);
  const first = results.find(({ report }) => report);
  const row = ([name = "", ...cells]: string[], { runFile, report }: VariantResult) => {
    const heading = runFile ? link(name, COMMANDS.showPanel, runFile) : text(name);
    const figures = cells.map((cell) => `<td>${text(cell).replace(/(?<=[\d/]) /g, "&nbsp;")}</td>`).join("");
    return `<tr data-verdict="${report?.verdict ?? "failed"}"><th scope="row">${heading}</th>${figures}</tr>`;
  };
  const changes = compareVariants(results).map(({ after, summary }) => {
    const runFile = results.find(({ name }) => name === after)?.runFile;
    const overlay = runFile && first?.runFile && link("Overlay", "leakline.compareFiles", runFile, first.runFile);
    return `<li><b>${text(after)}</b>: ${text(summary)} ${overlay ?? ""}</li>`;
  });
  const failures = results.flatMap(({ name, error }) => (error ? `<li><b>${text(name)}</b>: ${text(error)}</li>` : []));

  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; base-uri 'none'">
<title>${text(title)}</title>
<link rel="stylesheet" href="${webview.asWebviewUri(vscode.Uri.joinPath(media, "variant-table.css"))}">
</head>
<body>
<main>
<h1>${text(title)}</h1>
<div class="scrolls" tabindex="0" role="region" aria-label="Figures for each run">
<table>
<thead><tr>${header.map((cell) => `<th scope="col">${text(cell)}</th>`).join("")}</tr></thead>
<tbody>${results.map((result, index) => row(rows[index] ?? [], result)).join("")}</tbody>
</table>
</div>
<p>${link("Copy as Markdown", "leakline.copyText", variantsToMarkdown(results))}</p>
${section(`Compared with “${first?.name}”`, changes)}
${section("Failed", failures)}
</main>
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
