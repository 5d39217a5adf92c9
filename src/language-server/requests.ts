// Answers the extension's own requests. All that parses a whole recording is done here, and not in its host.
import { type CancellationToken, type Connection, ResponseError, type TextDocuments } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { UserError } from "../core/user-error";
import {
  IMPORT_RUN,
  JOIN_RUNS,
  LOCATE,
  LOCATE_SITE,
  PROGRAM_OUTPUT,
  RECORD_NATIVE_STACKS,
  type Requests,
  STEPS,
  TABULATE,
  USER_ERROR_CODE,
} from "../protocol/language-server";
import { importRun, joinRuns, recordNativeStacks } from "../runner/service/import";
import type { Placement } from "./marks/placement";
import type { RunSet } from "./runs/run-set";
import { tabulate } from "./runs/tabulate";
import { stepChoices } from "./source/outline";

type Handler<Name extends keyof Requests> = (
  params: Parameters<Requests[Name]>[0],
  token: CancellationToken,
) => ReturnType<Requests[Name]> | Promise<ReturnType<Requests[Name]>>;

export function answerRequests(
  connection: Connection,
  documents: TextDocuments<TextDocument>,
  runs: RunSet,
  place: () => Placement,
): void {
  const distFolder = __dirname;
  const answer = <Name extends keyof Requests>(name: Name, handler: Handler<Name>) =>
    connection.onRequest(name, async (params, token) => {
      try {
        return await handler(params, token);
      } catch (error) {
        throw error instanceof UserError ? new ResponseError(USER_ERROR_CODE, error.message) : error;
      }
    });

  const locate: Requests[typeof LOCATE_SITE] = ({ runFile, file, line }) => {
    const run = runs.find(runFile);
    const found = run && place().locate(run, { file, line });
    return found ? { file: found.path, line: found.line + 1 } : { file, line };
  };
  answer(LOCATE_SITE, locate);
  answer(LOCATE, (params) => locate(params).line);
  answer(STEPS, ({ uri }) => {
    const document = documents.get(uri);
    return document ? stepChoices(document) : [];
  });
  answer(TABULATE, ({ rows }) => tabulate(rows));
  answer(IMPORT_RUN, ({ inputs, ...options }) => importRun(inputs, { ...options, distFolder }));
  answer(JOIN_RUNS, ({ paths, out }) => joinRuns(paths, out));
  answer(RECORD_NATIVE_STACKS, ({ request, out }, token) => {
    const cancellation = new AbortController();
    token.onCancellationRequested(() => cancellation.abort());
    const onOutput = (text: string) => void connection.sendNotification(PROGRAM_OUTPUT, { text });
    return recordNativeStacks(request, {
      out,
      distFolder,
      console: { kind: "pipe", onOutput },
      signal: cancellation.signal,
    });
  });
}
