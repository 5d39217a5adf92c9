import type { Analysis } from "../../core/model/charts";
import type { Finding } from "../../core/model/report";
import { leadingFinding } from "../../core/wording/overview";
import type { PanelView } from "../../protocol/panel";
import { ActionButton } from "../controls/action-button";
import { Prose } from "../controls/prose";
import { findingName, MEMORY_NAMES, processesOf, trendName } from "../wording";
import { AllocatingLines } from "./allocating-lines";
import { FlameGraph } from "./flame-graph";
import { GrowingTypes } from "./growing-types";
import { HolderPath } from "./holder-path";
import { NativeStacks } from "./native-stacks";

interface FindingDetailProps {
  view: PanelView;
  analysis: Analysis;
  finding: Finding;
}

export function FindingDetail({ view, analysis: { report, charts }, finding }: FindingDetailProps) {
  const flame = charts.flames[finding.id];
  const change = view.baseline?.comparison.changes.find(({ after }) => after?.id === finding.id);
  // The verdict already gives its finding's hint.
  const hint = finding === leadingFinding(report) ? null : finding.hint;
  const per = finding.per ?? "iteration";
  const canRerun = report.run.command !== null && !view.running;
  return (
    <section class="finding-detail">
      <h2>
        {trendName(finding)}: {findingName(finding)}{" "}
        <span class="gist">
          {[MEMORY_NAMES[finding.memory], processesOf(finding, report), change?.text].filter(Boolean).join(" · ")}
        </span>
      </h2>
      <p>
        <Prose text={finding.explanation} />
      </p>
      {hint && (
        <p class="hint">
          <b>What to do.</b> <Prose text={hint} />
        </p>
      )}
      {finding.holder && <HolderPath holder={finding.holder} per={per} />}
      <GrowingTypes types={finding.types} per={per} />
      <AllocatingLines finding={finding} />
      <NativeStacks finding={finding} />
      {flame && <FlameGraph key={finding.id} root={flame} measure="growth" />}
      {canRerun && (
        <div class="actions">
          {(finding.memory === "native" || finding.holder?.kind === "native") && (
            <ActionButton action="rerunWithNativeStacks" />
          )}
          {report.engine === "tracer" && finding.memory === "python" && <ActionButton action="rerunWithTracemalloc" />}
        </div>
      )}
    </section>
  );
}
