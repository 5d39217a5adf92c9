import type { Report } from "../../core/model/report";
import { describeMainPhase } from "../../core/wording/overview";
import { formatBytes, formatDuration } from "../../core/wording/units";
import type { PanelView } from "../../protocol/panel";
import { ActionButton } from "../controls/action-button";

export function Header({ view }: { view: PanelView }) {
  const report = view.analysis?.report;
  return (
    <header>
      <div>
        <h1>{view.title}</h1>
        <p class="status">
          {view.running && <span class="recording">Recording</span>}
          {report && <span class="quiet">{facts(report, view).join(" · ")}</span>}
        </p>
      </div>
      <div class="actions">
        {view.running ? (
          <>
            <ActionButton action="cancel" attached={view.attached} primary />
            <ActionButton action="inspect" />
          </>
        ) : (
          report && (
            <>
              {report.run.command && <ActionButton action="rerun" attached={view.attached} primary />}
              <ActionButton action="compare" />
              <ActionButton action="copyMarkdown" />
              <ActionButton action="exportHtml" />
            </>
          )
        )}
      </div>
    </header>
  );
}

function facts(report: Report, { running, attached }: PanelView): string[] {
  const { run, peakBytes } = report;
  return [
    attached ? "Attached" : running ? null : ending(report),
    run.command && formatDuration(run.seconds),
    describeMainPhase(report),
    peakBytes > 0 ? `${formatBytes(peakBytes)} resident at most` : null,
  ].filter((fact) => fact !== null);
}

function ending({ run: { exit, command }, complete }: Report): string | null {
  if (exit?.cancelled) return "Stopped by you";
  if (exit?.signal) return `Killed by ${exit.signal}`;
  if (exit?.code) return `Exit status ${exit.code}`;
  if (!command) return null;
  if (complete) return exit?.code === null ? "Detached" : "Finished";
  // The `leakline` command, or a program that outlived the editor, may be writing the file.
  return exit ? "Cut short" : "Cut short, or still recording";
}
