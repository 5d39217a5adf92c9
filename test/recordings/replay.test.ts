import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { groupBy } from "../../src/core/group-by";
import releasedFaults from "./released-faults.json";
import { type Fault, recordingsIn, replay } from "./score";

const folder = fileURLToPath(new URL(".", import.meta.url));
const sets = groupBy(recordingsIn(folder), (name) => name.split("/")[0]);
const faultsIn = (names: string[]) => names.map((name) => ({ name, faults: replay(folder, name).faults }));

/** A wrong verdict is worse than a wrong line, and that than any other fault. */
const WEIGHTS: Partial<Record<Fault, number>> = { miss: 8, "false alarm": 8, line: 4 };
const badness = (faults: Fault[] = []) => faults.reduce((total, fault) => total + (WEIGHTS[fault] ?? 1), 0);

for (const names of sets) {
  const [set] = names[0].split("/");
  if (set === "version-1") {
    it("reads no file of version 1 worse than the release that made it did", () => {
      const worse = faultsIn(names).filter(({ name, faults }) => badness(faults) > badness(releasedFaults[name]));
      expect(worse).toEqual([]);
    });
    continue;
  }
  it(`has no miss or false alarm in the ${set} recordings, and clears nearly all that are healthy`, () => {
    const wrong = faultsIn(names).filter(({ faults }) => faults.length > 0);
    expect(wrong.filter(({ faults }) => faults[0] !== "not cleared")).toEqual([]);
    expect(wrong.length, wrong.map(({ name }) => name).join()).toBeLessThanOrEqual(Math.ceil(names.length / 25));
  }, 300_000);
}
