// Joins the rises of all processes, and what the heap shows, into findings.
import { groupBy } from "../group-by";
import { explainHolder, type HolderEvidence, NO_EVIDENCE } from "../holders/explain";
import type { Compilations } from "../model/device-sample";
import { isInPhase, type Phase } from "../model/phase";
import { TREND_OF_REASON, type Trend } from "../model/reason";
import type { Finding } from "../model/report";
import { type RecordedProcess, type Run, sampleAt } from "../model/run";
import { type Frame, type Site, siteKey } from "../model/stacks";
import { sum } from "../statistics";
import { describeGrowth } from "../wording/growth";
import { aftermathOf } from "./aftermath";
import { type Conclusion, foldByCause } from "./folding";
import { byLargest, growthOf, sumGrowth } from "./rates";
import { reasonFor } from "./reason";
import { isResident } from "./resident";
import { isWorthJudging, peakOf, type Rise, recentStart } from "./rises";
import { sitesOf, sumBySite } from "./sites";
import { NOTABLE } from "./sizes";
import { isImported, lengthOf, type Stretch, timeOf } from "./stretches";

/** The causes that are looked into, and those beside the leaks that are listed. The rest are smaller. */
const [MOST_CAUSES, MOST_OTHER_FINDINGS] = [150, 20];
/** The trends that the verdict and the summary rest on, in order. */
export const TELLING_TRENDS: Trend[] = ["leak", "undecided", "kept"];

type Stretches = Map<RecordedProcess, Stretch[]>;

export function conclude(run: Run, rises: Rise[], stretches: Stretches): Conclusion[] {
  const gains = groupBy(rises, ({ stretch }) => stretch.process).map((own) => {
    const counted = own.filter(({ cause }) => cause.kind !== "import" && !isResident(cause));
    return [own[0].stretch.process, sum(counted.map(({ bytes }) => Math.max(0, bytes)))] as const;
  });
  const gained = new Map(gains);
  const isSteady = ({ fit }: Rise) => Number(fit.shape === "steady");
  const teams = groupBy(
    rises.filter(isWorthJudging).sort((a, b) => isSteady(b) - isSteady(a) || byLargest(a, b)),
    (rise) => `${rise.cause.id} ${rise.stretch.id} ${rise.fit.byteSlope > 0}`,
  );
  const judged = teams
    .slice(0, MOST_CAUSES)
    .map((team) => concludeTeam(run, team, stretches, gained.get(team[0].stretch.process) ?? 0));
  const folded = foldByCause(judged).map((each) => excuseIfExpected(run, each));
  const rank = ({ finding }: Conclusion) => [...TELLING_TRENDS, finding.trend].indexOf(finding.trend);
  const listed = folded.filter(isWorthListing).sort((a, b) => rank(a) - rank(b) || byLargest(a.finding, b.finding));
  const leaks = listed.filter(({ finding }) => finding.trend === "leak").length;
  return listed.slice(0, leaks + MOST_OTHER_FINDINGS).map(explained);
}

function isWorthListing({ finding, rises }: Conclusion): boolean {
  if (
    finding.trend === "leak" ||
    finding.trend === "undecided" ||
    finding.expected ||
    isImported(rises[0].stretch.process)
  )
    return true;
  const isHeld = finding.holder?.kind === "path" && finding.reason === "limited";
  return isHeld || sum(rises.map(peakOf)) >= NOTABLE;
}

/** One cause in one phase, in all the processes where it moves alike. The first is the largest. */
function concludeTeam(run: Run, rises: [Rise, ...Rise[]], stretches: Stretches, gained: number): Conclusion {
  const [rise] = rises;
  const { cause, stretch } = rise;
  const isOfNoUse = cause.kind === "test-runner" || (cause.kind === "import" && rise.fit.shape !== "steady");
  const evidence = isOfNoUse || isResident(cause) ? NO_EVIDENCE : bestEvidence(run, rises, stretches);
  const sites = sumBySite(rises.flatMap((each) => sitesOf(each, run.stacks)));
  const stack = sites[0]?.stack ?? [];
  const aftermath = aftermathOf(run, rise, stretches.get(stretch.process) ?? []);
  // A comprehension among a call's arguments shares its line, and is no loop around it.
  const isInLoop = cause.phases.some((key) => key.startsWith("loop"));
  const isLibrarysJob = !stretch.phase && stretch.hasEnded && endedByItself(run) && !runsUsersCode(stack) && !isInLoop;
  const isMapped = stretch.phase?.kind === "calls" && isCalledByUsersLine(stretch.phase, stack);
  const reason = reasonFor({ rise, evidence, gained, isLibrarysJob, isMapped, ...aftermath });
  const trend = TREND_OF_REASON[reason];
  const isSuspect = trend === "leak" || trend === "undecided";
  // That the collector cannot help is no news where nothing needs freeing.
  const ofHolder = isSuspect || evidence.holder?.kind !== "native" ? evidence.explanation : null;
  const finding: Finding = {
    id: `${cause.id} ${stretch.id}${rise.fit.byteSlope > 0 ? "" : " still"}`,
    trend,
    reason,
    phase: stretch.phase || rise.fit.byteSlope > 0 ? stretch.id : null,
    expected: false,
    memory: cause.memory,
    traced: !isResident(cause),
    pid: stretch.process.pid,
    pids: [...new Set(rises.map((each) => each.stretch.process.pid))],
    userSite: cause.userSite,
    calls: cause.userSite ? callsOn(stack) : [],
    relatedSites: [],
    sites,
    heldBy: evidence.heldBy,
    holder: evidence.holder,
    types: evidence.types,
    explanation: [ofHolder, isSuspect && !isImported(stretch.process) && evidence.whyNoHolder]
      .filter(Boolean)
      .join(" "),
    hint: isSuspect || evidence.trend || reason === "leftover" || cause.memory === "device" ? evidence.hint : null,
    ...sumGrowth(rises.map((each) => growthOf(each, each, each.fit))),
    ...(isResident(cause) && { blocksPerIteration: null, blocksPerSecond: null }),
  };
  return { finding, rises, holderKey: evidence.cause ?? null, isOver: aftermath.isOver || aftermath.isFreed };
}

/** From the first process whose heap shows a holder. Another may have been killed before its walk. */
function bestEvidence(run: Run, rises: [Rise, ...Rise[]], stretches: Stretches): HolderEvidence {
  let first: HolderEvidence | undefined;
  for (const rise of rises.filter(({ stretch }) => stretch.process.inspections.length > 0)) {
    const evidence = evidenceFor(run, rise, stretches);
    if (evidence.heldBy) return evidence;
    first ??= evidence;
  }
  return first ?? evidenceFor(run, rises[0], stretches);
}

function evidenceFor(run: Run, rise: Rise, stretches: Stretches): HolderEvidence {
  const { ledger, stretch, points, fit } = rise;
  const last = points.at(-1) ?? stretch.last;
  const lastBoundary = stretch.points.findLast((index) => stretch.process.samples[index]?.at === stretch.phase?.id);
  const beside = (stretches.get(stretch.process) ?? []).filter(
    (each) => lengthOf(each) > 1 && each.first < stretch.lastStep && each.lastStep > stretch.first,
  );
  return explainHolder({
    run,
    process: stretch.process,
    memory: rise.cause.memory,
    stacks: ledger.gainByStack(fit.byteSlope > 0 ? recentStart(rise) : rise.baseline, last),
    bytes: ledger.gain(-1, last),
    blocksPerIteration: stretch.phase ? fit.blockSlope : null,
    phase: stretch.phase,
    until: timeOf(stretch.process, lastBoundary ?? last),
    beside: beside.flatMap(({ phase }) => phase ?? []),
    isGoneAt(time) {
      const sample = sampleAt(stretch.process.samples, time);
      const isAfter = stretch.isShared ? sample > stretch.last : sample >= stretch.last;
      return fit.shape === "steady" && isAfter && ledger.gain(rise.baseline, sample) < rise.bytes / 2;
    },
    iterationsAt: stretch.iterationsAt,
  });
}

/** A program that was detached from has no status. */
const endedByItself = ({ exit }: Run) => exit !== null && !exit.cancelled && exit.code !== null;

/** Whether the user's code allocates, or was called back by a library. The stack is innermost first. */
function runsUsersCode(stack: Frame[]): boolean {
  const isCalledBack = (frame: Frame, at: number) => frame.function !== "<module>" && stack[at + 1]?.isUser === false;
  return stack.some((frame, at) => frame.isUser && (at === 0 || isCalledBack(frame, at)));
}

function isCalledByUsersLine(phase: Phase, stack: Frame[]): boolean {
  // A lambda shares its line with the statement around it.
  const called = stack.findLastIndex((frame) => isInPhase(frame, phase) && frame.function === phase.function);
  return called >= 0 && (stack[called + 1]?.isUser ?? false);
}

/** Outermost first, with one turn of any recursion. */
function callsOn(stack: Frame[]): Frame[] {
  return [...new Set(stack.filter(({ isUser }) => isUser))].reverse();
}

function excuseIfExpected({ files }: Run, conclusion: Conclusion): Conclusion {
  const { finding } = conclusion;
  const isMarked = (site: Site | null | undefined) => site && files.get(site.file)?.expectedLines?.includes(site.line);
  const lines = [...finding.calls, finding.userSite, ...finding.relatedSites, finding.holder?.definition];
  if ((finding.trend !== "leak" && finding.trend !== "undecided") || !lines.some(isMarked)) return conclusion;
  return { ...conclusion, finding: { ...finding, trend: "kept", reason: "expected", expected: true, hint: null } };
}

/** Worded last, because folding changes the figures. */
function explained(conclusion: Conclusion): Conclusion {
  const { finding, rises } = conclusion;
  const { process, phase, isLongEnough } = rises[0].stretch;
  const shareOf = (kind: Rise["cause"]["kind"]) =>
    sum(rises.map(({ cause, bytes }) => (cause.kind === kind ? bytes : 0)));
  const explanation = describeGrowth(finding, {
    process,
    phase,
    isLongEnough,
    peakBytes: peakOf(rises[0]),
    untracedBytes: shareOf("untraced"),
    noStackBytes: shareOf("no-stack"),
    fragmentBytes: shareOf("fragments"),
  });
  return { ...conclusion, finding: { ...finding, explanation } };
}

/** Compiling again and again is the cause of that line's growth, and worth a finding even where nothing grows. */
export function withCompilations(findings: Finding[], compilations: Compilations[]): Finding[] {
  const all = [...findings];
  for (const { site, pid, warning } of compilations) {
    if (!warning) continue;
    const at = all.findIndex(({ userSite }) => userSite && siteKey(userSite) === siteKey(site));
    const largest = all[at];
    if (largest) {
      all[at] = { ...largest, explanation: `${largest.explanation} ${warning.explanation}`, hint: warning.hint };
      continue;
    }
    all.push({
      ...{ id: `compiles:${siteKey(site)}`, trend: "bounded", reason: "recompiles", phase: null, expected: false },
      ...{ memory: "native", traced: true, pid, pids: [pid], userSite: { function: "", isUser: true, ...site } },
      ...{
        calls: [],
        relatedSites: [],
        sites: [],
        heldBy: null,
        holder: null,
        types: [],
        ...warning,
        ...sumGrowth([]),
      },
    });
  }
  return all;
}
