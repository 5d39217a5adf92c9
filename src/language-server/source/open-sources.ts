// The text of files and of notebooks' cells as the user has it now: in the editor, or else on disk.
import { type Connection, NotebookDocuments, TextDocuments } from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { isNotebook } from "../../core/model/source";
import { readNotebook } from "../../runner/notebook/notebook-program";
import { fileKey, isLocalPath } from "./file-identity";

export interface CellNow {
  /** Null in a notebook that is not open. */
  uri: string | null;
  id: string | null;
  text: string;
}

/** What marks are placed on. */
export interface PresentSources {
  documentAt(path: string): TextDocument | undefined;
  /** Of all kinds, in order. */
  cellsOf(notebook: string): CellNow[];
}

export class OpenSources implements PresentSources {
  /** Cells among them. */
  readonly documents = new TextDocuments(TextDocument);
  private readonly notebooks = new NotebookDocuments(this.documents);
  /** By `fileKey`. */
  private readonly notebookUris = new Map<string, string>();

  listen(connection: Connection): void {
    this.documents.listen(connection);
    this.notebooks.listen(connection);
    this.notebooks.onDidOpen(({ uri }) => this.notebookUris.set(keyOfUri(uri), uri));
  }

  /** Also when cells are only moved. */
  onDidChange(listener: () => void): void {
    this.documents.onDidChangeContent(listener);
    this.notebooks.onDidChange(listener);
  }

  documentAt(path: string): TextDocument | undefined {
    const key = fileKey(path);
    return this.documents.all().find(({ uri }) => !this.notebooks.getNotebookCell(uri) && keyOfUri(uri) === key);
  }

  cellsOf(path: string): CellNow[] {
    const notebook = this.notebooks.getNotebookDocument(this.notebookUris.get(fileKey(path)) ?? "");
    if (!notebook) return cellsOnDisk(path);
    return notebook.cells.map(({ document: uri, metadata }) => {
      const { id } = (metadata ?? {}) as { id?: unknown };
      return { uri, id: typeof id === "string" ? id : null, text: this.documents.get(uri)?.getText() ?? "" };
    });
  }
}

export function cellsOnDisk(path: string): CellNow[] {
  try {
    return isLocalPath(path) ? readNotebook(path).cells.map(({ id, text }) => ({ uri: null, id, text })) : [];
  } catch {
    return [];
  }
}

/** A cell's is its notebook's. */
export function keyOfUri(uri: string): string {
  return fileKey(URI.parse(uri).fsPath);
}

export const isCellUri = (uri: string) => isNotebook(URI.parse(uri).path);
