// Shares a finding's growth among the native calls that made it.
import { groupBy } from "../group-by";
import type { Rise } from "../growth/rises";
import { stackKey } from "../model/change-log";
import type { NativeFrame, NativeOrigin } from "../model/native";
import type { Finding } from "../model/report";
import { MEMORY_KINDS } from "../model/run";
import { type StackTable, siteKey } from "../model/stacks";
import { sum } from "../statistics";
import { describeMakers } from "../wording/native";
import { callerAmong, foldCalls, makerAmong } from "./folding";

const [MOST_ORIGINS, LEAST_SHARE] = [8, 0.01];

export interface NativeGrowth {
  stack: number;
  /** Innermost first. Empty for what the interpreter made, or was not sampled. */
  frames: NativeFrame[];
  bytes: number;
}

/** All that the rises gained. Empty where none of their processes has native stacks. */
export function nativeGrowthOf(rises: Rise[]): NativeGrowth[] {
  if (rises.every(({ stretch }) => stretch.process.nativeStacks.size === 0)) return [];
  // What malloc cannot reuse between leaked blocks is their doing, and no share of its own.
  const allocated = rises.filter(({ cause }) => cause.kind !== "fragments");
  return allocated.flatMap(({ cause, ledger, baseline, stretch, points }) => {
    const last = points.at(-1) ?? baseline;
    return [...ledger.gainByStack(baseline, last)].flatMap(([stack, { bytes }]) => {
      if (bytes <= 0) return [];
      const samplings = stretch.process.nativeStacks.get(stackKey(stack, MEMORY_KINDS.indexOf(cause.memory))) ?? [];
      // A block counts only once it has outlived two snapshots, so the first word of it may come after a short phase.
      const { paths = [] } = samplings.findLast(({ sample }) => sample <= last) ?? samplings[0] ?? {};
      const made = paths.map(({ share, calls }) => ({ stack, frames: foldCalls(calls), bytes: share * bytes }));
      return [...made, { stack, frames: [], bytes: Math.max(0, bytes - sum(made.map((part) => part.bytes))) }];
    });
  });
}

export function withNativeStacks(finding: Finding, rises: Rise[], table: StackTable): Finding {
  const origins = originsOf(nativeGrowthOf(rises), table);
  if (origins.length === 0) return finding;
  const sites = finding.sites.map((site) => {
    const origin = origins.find((each) => each.site && siteKey(each.site) === siteKey(site));
    return origin ? { ...site, nativeStack: origin.nativeStack } : site;
  });
  const explanation = [finding.explanation, describeMakers(finding, origins)].filter(Boolean).join(" ");
  const nativeOrigins = origins.filter(({ share }) => share >= LEAST_SHARE).slice(0, MOST_ORIGINS);
  return { ...finding, sites, explanation, ...(nativeOrigins.length > 0 && { nativeOrigins }) };
}

function originsOf(growth: NativeGrowth[], table: StackTable): NativeOrigin[] {
  const total = sum(growth.map(({ bytes }) => bytes));
  const named = growth.filter(({ frames }) => frames.length > 0).sort((a, b) => b.bytes - a.bytes);
  const identity = ({ library, function: name, offset }: NativeFrame) => `${library} ${name ?? offset}`;
  return groupBy(named, ({ stack, frames }) => `${table.lineOf(stack)} ${frames.map(identity)}`)
    .map((same) => {
      const [{ stack, frames }] = same;
      const bytes = sum(same.map((part) => part.bytes));
      const site = table.innermost(stack) ?? null;
      const madeIn = makerAmong(frames);
      return {
        site,
        nativeStack: frames,
        madeIn,
        calledFrom: callerAmong(frames, madeIn),
        bytes: Math.round(bytes),
        share: bytes / total,
      };
    })
    .sort((a, b) => b.share - a.share);
}
