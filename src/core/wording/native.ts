// Where native code made a finding's memory. Always "made in": the code that lost the reference may be another.
import { groupBy } from "../group-by";
import type { NativeFrame, NativeOrigin, NativePackage } from "../model/native";
import type { Finding } from "../model/report";
import { shortFunctionName } from "../native/function-names";
import { sum } from "../statistics";

const [NEARLY_ALL, WORTH_NAMING] = [0.8, 0.15];

/** Where a Python container holds the memory, the library that made it is not at fault. */
export function pointsAtNativeCode({ trend, holder, memory }: Finding): boolean {
  const isSuspect = trend === "leak" || trend === "undecided";
  return isSuspect && (holder ? holder.kind === "native" : memory === "native");
}

/** `Parser::feed`, or `libfoo.so+0x1a2b` in a stripped library. */
export function nameNativeFrame(frame: NativeFrame): string {
  return frame.function === null ? nativeAddress(frame) : shortFunctionName(frame.function);
}

export function nativeAddress({ library, offset }: NativeFrame): string {
  return offset === null ? library : `${library}+0x${offset.toString(16)}`;
}

export function namePackage({ name, version }: NativePackage): string {
  return `${name} ${version}`;
}

export function makerOf({ nativeStack, madeIn }: NativeOrigin): NativeFrame {
  return nativeStack[madeIn] as NativeFrame;
}

/** `about 60%`, since shares come from samples. */
export function roughShare(share: number): string {
  if (share >= 0.95) return "nearly all";
  return share < 0.05 ? "under 5%" : `about ${Math.round(share * 20) * 5}%`;
}

export function describeMakers(finding: Finding, origins: NativeOrigin[]): string | null {
  if (!pointsAtNativeCode(finding)) return null;
  const [first, second] = groupBy(origins, (origin) => `${makerOf(origin).library} ${nameNativeFrame(makerOf(origin))}`)
    .map((same) => ({ origin: same[0], share: sum(same.map(({ share }) => share)) }))
    .filter(({ share }) => share >= WORTH_NAMING)
    .sort((a, b) => b.share - a.share);
  if (!first) return null;
  if (first.share >= NEARLY_ALL) {
    const type = finding.memory === "python" ? finding.types[0]?.type : null;
    return `${type ? `The ${type} objects were` : "It was"} made in ${describeMaker(first.origin)}.`;
  }
  const other = second ? `, and ${roughShare(second.share)} in ${describeMaker(second.origin, first.origin)}` : "";
  return `Of this memory, ${roughShare(first.share)} was made in ${describeMaker(first.origin)}${other}.`;
}

function describeMaker(origin: NativeOrigin, justNamed?: NativeOrigin): string {
  const maker = makerOf(origin);
  if (maker.offset === null) return "code that was generated as the program ran";
  const shipper = maker.package ? ` (${namePackage(maker.package)})` : "";
  if (maker.function !== null) {
    const isSameLibrary = justNamed && makerOf(justNamed).library === maker.library;
    return `\`${nameNativeFrame(maker)}\`${isSameLibrary ? "" : `, in \`${maker.library}\`${shipper}`}`;
  }
  const caller = origin.nativeStack
    .slice(origin.madeIn)
    .find((frame) => frame.library === maker.library && frame.function);
  return `an unnamed function at \`${nativeAddress(maker)}\`${shipper}${caller ? `, under \`${nameNativeFrame(caller)}\`` : ""}`;
}
