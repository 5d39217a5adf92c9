// A run's clock starts with the launcher, which may take seconds to find and check Python. The panel's starts with the program.
import type { Analysis } from "../core/model/charts";
import type { PanelView } from "../protocol/panel";

export function onProgramClock(view: PanelView): PanelView {
  const { analysis, baseline } = view;
  return {
    ...view,
    analysis: analysis && fromFirstSnapshot(analysis),
    baseline: baseline && { ...baseline, analysis: fromFirstSnapshot(baseline.analysis) },
  };
}

function fromFirstSnapshot({ report, charts }: Analysis): Analysis {
  const [origin = 0] = charts.timeline.times;
  const since = (time: number) => Math.max(0, time - origin);
  const moment = <Item extends { time: number }>(item: Item) => ({ ...item, time: since(item.time) });
  const series = <Item extends { times: number[] }>(item: Item) => ({ ...item, times: item.times.map(since) });
  const span = <Item extends { startTime: number; endTime: number }>(item: Item) => {
    return { ...item, startTime: since(item.startTime), endTime: since(item.endTime) };
  };
  return {
    report: {
      ...report,
      peak: report.peak && moment(report.peak),
      largestHolders: report.largestHolders && moment(report.largestHolders),
    },
    charts: {
      ...charts,
      timeline: series(charts.timeline),
      lanes: charts.lanes.map((lane) => ({ ...series(lane), process: span(lane.process) })),
      stages: charts.stages.map(span),
      spans: charts.spans.map(span),
      devices: charts.devices.map(series),
      marks: charts.marks.map(moment),
    },
  };
}
