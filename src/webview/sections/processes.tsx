// A lane for each process on one time axis: its life, its memory and what it was doing.
import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import type { Analysis } from "../../core/model/charts";
import type { Lane, Stage } from "../../core/model/processes";
import { formatBytes, formatDuration, formatQuantity } from "../../core/wording/units";
import { Choice } from "../controls/choice";
import { Fold } from "../controls/fold";
import { useShortList } from "../controls/short-list";
import { useSwitch } from "../panel-context";
import { formatMoment } from "../trend/axis";
import { formatPercent } from "../wording";
import { activityBars, activityShares, LANE_WIDTH, laneX, memoryArea, type Span } from "./lane-shapes";

const BOTTLENECKS = { main: "the main process is the bottleneck", workers: "the workers are the bottleneck" };
const FIRST_LANES = 8;

export function Processes({ analysis }: { analysis: Analysis }) {
  const { report, charts } = analysis;
  if (charts.lanes.length < 2) return null;
  const hosts = new Set(charts.lanes.map((lane) => lane.process.host)).size;
  const count = formatQuantity(charts.lanes.length, "process", "processes") + (hosts > 1 ? ` on ${hosts} hosts` : "");
  return (
    <Fold title="Processes" gist={report.bottleneck ? `${count}; ${BOTTLENECKS[report.bottleneck]}` : count} open>
      <Lanes analysis={analysis} showHosts={hosts > 1} />
    </Fold>
  );
}

function Lanes({ analysis: { report, charts }, showHosts }: { analysis: Analysis; showHosts: boolean }) {
  const [byMemory, setByMemory] = useSwitch("lanes by memory", false);
  const all = charts.lanes;
  const [lanes, more] = useShortList(
    // A compiler's many brief runs would otherwise push the workers out of sight.
    all.toSorted(({ process: a }, { process: b }) =>
      byMemory ? b.peakBytes - a.peakBytes : Number(b.followed) - Number(a.followed),
    ),
    FIRST_LANES,
    "processes",
  );
  const start = all.reduce((least, lane) => Math.min(least, lane.process.startTime), Infinity);
  const end = all.reduce((most, lane) => Math.max(most, lane.process.endTime), start);
  const mostBytes = all.reduce((most, lane) => Math.max(most, ...lane.bytes), 1);
  const leaking = new Set(report.findings.flatMap((finding) => (finding.trend === "leak" ? finding.pids : [])));
  return (
    <>
      <div class="heading-row">
        <div class="legend">
          {Object.entries({
            memory: "Memory",
            running: "Running",
            waiting: "Waiting for a core",
            blocked: "Blocked",
          }).map(([kind, label]) => (
            <span key={kind} class="legend-entry">
              <span class={`swatch ${kind}`} />
              {label}
            </span>
          ))}
        </div>
        {all.length > 3 && (
          <Choice
            label="Order of the processes"
            options={{ order: "In order", memory: "Largest first" }}
            value={byMemory ? "memory" : "order"}
            onChange={(order) => setByMemory(order === "memory")}
          />
        )}
      </div>
      <Stages stages={charts.stages} span={[start, end]} />
      <ul class="lanes">
        {lanes.map((lane) => {
          const { name, pid, host, rank, peakBytes, followed, startTime } = lane.process;
          const identity = [
            showHosts && host,
            rank !== null && `rank ${rank}`,
            `pid ${pid}`,
            !followed && "not traced",
          ];
          return (
            <li key={`${host} ${pid} ${startTime}`}>
              <div class="lane-title">
                <span>
                  {name} <span class="quiet">{identity.filter(Boolean).join(" · ")}</span>{" "}
                  {leaking.has(pid) && <span class="badge">leaks</span>}
                </span>
                <span class="figure">peak {formatBytes(peakBytes)}</span>
              </div>
              <LanePicture lane={lane} span={[start, end]} mostBytes={mostBytes} />
            </li>
          );
        })}
      </ul>
      <div class="lane-times quiet">
        {[start, (start + end) / 2, end].map((time, index) => (
          <span key={index}>{formatMoment(time)}</span>
        ))}
      </div>
      {more}
    </>
  );
}

function Stages({ stages, span }: { stages: Stage[]; span: Span }) {
  if (stages.length === 0) return null;
  const percent = (time: number) => (laneX(time, span) / LANE_WIDTH) * 100;
  return (
    <div class="stages">
      <p class="detail">
        {stages.map((stage, index) => (
          <Fragment key={index}>
            {index > 0 && ", then "}
            <b>{stage.name}</b> {formatDuration(stage.endTime - stage.startTime)}
          </Fragment>
        ))}
      </p>
      <div aria-hidden="true">
        {stages.map((stage, index) => {
          const width = percent(stage.endTime) - percent(stage.startTime);
          return (
            <span key={index} title={stage.name} style={{ left: `${percent(stage.startTime)}%`, width: `${width}%` }}>
              {width > 15 && stage.name}
            </span>
          );
        })}
      </div>
    </div>
  );
}

function LanePicture({ lane, span, mostBytes }: { lane: Lane; span: Span; mostBytes: number }) {
  // With 64 lanes open, a key press elsewhere in the panel must not build all their paths again.
  return useMemo(() => {
    const { startTime, endTime } = lane.process;
    const shares = activityShares(lane);
    const busy = lane.running.map((share, index) => (share === null ? null : share + (lane.waiting[index] ?? 0)));
    const measured = lane.running.map((share) => (share === null ? null : 1));
    const life = `M${laneX(startTime, span)} 1H${laneX(endTime, span)}`;
    const box = { viewBox: `0 0 ${LANE_WIDTH} 1`, preserveAspectRatio: "none" };
    return (
      <>
        <div class="lane" role="img" aria-label={`Alive from ${formatMoment(startTime)} to ${formatMoment(endTime)}`}>
          <svg class="lane-memory" {...box} aria-hidden="true">
            <path class="memory" d={memoryArea(lane, span, mostBytes)} />
            <path class="life" d={life} />
          </svg>
          {shares && (
            <div class="lane-activity">
              {Object.entries({ blocked: measured, waiting: busy, running: lane.running }).map(([kind, values]) => (
                <svg key={kind} class={kind} {...box} aria-hidden="true">
                  <path d={activityBars(lane, span, values)} />
                </svg>
              ))}
            </div>
          )}
        </div>
        {shares && (
          <div class="detail">
            running {formatPercent(shares.running)}
            {shares.waiting === null
              ? ""
              : `, waiting ${formatPercent(shares.waiting)}, blocked ${formatPercent(shares.blocked)}`}
          </div>
        )}
      </>
    );
  }, [lane, ...span, mostBytes]);
}
