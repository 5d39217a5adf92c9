import * as v from "valibot";
import * as vscode from "vscode";
import { INSPECT_REQUEST, RECORDING_EVENT, RecordingEvent } from "../../protocol/debug-adapter";
import { showAttachedRun } from "../attaching/attacher";
import { showLiveRun } from "../launching/profiler";
import { showError } from "../log";
import type { Services } from "../services";
import { attachmentOf } from "./attach-configuration";
import { DEBUG_TYPE } from "./launch-json";

/** Gives each recording of a debug session the panel and the marks of any other run. */
export function showDebugRuns(services: Services): vscode.Disposable {
  const endings = new Map<string, () => void>();
  const end = (session: vscode.DebugSession) => {
    endings.get(session.id)?.();
    endings.delete(session.id);
  };
  return vscode.Disposable.from(
    vscode.debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
      if (session.type !== DEBUG_TYPE || event !== RECORDING_EVENT) return;
      const { runFile, running, request } = v.parse(RecordingEvent, body);
      end(session);
      if (!running) return;
      const live = {
        ended: new Promise<void>((resolve) => endings.set(session.id, resolve)),
        cancel: () => vscode.debug.stopDebugging(session),
        inspect: () => session.customRequest(INSPECT_REQUEST),
      };
      const shown = request
        ? showLiveRun(services, runFile, request, live)
        : showAttachedRun(services, runFile, attachmentOf(session), live);
      shown.catch(showError);
    }),
    // An adapter that crashed sends no last event.
    vscode.debug.onDidTerminateDebugSession(end),
  );
}
