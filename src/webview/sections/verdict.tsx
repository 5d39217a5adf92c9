// The answer: how the run came out, and for its main finding where, how fast, what holds it and what to do.

import type { Comparison } from "../../core/comparison/changes";
import { type Outcome, outcomeOf } from "../../core/comparison/outcome";
import type { Finding, OutOfMemory, Report } from "../../core/model/report";
import { siteKey } from "../../core/model/stacks";
import { outcomeTitle } from "../../core/wording/comparison-outcome";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import {
  callChain,
  holdersWorthShowing,
  leadingFinding,
  peakLeads,
  peakLines,
  phaseOf,
  retainedSize,
} from "../../core/wording/overview";
import { formatByteChange, formatBytes, formatDuration, formatQuantity, formatRate } from "../../core/wording/units";
import { ActionButton } from "../controls/action-button";
import { Fact } from "../controls/fact";
import { Icon, type IconName } from "../controls/icon";
import { Code, Prose } from "../controls/prose";
import { InFunction, SourceLink } from "../controls/source-link";
import { CallChain } from "../findings/call-chain";
import { MadeIn } from "../findings/native-stacks";
import { byteRate, findingName, formatPercent, processesOf } from "../wording";

/** The icon gives the card its colour. */
const ICONS: Record<Outcome, IconName> = {
  died: "error",
  crashed: "error",
  failed: "error",
  leak: "warning",
  inconclusive: "question",
  unconfirmed: "question",
  absent: "info",
  "no-leak": "check",
  fixed: "check",
};

const LIVE_TITLES: Partial<Record<Outcome, string>> = {
  leak: "Leaking so far",
  "no-leak": "No leak so far",
  inconclusive: "Too early to tell",
};

/** A library line is named in the verdict if it allocates this much of the leak. */
const MAIN_SHARE = 0.3;

interface VerdictProps {
  report: Report;
  running: boolean;
  comparison: Comparison | null;
}

export function Verdict({ report, running, comparison }: VerdictProps) {
  const outcome = outcomeOf(report, comparison);
  const leading = leadingFinding(report);
  return (
    <section class="verdict card" data-verdict={report.verdict} data-outcome={outcome}>
      {/* Only the heading is announced: the sentence changes with every snapshot. */}
      <h2 aria-live="polite">
        <Icon name={ICONS[outcome]} />
        {(running && LIVE_TITLES[outcome]) || outcomeTitle(report, comparison)}
      </h2>
      <p class="summary">
        <Prose text={report.summary} />
      </p>
      <dl class="facts">
        <EndingFacts report={report} />
        {peakLeads(report) && !report.death && <PeakFact report={report} />}
        {comparison?.summary && (
          <Fact name="Change">
            <Prose text={comparison.summary} />
          </Fact>
        )}
        {leading && <FindingFacts finding={leading} report={report} running={running} />}
        {report.outOfMemory && !report.death && (
          <RunsOut limit={report.outOfMemory} per={report.leak?.per ?? "iteration"} />
        )}
        {report.verdict === "no-leak" && <Ceiling findings={report.findings} />}
        {report.bottleneck && !running && (
          <Fact name="Bottleneck">{report.bottleneck === "main" ? "The main process" : "The workers"}</Fact>
        )}
      </dl>
      <div class="actions">{report.crash?.lacksModule && <ActionButton action="chooseInterpreter" primary />}</div>
    </section>
  );
}

function EndingFacts({ report }: { report: Report }) {
  const { crash, deathDetails } = report;
  const largestHolders = holdersWorthShowing(report);
  // A kill has no line of its own, so the one that held most stands for it.
  const site = crash?.site ?? deathDetails?.site;
  const largest = deathDetails && largestHolders?.rows[0];
  return (
    <>
      {site && (
        <Fact name={crash?.site ? "Ended at" : "Largest line"}>
          <SourceLink site={site} />
          <InFunction name={site.function} />
        </Fact>
      )}
      {largest && (
        <Fact name="Largest holder">
          <Code text={largest.path} />, {retainedSize(largest.bytes, largestHolders)}
        </Fact>
      )}
    </>
  );
}

function PeakFact({ report }: { report: Report }) {
  const [largest] = peakLines(report);
  return (
    <Fact name="Peak">
      <b>{formatBytes(report.peak?.bytes ?? 0)}</b>
      {largest && (
        <>
          , {formatPercent(largest.share)} of it from <SourceLink site={largest} />
        </>
      )}
    </Fact>
  );
}

function FindingFacts({ finding, report, running }: { finding: Finding; report: Report; running: boolean }) {
  const site = mainSiteOf(finding);
  const hasRivals = report.findings.some(
    (other) => other.trend === finding.trend && findingName(other) !== findingName(finding),
  );
  const beneath = finding.sites
    .filter((each) => each !== site && !each.isUser && each.bytes >= MAIN_SHARE * finding.bytes)
    .slice(0, 2);
  const processes = processesOf(finding, report);
  const phase = phaseOf(finding, report);
  const calls = callChain(finding);
  return (
    <>
      {site && (
        <Fact name={hasRivals ? "Worst line" : "Line"}>
          <SourceLink site={site} />
          {calls.length === 0 && <InFunction name={site.function} />}
        </Fact>
      )}
      {calls.length > 0 && (
        <Fact name="Reached by">
          <CallChain calls={calls} />
        </Fact>
      )}
      {beneath.length > 0 && (
        <Fact name="Made at">
          {beneath.flatMap((each, index) => [index > 0 && ", ", <SourceLink key={siteKey(each)} site={each} />])}
        </Fact>
      )}
      <Fact name="Growth">
        <b>{formatRate(finding)}</b>
        {byteRate(finding) !== null && `, ${formatByteChange(finding.bytes)} in all`}
        {finding.memory !== "python" && ` (${finding.memory} memory)`}
        {processes && `, ${processes}`}
      </Fact>
      {phase?.site && (
        <Fact name="Phase">
          <SourceLink site={phase.site} label={phase.name} />
        </Fact>
      )}
      {finding.heldBy && <HeldBy finding={finding} heldBy={finding.heldBy} />}
      {!finding.heldBy && running && finding.traced && (
        <Fact name="Held by">
          <span class="quiet">Known when the run ends, or with “Inspect now”</span>
        </Fact>
      )}
      <MadeIn finding={finding} />
      {finding.hint && (
        <Fact name="What to do">
          <Prose text={finding.hint} />
        </Fact>
      )}
    </>
  );
}

function HeldBy({ finding: { holder, memory }, heldBy }: { finding: Finding; heldBy: string }) {
  return (
    <Fact name="Held by">
      {holder?.kind === "path" ? <Code text={heldBy} /> : heldBy}
      {holder?.kind === "native" && memory === "python" && (
        <span class="quiet">
          , so <code>del</code> and <code>gc.collect()</code> cannot help
        </span>
      )}
      {holder?.definition && (
        <>
          <span class="quiet">, defined at</span> <SourceLink site={holder.definition} />
        </>
      )}
    </Fact>
  );
}

/** A cache that is still filling draws a leak's curve, so the verdict says where it stops. */
function Ceiling({ findings }: { findings: Finding[] }) {
  const filling = findings.find(({ trend, holder }) => trend === "bounded" && holder?.ceiling);
  const ceiling = filling?.holder?.ceiling;
  if (!filling || !ceiling) return null;
  return (
    <Fact name="Bounded">
      <Code text={containerOf(filling)} /> keeps at most {formatQuantity(ceiling.entries, "entry", "entries")}
      {ceiling.bytes !== null && <Prose text={`, about ${formatBytes(ceiling.bytes)}`} />}
    </Fact>
  );
}

function RunsOut({ limit: { seconds, iterations, limitBytes, source }, per }: { limit: OutOfMemory; per: string }) {
  const limit =
    source === "cgroup"
      ? `the container’s ${formatBytes(limitBytes)} limit`
      : `the machine’s ${formatBytes(limitBytes)}`;
  const time = seconds === null ? null : formatDuration(seconds);
  const turns = iterations === null ? null : roughCount(iterations, per);
  if (!time && !turns) return null;
  return (
    <Fact name="Runs out">
      in about <b>{time ?? turns}</b>
      {time && turns && ` (${turns})`} at this rate, on reaching <Prose text={limit} />
    </Fact>
  );
}

/** A forecast does not deserve nine digits. */
function roughCount(count: number, noun: string): string {
  const rough = Number(count.toPrecision(2));
  if (rough >= 1e9) return `${formatQuantity(rough / 1e9, "billion", "billion")} ${noun}s`;
  if (rough >= 1e6) return `${rough / 1e6} million ${noun}s`;
  return formatQuantity(Math.round(rough), noun);
}
