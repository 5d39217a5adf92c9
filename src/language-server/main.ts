// The language server. It reads and analyses the run files, so that the editor never waits for that.
import * as v from "valibot";
import { CodeActionKind, createConnection, MarkupKind, TextDocumentSyncKind } from "vscode-languageserver/node";
import { URI } from "vscode-uri";
import { InitializationOptions, RUN_ANALYSED, SET_RUNS, type SetRunsParams } from "../protocol/language-server";
import { codeLensesOf } from "./features/code-lenses";
import { hoverText } from "./features/hover";
import { quickFixesOf } from "./features/quick-fixes";
import { Placement, rangeOf } from "./marks/placement";
import { Publisher } from "./publisher";
import { answerRequests } from "./requests";
import { RecordedSources } from "./runs/recorded-sources";
import { RunSet } from "./runs/run-set";
import { OpenSources } from "./source/open-sources";
import { STANDALONE_COMMANDS, Standalone } from "./standalone";

const connection = createConnection(process.stdin, process.stdout);
const sources = new OpenSources();
const { documents } = sources;

connection.onInitialize(({ initializationOptions, workspaceFolders, rootUri, capabilities }) => {
  const options = v.parse(InitializationOptions, initializationOptions ?? {});
  const runs: RunSet = new RunSet(new RecordedSources(options.sourcesFolder, sources), {
    analysed: (run) => (standalone ? standalone.analysed(run) : void connection.sendNotification(RUN_ANALYSED, run)),
    marksChanged(lensesDiffer) {
      publisher.schedule();
      if (lensesDiffer && capabilities.workspace?.codeLens?.refreshSupport) {
        connection.sendRequest("workspace/codeLens/refresh").catch(() => {});
      }
    },
  });
  const pathsOf = (folders: { uri: string }[]) => folders.map(({ uri }) => URI.parse(uri).fsPath);
  runs.workspaceFolders = pathsOf(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []));
  const place = () => new Placement(runs.marked, sources);
  const publisher = new Publisher(connection, documents, place);
  const standalone = options.hosted ? null : new Standalone(connection, runs, options);

  connection.onInitialized(() => {
    standalone?.start();
    if (!capabilities.workspace?.workspaceFolders) return;
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      const kept = runs.workspaceFolders.filter((folder) => !pathsOf(removed).includes(folder));
      runs.workspaceFolders = [...kept, ...pathsOf(added)];
    });
  });
  sources.onDidChange(() => publisher.schedule());
  documents.onDidClose(({ document }) => publisher.forget(document.uri));
  connection.onDidChangeWatchedFiles(() => publisher.schedule());
  connection.onNotification(SET_RUNS, (params: SetRunsParams) => runs.choose(params.runs));

  connection.onHover(({ textDocument, position }) => {
    const placement = place();
    const placed = placement.marksAt(textDocument.uri).find(({ line }) => line === position.line);
    if (!placed) return null;
    const value = hoverText(placed, placement, options.hosted);
    return { contents: { kind: MarkupKind.Markdown, value }, range: rangeOf(placed) };
  });
  connection.onCodeLens(({ textDocument }) => {
    const document = documents.get(textDocument.uri);
    return document ? codeLensesOf(document, place(), options.hosted) : [];
  });
  connection.onCodeAction((params) => {
    const document = documents.get(params.textDocument.uri);
    return document ? quickFixesOf(document, params, place()) : [];
  });
  if (options.hosted) answerRequests(connection, documents, runs, place);

  return {
    serverInfo: { name: "Leakline" },
    capabilities: {
      textDocumentSync: TextDocumentSyncKind.Incremental,
      notebookDocumentSync: { notebookSelector: [{ notebook: "jupyter-notebook" }] },
      hoverProvider: true,
      codeLensProvider: {},
      codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
      executeCommandProvider: standalone ? { commands: STANDALONE_COMMANDS } : undefined,
      workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
    },
  };
});

sources.listen(connection);
connection.listen();
