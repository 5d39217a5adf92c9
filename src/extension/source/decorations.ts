// Draws the language server's annotations: text after the line, a gutter icon and a mark in the overview ruler.
import * as vscode from "vscode";
import type { Annotation, MarkKind } from "../../protocol/language-server";
import type { LanguageServer } from "../language-client";
import { onSettingsChange, setting } from "../settings";

const STALE_COLOR = "leakline.mutedForeground";
const STYLES: Record<MarkKind, { color: string; icon: string | null }> = {
  ending: { color: "errorForeground", icon: "ending" },
  leak: { color: "leakline.leakForeground", icon: "leak" },
  compilation: { color: "leakline.leakForeground", icon: "leak" },
  holder: { color: "leakline.holderForeground", icon: "holder" },
  undecided: { color: "leakline.undecidedForeground", icon: "undecided" },
  peak: { color: "leakline.peakForeground", icon: "peak" },
  fixed: { color: "leakline.fixedForeground", icon: "fixed" },
  harmless: { color: STALE_COLOR, icon: null },
};

export class Decorations {
  /** By URI. */
  private readonly annotations = new Map<string, { version: number; annotations: Annotation[] }>();
  private readonly types = new Map<string, vscode.TextEditorDecorationType>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    server: LanguageServer,
  ) {
    const drawAll = () => {
      for (const editor of vscode.window.visibleTextEditors) this.draw(editor);
    };
    context.subscriptions.push(
      server.onAnnotations(({ uri, ...annotations }) => {
        this.annotations.set(uri.toString(), annotations);
        drawAll();
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.annotations.delete(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(drawAll),
      vscode.debug.onDidChangeActiveDebugSession(drawAll),
      vscode.debug.onDidChangeBreakpoints(drawAll),
      onSettingsChange(drawAll),
    );
  }

  annotationsIn(uri: vscode.Uri): Annotation[] {
    return this.annotations.get(uri.toString())?.annotations ?? [];
  }

  private draw(editor: vscode.TextEditor): void {
    const { document } = editor;
    const known = this.annotations.get(document.uri.toString());
    // The editor itself moves what is drawn until the server has caught up with the typing.
    if (!known || (known.version !== document.version && known.annotations.length > 0)) return;

    const drawn = new Map([...this.types.values()].map((type) => [type, [] as vscode.DecorationOptions[]]));
    const add = (type: vscode.TextEditorDecorationType, options: vscode.DecorationOptions) =>
      drawn.get(type)?.push(options) ?? drawn.set(type, [options]);
    for (const { line, kind, text, stale } of known.annotations) {
      const { end } = document.lineAt(line).range;
      const range = new vscode.Range(end, end);
      const { color, icon } = STYLES[kind];
      const after = setting("annotations") ? { contentText: text } : undefined;
      add(this.textType(stale ? STALE_COLOR : color, stale), { range, renderOptions: { after } });
      if (icon && gutterIsFree(document.uri, line)) add(this.iconType(stale ? "stale" : icon), { range });
    }
    for (const [type, options] of drawn) editor.setDecorations(type, options);
  }

  private textType(colorId: string, stale: boolean): vscode.TextEditorDecorationType {
    const color = new vscode.ThemeColor(colorId);
    return this.type(`${colorId} ${stale}`, {
      after: { color, margin: "0 0 0 2ch", fontStyle: stale ? "italic" : "normal" },
      overviewRulerColor: color,
      overviewRulerLane: vscode.OverviewRulerLane.Center,
    });
  }

  private iconType(icon: string): vscode.TextEditorDecorationType {
    return this.type(icon, { gutterIconPath: this.context.asAbsolutePath(`media/gutter/${icon}.svg`) });
  }

  private type(key: string, options: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
    let type = this.types.get(key);
    if (!type) {
      type = vscode.window.createTextEditorDecorationType(options);
      this.types.set(key, type);
      this.context.subscriptions.push(type);
    }
    return type;
  }
}

/** An icon in the gutter swallows the click that sets or removes a breakpoint. */
function gutterIsFree(uri: vscode.Uri, line: number): boolean {
  if (!setting("gutterIcons") || vscode.debug.activeDebugSession) return false;
  return !vscode.debug.breakpoints.some(
    (point) =>
      point instanceof vscode.SourceBreakpoint &&
      point.location.range.start.line === line &&
      point.location.uri.toString() === uri.toString(),
  );
}
