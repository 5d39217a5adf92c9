// For each device, live memory against what the pool keeps, and the arrays that are alive.
import { useState } from "preact/hooks";
import type { Analysis } from "../../core/model/charts";
import type { DeviceChart, DeviceSummary } from "../../core/model/device-sample";
import { formatBytes, formatCount, formatQuantity } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { Code } from "../controls/prose";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";
import { formatMoment, nearest } from "../trend/axis";
import { LegendEntry, readSeries } from "../trend/legend";
import { Plot } from "../trend/plot";
import type { Series } from "../trend/series";

const FRAMEWORKS = { jax: "JAX", torch: "PyTorch" };

export function Devices({ analysis: { report, charts } }: { analysis: Analysis }) {
  const used = report.devices.filter((device) => device.peakLiveBytes > 0 || device.peakPoolBytes);
  const [devices, more] = useShortList(used, 2, "devices");
  if (used.length === 0) return null;
  const peak = Math.max(...used.map((device) => device.peakLiveBytes));
  const matters =
    report.findings.some((finding) => finding.memory === "device" && finding.trend === "leak") ||
    used.some((device) => device.peakPoolBytes);
  const severalProcesses = used.some((device) => device.pid !== used[0]?.pid);
  return (
    <Fold
      title="Devices"
      gist={`${used.length > 1 ? formatQuantity(used.length, "device") : used[0]?.name}, up to ${formatBytes(peak)} live`}
      open={matters}
    >
      {devices.map((device) => {
        const chart = charts.devices.find(({ name, pid }) => name === device.name && pid === device.pid);
        const facts = [
          FRAMEWORKS[device.framework],
          severalProcesses && `pid ${device.pid}`,
          `peak ${formatBytes(device.peakLiveBytes)} live`,
          device.peakPoolBytes !== null && `${formatBytes(device.peakPoolBytes)} in the pool`,
        ];
        return (
          <div class="device" key={`${device.pid} ${device.framework} ${device.name}`}>
            <h3>
              {device.name} <span class="gist">{facts.filter(Boolean).join(" · ")}</span>
            </h3>
            {chart && chart.times.length > 1 && <PoolChart chart={chart} />}
            <LiveArrays device={device} />
          </div>
        );
      })}
      {more}
    </Fold>
  );
}

function PoolChart({ chart: { name, times, live, pool } }: { chart: DeviceChart }) {
  const [cursor, setCursor] = useState<number | null>(null);
  const series: Series[] = [{ label: "Live", pen: "resident", positions: times, values: live }];
  if (pool.some((bytes) => bytes !== null))
    series.push({ label: "Kept by the pool, live included", pen: "pool", positions: times, values: pool });
  return (
    <>
      <div class="legend">
        {series.map((curve) => (
          <LegendEntry key={curve.pen} series={curve} value={readSeries(curve, cursor, false)} />
        ))}
        {cursor !== null && <span class="quiet">at {formatMoment(cursor)}</span>}
      </div>
      <div role="img" aria-label={`Memory on ${name} over time`}>
        <Plot
          axis="time"
          series={series}
          height={110}
          cursor={cursor}
          onCursor={(at) => setCursor(at === null ? null : (times[nearest(times, at)] ?? null))}
        />
      </div>
    </>
  );
}

function LiveArrays({ device }: { device: DeviceSummary }) {
  const [arrays, more] = useShortList(device.arrays, 4, `arrays on ${device.name}`);
  if (arrays.length === 0) return null;
  return (
    <>
      <table aria-label={`Live arrays on ${device.name}`}>
        <thead>
          <tr>
            <th>Live arrays</th>
            <th class="figure">Count</th>
            <th class="figure">Size</th>
          </tr>
        </thead>
        <tbody>
          {arrays.map((array, index) => (
            <tr key={index}>
              <td>
                <code>{`${array.dtype}[${array.shape.join(", ")}]`}</code>
                {array.site && (
                  <div class="detail">
                    made at <SourceLink site={array.site} />
                  </div>
                )}
                {array.heldBy && (
                  <div class="detail">
                    held by <Code text={array.heldBy} />
                  </div>
                )}
              </td>
              <td class="figure">{formatCount(array.count)}</td>
              <td class="figure">{formatBytes(array.bytes)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
