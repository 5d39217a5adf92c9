import type { Growth } from "../model/report";
import { sum } from "../statistics";
import type { Amount } from "./accumulate";
import type { Observation } from "./observation";
import type { Fit } from "./shape";

/** A fit in the units of a report. */
export function growthOf(inAll: Amount, fit: Omit<Fit, "shape">, observation: Observation): Growth {
  const { unit, xs, seconds, isLongEnough } = observation;
  const span = (values: number[]) => (values.at(-1) ?? 0) - (values[fit.from] ?? 0);
  const unitsPerSecond = seconds && span(seconds) > 0 ? span(xs) / span(seconds) : null;
  const perIteration = (slope: number) => (isLongEnough && unit === "iteration" ? slope : null);
  const perSecond = (slope: number) => (isLongEnough && unitsPerSecond !== null ? slope * unitsPerSecond : null);
  return {
    bytes: inAll.bytes,
    blocks: inAll.blocks,
    bytesPerIteration: perIteration(fit.byteSlope),
    blocksPerIteration: perIteration(fit.blockSlope),
    bytesPerSecond: perSecond(fit.byteSlope),
    blocksPerSecond: perSecond(fit.blockSlope),
  };
}

/** A rate is null when none of the parts has it. `rated` are the parts whose rates count, if not all do. */
export function sumGrowth(parts: readonly Growth[], rated: readonly Growth[] = parts): Growth {
  const rate = (key: keyof Growth) => {
    const known = rated.flatMap((part) => part[key] ?? []);
    return known.length > 0 ? sum(known) : null;
  };
  return {
    bytes: sum(parts.map((part) => part.bytes)),
    blocks: sum(parts.map((part) => part.blocks)),
    bytesPerIteration: rate("bytesPerIteration"),
    blocksPerIteration: rate("blocksPerIteration"),
    bytesPerSecond: rate("bytesPerSecond"),
    blocksPerSecond: rate("blocksPerSecond"),
  };
}

export function byFastestGrowth(a: Growth, b: Growth): number {
  const key = a.bytesPerIteration !== null && b.bytesPerIteration !== null ? "bytesPerIteration" : "bytesPerSecond";
  return (b[key] ?? 0) - (a[key] ?? 0) || b.bytes - a.bytes;
}
