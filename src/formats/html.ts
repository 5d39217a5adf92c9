// The panel as one page that needs no editor and no network.

import type { Comparison } from "../core/comparison/changes";
import type { Analysis } from "../core/model/charts";

export interface ExportedView {
  title: string;
  analysis: Analysis | null;
  baseline?: { title: string; analysis: Analysis; comparison: Comparison } | null;
}

/** The text of dist/webview.js and dist/webview.css. */
export interface PanelAssets {
  script: string;
  style: string;
}

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'";

export function renderHtml({ title, analysis, baseline = null }: ExportedView, assets: PanelAssets): string {
  return `<!doctype html>
<html lang="en" class="exported">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeText(title)} · Leakline</title>
<style>${assets.style}</style>
</head>
<body>
<div id="root"></div>
<noscript>${escapeText(analysis?.report.summary ?? "")} Turn on JavaScript to see the whole report.</noscript>
<script id="view" type="application/json">${escapeJson({ title, analysis, baseline })}</script>
<script>${assets.script}</script>
</body>
</html>
`;
}

function escapeText(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Inside a script element `</script` ends it and `<!--` changes how it is parsed, so no `<` may remain. */
function escapeJson(value: unknown): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c");
}
