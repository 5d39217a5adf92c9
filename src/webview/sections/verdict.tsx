// The answer: whether it leaks, and for the fastest leak where, how fast, what holds it and what to do.

import type { Comparison } from "../../core/comparison/comparison";
import type { Finding, OutOfMemory, Report } from "../../core/model/report";
import { siteKey } from "../../core/model/stacks";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import { formatByteChange, formatBytes, formatDuration, formatQuantity, formatRate } from "../../core/wording/units";
import { Icon } from "../controls/icon";
import { Code, Prose } from "../controls/prose";
import { InFunction, SourceLink } from "../controls/source-link";
import { byteRate, findingName, processesOf } from "../wording";

const LOOKS = {
  leak: { icon: "warning", final: "Leak found", live: "Leaking so far" },
  "no-leak": { icon: "check", final: "No leak", live: "No leak so far" },
  fixed: { icon: "check", final: "Fixed", live: "No leak so far" },
  inconclusive: { icon: "question", final: "Not enough to tell", live: "Too early to tell" },
} as const;

/** A library line is named in the verdict if it allocates this much of the leak. */
const MAIN_SHARE = 0.3;

interface VerdictProps {
  report: Report;
  running: boolean;
  comparison: Comparison | null;
}

export function Verdict({ report, running, comparison }: VerdictProps) {
  const isFixed = report.verdict === "no-leak" && comparison?.changes.some(({ change }) => change === "fixed");
  const look = LOOKS[isFixed ? "fixed" : report.verdict];
  const leaks = report.findings.filter((finding) => finding.trend === "leak");
  const first = report.verdict === "leak" ? leaks[0] : undefined;
  const elsewhere = first && leaks.some((leak) => findingName(leak) !== findingName(first));
  return (
    <section class="verdict card" data-verdict={report.verdict}>
      {/* Only the heading is announced: the sentence changes with every snapshot. */}
      <h2 aria-live="polite">
        <Icon name={look.icon} />
        {running ? look.live : look.final}
      </h2>
      <p class="summary">
        <Prose text={report.summary} />
      </p>
      <dl class="facts">
        {comparison?.summary && (
          <>
            <dt>Change</dt>
            <dd>
              <Prose text={comparison.summary} />
            </dd>
          </>
        )}
        {first && (
          <LeakFacts leak={first} label={elsewhere ? "Worst line" : "Line"} report={report} running={running} />
        )}
        {report.outOfMemory && <RunsOut limit={report.outOfMemory} />}
        {report.verdict === "no-leak" && <Ceiling findings={report.findings} />}
        {report.bottleneck && !running && (
          <>
            <dt>Bottleneck</dt>
            <dd>{report.bottleneck === "main" ? "The main process" : "The workers"}</dd>
          </>
        )}
      </dl>
    </section>
  );
}

function LeakFacts({
  leak,
  label,
  report,
  running,
}: {
  leak: Finding;
  label: string;
  report: Report;
  running: boolean;
}) {
  const site = mainSiteOf(leak);
  const beneath = leak.sites
    .filter((each) => each !== site && !each.isUser && each.bytes >= MAIN_SHARE * leak.bytes)
    .slice(0, 2);
  const processes = processesOf(leak, report);
  const { holder, heldBy } = leak;
  return (
    <>
      {site && (
        <>
          <dt>{label}</dt>
          <dd>
            <SourceLink site={site} />
            <InFunction name={site.function} />
          </dd>
        </>
      )}
      {beneath.length > 0 && (
        <>
          <dt>Made at</dt>
          <dd>
            {beneath.flatMap((each, index) => [index > 0 && ", ", <SourceLink key={siteKey(each)} site={each} />])}
          </dd>
        </>
      )}
      <dt>Growth</dt>
      <dd>
        <b>{formatRate(leak)}</b>
        {byteRate(leak) !== null && `, ${formatByteChange(leak.bytes)} in all`}
        {leak.memory !== "python" && ` (${leak.memory} memory)`}
        {processes && `, ${processes}`}
      </dd>
      {(heldBy || (running && leak.traced)) && (
        <>
          <dt>Held by</dt>
          <dd>
            {!heldBy && <span class="quiet">Known when the run ends, or with “Inspect now”</span>}
            {heldBy && (holder?.kind === "path" ? <Code text={heldBy} /> : heldBy)}
            {holder?.kind === "native" && leak.memory === "python" && (
              <span class="quiet">
                , so <code>del</code> and <code>gc.collect()</code> cannot help
              </span>
            )}
            {holder?.definition && (
              <>
                <span class="quiet">, defined at</span> <SourceLink site={holder.definition} />
              </>
            )}
          </dd>
        </>
      )}
      {leak.hint && (
        <>
          <dt>What to do</dt>
          <dd>
            <Prose text={leak.hint} />
          </dd>
        </>
      )}
    </>
  );
}

/** A cache that is still filling draws a leak's curve, so the verdict says where it stops. */
function Ceiling({ findings }: { findings: Finding[] }) {
  const filling = findings.find(({ trend, holder }) => trend === "bounded" && holder?.ceiling);
  const ceiling = filling?.holder?.ceiling;
  if (!filling || !ceiling) return null;
  return (
    <>
      <dt>Bounded</dt>
      <dd>
        <Code text={containerOf(filling)} /> keeps at most {formatQuantity(ceiling.entries, "entry", "entries")}
        {ceiling.bytes !== null && <Prose text={`, about ${formatBytes(ceiling.bytes)}`} />}
      </dd>
    </>
  );
}

function RunsOut({ limit: { seconds, iterations, limitBytes, source } }: { limit: OutOfMemory }) {
  const limit =
    source === "cgroup"
      ? `the container’s ${formatBytes(limitBytes)} limit`
      : `the machine’s ${formatBytes(limitBytes)}`;
  const time = seconds === null ? null : formatDuration(seconds);
  const turns = iterations === null ? null : roughIterations(iterations);
  if (!time && !turns) return null;
  return (
    <>
      <dt>Runs out</dt>
      <dd>
        in about <b>{time ?? turns}</b>
        {time && turns && ` (${turns})`} at this rate, on reaching <Prose text={limit} />
      </dd>
    </>
  );
}

/** A forecast does not deserve nine digits. */
function roughIterations(count: number): string {
  const rough = Number(count.toPrecision(2));
  if (rough >= 1e9) return `${formatQuantity(rough / 1e9, "billion", "billion")} iterations`;
  if (rough >= 1e6) return `${rough / 1e6} million iterations`;
  return formatQuantity(Math.round(rough), "iteration");
}
