// Pushes diagnostics and annotations to the client, and only those that have changed.
import type { Connection, TextDocuments } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { ANNOTATIONS, type AnnotationsParams } from "../protocol/language-server";
import { annotationsOf } from "./features/annotations";
import { diagnosticsOf } from "./features/diagnostics";
import type { Placement } from "./marks/placement";

const DELAY_MS = 60;

export class Publisher {
  private timer: NodeJS.Timeout | undefined;
  private diagnosticsSent = new Map<string, string>();
  private annotationsSent = new Map<string, string>();

  constructor(
    private readonly connection: Connection,
    private readonly documents: TextDocuments<TextDocument>,
    private readonly place: () => Placement,
  ) {}

  schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      const placement = this.place();
      this.publishDiagnostics(placement);
      this.publishAnnotations(placement);
    }, DELAY_MS);
  }

  /** The client drops a closed document's annotations. */
  forget(uri: string): void {
    this.annotationsSent.delete(uri);
    this.schedule();
  }

  private publishDiagnostics(placement: Placement): void {
    const sent = new Map<string, string>();
    for (const [uri, diagnostics] of diagnosticsOf(placement)) {
      sent.set(uri, JSON.stringify(diagnostics));
      if (this.diagnosticsSent.get(uri) !== sent.get(uri)) void this.connection.sendDiagnostics({ uri, diagnostics });
    }
    for (const uri of this.diagnosticsSent.keys()) {
      if (!sent.has(uri)) void this.connection.sendDiagnostics({ uri, diagnostics: [] });
    }
    this.diagnosticsSent = sent;
  }

  private publishAnnotations(placement: Placement): void {
    const sent = new Map<string, string>();
    for (const { uri, version } of this.documents.all()) {
      const params: AnnotationsParams = { uri, version, annotations: annotationsOf(placement.marksAt(uri)) };
      if (params.annotations.length > 0) sent.set(uri, JSON.stringify(params));
      if (this.annotationsSent.get(uri) !== sent.get(uri)) void this.connection.sendNotification(ANNOTATIONS, params);
    }
    this.annotationsSent = sent;
  }
}
