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

/** The function to head a finding with, where one made most of it. */
export function leadingMaker(finding: Finding): NativeFrame | null {
  const [first] = sharesBy(pointsAtNativeCode(finding) ? (finding.nativeOrigins ?? []) : [], functionKey);
  return first && first.share > 0.5 ? makerOf(first.origin) : null;
}

export function describeMakers(finding: Finding, origins: NativeOrigin[]): string | null {
  if (!pointsAtNativeCode(finding)) return null;
  const [first, second] = sharesBy(origins, functionKey);
  const [library] = sharesBy(origins, (maker) => maker.library);
  if (!first || !library || library.share < WORTH_NAMING) return null;
  if (first.share >= NEARLY_ALL) {
    const type = finding.memory === "python" ? finding.types[0]?.type : null;
    const made = `${type ? `The ${type} objects were` : "It was"} made in ${describeFunction(first.origin)}`;
    const { calledFrom } = first.origin;
    return `${made}${calledFrom === null ? "" : `, called from ${describeFunction(first.origin, calledFrom)}`}.`;
  }
  if (library.share > 2 * first.share) {
    const made = `Of this memory, ${roughShare(library.share)} was made in several functions`;
    return `${made} of ${describeLibrary(makerOf(library.origin))}.`;
  }
  const made = `Of this memory, ${roughShare(first.share)} was made in ${describeFunction(first.origin)}`;
  if (!second || second.share < WORTH_NAMING) return `${made}.`;
  return `${made}, and ${roughShare(second.share)} in ${describeFunction(second.origin)}.`;
}

const functionKey = (maker: NativeFrame) => `${maker.library} ${nameNativeFrame(maker)}`;

function sharesBy(origins: NativeOrigin[], keyOf: (maker: NativeFrame) => string) {
  return groupBy(origins, (origin) => keyOf(makerOf(origin)))
    .map((same) => ({ origin: same[0], share: sum(same.map(({ share }) => share)) }))
    .sort((a, b) => b.share - a.share);
}

function describeLibrary(frame: NativeFrame, place = frame.library): string {
  return `\`${place}\`${frame.package ? ` (${namePackage(frame.package)})` : ""}`;
}

function describeFunction({ nativeStack, madeIn }: NativeOrigin, index = madeIn): string {
  const frame = nativeStack[index] as NativeFrame;
  if (frame.offset === null) return "code that was generated as the program ran";
  if (frame.function !== null) return `\`${nameNativeFrame(frame)}\`, in ${describeLibrary(frame)}`;
  const named = nativeStack.slice(index).find((outer) => outer.library === frame.library && outer.function);
  const under = named ? `, under \`${nameNativeFrame(named)}\`` : "";
  return `an unnamed function at ${describeLibrary(frame, nativeAddress(frame))}${under}`;
}
