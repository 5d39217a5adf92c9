// The containers that grow in a program that stands still, by the same rule as a finding's holder.
import type { RecordedPath } from "../model/inspection";
import { mergePaths, namedStep } from "./containers";

/** A holder of less than this share of the largest one's bytes is noise, as is one of fewer bytes than this. */
const SMALLEST_SHARE = 0.01;
const FEWEST_BYTES = 1024;
const MOST_HOLDERS = 25;

/** From the bytes at the end of each path: a path for each container, with the index of its step. The largest first. */
export function growingContainers(bytes: ReadonlyMap<RecordedPath, number>, iterations: number | null) {
  const holdings = mergePaths(bytes, iterations);
  // A small Python object can be what pins the native memory, as a loss does its graph.
  const largest = holdings.find(({ path }) => path.root !== "native") ?? holdings[0];
  return holdings
    .filter(({ weight }) => weight >= Math.max(FEWEST_BYTES, SMALLEST_SHARE * (largest?.weight ?? 0)))
    .slice(0, MOST_HOLDERS)
    .map((holding) => ({ path: holding.path, step: namedStep(holding) }));
}
