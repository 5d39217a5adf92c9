// Joins the trends of all processes, and what the heap shows, into findings.
import type { Compilations } from "../devices/overview";
import { groupBy } from "../group-by";
import { explainHolder, type HolderEvidence } from "../holders/explain";
import type { AllocationSite, Finding, Trend } from "../model/report";
import type { Run } from "../model/run";
import { siteKey } from "../model/stacks";
import { addCompilationWarning } from "./compilation-findings";
import type { Conclusion } from "./conclusion";
import { describeFragmentation, describeTrend } from "./explanation";
import { foldByHolder } from "./folding";
import { addFragmentation } from "./fragmentation";
import { byFastestGrowth, sumGrowth } from "./growth";
import { isImported } from "./observation";
import { NOTABLE_BYTES, type ProcessTrend, type SiteTrend } from "./process-trends";
import { isUndecided } from "./shape";
import { isUntraced } from "./untraced";

const TREND_OF_SHAPE: Record<ProcessTrend["shape"], Trend> = {
  growing: "leak",
  slowing: "bounded",
  unsteady: "bounded",
  levelled: "bounded",
  cycling: "bounded",
  replacing: "bounded",
  bookkeeping: "bounded",
  resizing: "bounded",
  slight: "one-off",
  released: "released",
  late: "one-off",
  step: "one-off",
  flat: "one-off",
  unjudged: "one-off",
};
const TABLE_SHAPES = new Set<string | undefined>(["resizing", "slight"]);
const MAX_OTHER_FINDINGS = 20;
const NO_EVIDENCE: HolderEvidence = {
  heldBy: null,
  holder: null,
  types: [],
  trend: null,
  explanation: null,
  hint: null,
};

export function conclude(run: Run, trends: ProcessTrend[], compilations: Compilations[]): Conclusion[] {
  const byCause = groupBy(trends, (trend) => trend.cause.id);
  const alone = byCause.map((group) => concludeCause(run, group, false));
  // A table that grows is too lumpy or too slight to judge alone, but beside a leak it is part of it.
  const leaking = new Set(alone.flatMap(({ finding }) => (finding.trend === "leak" ? finding.pids : [])));
  const judged = alone.map((conclusion) =>
    TABLE_SHAPES.has(conclusion.trends[0]?.shape) && leaking.has(conclusion.finding.pid)
      ? concludeCause(run, conclusion.trends, true)
      : conclusion,
  );

  const sorted = judged.sort((a, b) => byFastestGrowth(a.finding, b.finding));
  const folded = foldByHolder(
    sorted.filter(({ finding, trends }) => finding.holder || finding.trend === "leak" || trends.some(isWorthListing)),
  );
  const leaks = folded.filter(({ finding }) => finding.trend === "leak");
  addFragmentation(leaks);
  const others = folded.filter(
    (conclusion) =>
      conclusion.finding.trend !== "leak" && conclusion.trends.some(isWorthListing) && !isTrivia(conclusion),
  );
  const listed = [...leaks, ...others.slice(0, MAX_OTHER_FINDINGS)];
  for (const compilation of compilations) addCompilationWarning(listed, compilation);
  for (const conclusion of listed) conclusion.finding.explanation = explanationOf(conclusion);
  const isLeak = ({ finding }: Conclusion) => finding.trend === "leak";
  return [
    ...listed.filter(isLeak).sort((a, b) => byFastestGrowth(a.finding, b.finding)),
    ...listed.filter((conclusion) => !isLeak(conclusion)),
  ];
}

/** Worded last, because folding changes the figures. */
function explanationOf({ finding, trends, isTableOfLeak, fragmentation }: Conclusion): string {
  const [lead] = trends;
  const figures = lead ? describeTrend(lead, finding, isTableOfLeak) : "";
  return [figures, fragmentation && describeFragmentation(fragmentation), finding.explanation]
    .filter(Boolean)
    .join(" ");
}

function isWorthListing({ shape, peakBytes, observation }: ProcessTrend): boolean {
  return shape === "growing" || shape === "slight" || peakBytes >= NOTABLE_BYTES || isImported(observation.process);
}

/** Growth that the heap has explained away with no holder to name, such as a free list's. */
function isTrivia({ finding, trends: [lead] }: Conclusion): boolean {
  return lead?.shape === "growing" && finding.holder === null && lead.peakBytes < NOTABLE_BYTES;
}

function concludeCause(run: Run, group: ProcessTrend[], isTableOfLeak: boolean): Conclusion {
  const growing = group.filter(({ shape }) => shape === "growing");
  const trends = (growing.length > 0 ? growing : group).toSorted((a, b) => byFastestGrowth(a.growth, b.growth));
  const [lead] = trends as [ProcessTrend];
  const rated = concurrentWith(lead, trends);
  const growth = sumGrowth(trends.map(growthOf), rated.map(growthOf));
  const byShape = isTableOfLeak ? "leak" : TREND_OF_SHAPE[lead.shape];
  const evidence =
    (lead.cause.isImport || lead.cause.isTestRunners) && byShape !== "leak" ? NO_EVIDENCE : evidenceFor(run, trends);
  const isOpen = isUndecided(lead.shape);
  const trend = (byShape === "leak" || isOpen || evidence.trend === "garbage" ? evidence.trend : null) ?? byShape;
  const pids = [...new Set(trends.map(({ observation }) => observation.process.pid))];
  const finding: Finding = {
    id: lead.cause.id,
    trend,
    phase: null,
    expected: false,
    calls: [],
    memory: lead.cause.memory,
    traced: !isUntraced(lead),
    pid: lead.observation.process.pid,
    pids,
    userSite: lead.cause.userSite,
    relatedSites: [],
    sites: mergeSites(run, trends, rated, byShape === "leak"),
    heldBy: evidence.heldBy,
    holder: evidence.holder,
    types: evidence.types,
    explanation: evidence.explanation ?? "",
    hint: trend === "leak" || evidence.trend !== null || lead.cause.memory === "device" ? evidence.hint : null,
    ...growth,
  };
  return { finding, trends, isTableOfLeak, isUndecided: isOpen && evidence.trend === null };
}

const growthOf = ({ growth }: Pick<ProcessTrend, "growth">) => growth;

/** Workers that replace each other do not add to the rate; those that run side by side do. */
function concurrentWith(lead: ProcessTrend, trends: ProcessTrend[]): ProcessTrend[] {
  const lifeOf = ({ observation: { process } }: ProcessTrend) =>
    [process.startTime, process.samples.at(-1)?.time ?? 0] as const;
  const [start, end] = lifeOf(lead);
  const middle = (start + end) / 2;
  return trends.filter((trend) => trend === lead || (lifeOf(trend)[0] <= middle && middle <= lifeOf(trend)[1]));
}

function evidenceFor(run: Run, trends: ProcessTrend[]): HolderEvidence {
  const trend =
    trends.find(({ observation }) => observation.process.inspections.length > 0) ?? (trends[0] as ProcessTrend);
  const { observation, growth } = trend;
  return explainHolder({
    run,
    process: observation.process,
    memory: trend.cause.memory,
    stacks: (growth.bytesPerIteration ?? growth.bytesPerSecond) ? trend.recentStacks : trend.stacks,
    bytes: trend.liveBytes,
    blocksPerIteration: growth.blocksPerIteration,
    iterationsAt: observation.iterationsAt,
  });
}

function mergeSites(run: Run, trends: ProcessTrend[], rated: ProcessTrend[], onlyGrowing: boolean): AllocationSite[] {
  const ratedSites = new Set(rated.flatMap(({ sites }) => sites));
  const groups = groupBy(
    trends.flatMap(({ sites }) => sites),
    ({ frame }) => siteKey(frame),
  );
  const sites = groups.map((group): AllocationSite => {
    const [{ frame, stack }] = group as [SiteTrend];
    const growth = sumGrowth(group.map(growthOf), group.filter((site) => ratedSites.has(site)).map(growthOf));
    return { ...frame, ...growth, stack: run.stacks.framesOf(stack) };
  });
  const grows = (site: AllocationSite) => (site.bytesPerIteration ?? site.bytesPerSecond ?? site.bytes) > 0;
  return (onlyGrowing && sites.some(grows) ? sites.filter(grows) : sites).sort(byFastestGrowth);
}
