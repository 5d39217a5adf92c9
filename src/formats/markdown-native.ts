// The part of a bug report that a native library's maintainers need: the function, the build, and the calls.
import type { NativeFrame, NativeOrigin } from "../core/model/native";
import type { Finding } from "../core/model/report";
import type { Site } from "../core/model/stacks";
import {
  leadingMaker,
  nameNativeFrame,
  namePackage,
  nativeAddress,
  pointsAtNativeCode,
  roughShare,
} from "../core/wording/native";
import { code, codeBlock, prose } from "./markdown-text";

const [MOST_ORIGINS, LEAST_SHARE] = [3, 0.1];
/** A longer signature is mostly template arguments. */
const LONGEST_SIGNATURE = 160;

/** Items for the list of a leak's facts. */
export function nativeSummary(leak: Finding): string[] {
  const maker = leadingMaker(leak);
  if (!maker) return [];
  const shipper = maker.package ? `, from ${prose(namePackage(maker.package))}` : "";
  const library = maker.function === null ? "" : ` in ${code(maker.library)}`;
  return [
    `**Made in:** ${code(nameNativeFrame(maker))}${library}${shipper}. The code that should free it may be elsewhere.`,
  ];
}

export function nativeStackBlocks(leak: Finding, where: (site: Site) => string): string[] {
  return originsToReport(leak).flatMap(({ site, nativeStack, share }) => {
    const place = site ? `beneath ${code(where(site))}` : "on a thread with no Python stack";
    return [
      `Native calls ${place}, innermost first (${roughShare(share)} of the growth):`,
      codeBlock(nativeStack.map(frameLine)),
    ];
  });
}

/** Those that ship the frames, and that Python's own list of imported packages lacks. */
export function versionsOfNativePackages(findings: Finding[], imported: string[]): string[] {
  const listed = new Set(["python", ...imported].map((name) => name.toLowerCase()));
  const frames = findings.flatMap(originsToReport).flatMap(({ nativeStack }) => nativeStack);
  const packages = frames.flatMap((frame) => frame.package ?? []).filter(({ name }) => !listed.has(name.toLowerCase()));
  return [...new Set(packages.map(namePackage))];
}

function originsToReport(finding: Finding): NativeOrigin[] {
  if (finding.trend !== "leak" || (finding.memory === "python" && !pointsAtNativeCode(finding))) return [];
  return finding.nativeOrigins?.filter(({ share }) => share >= LEAST_SHARE).slice(0, MOST_ORIGINS) ?? [];
}

/** With the offset, by which a maintainer who has the build's debug file finds the source line. */
function frameLine(frame: NativeFrame): string {
  if (frame.function === null) return nativeAddress(frame);
  return `${frame.function.length > LONGEST_SIGNATURE ? nameNativeFrame(frame) : frame.function}  (${nativeAddress(frame)})`;
}
