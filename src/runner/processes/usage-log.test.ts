import { expect, it } from "vitest";
import { type Observation, UsageLog } from "./usage-log";

function seen(pid: number, fields: Partial<Observation> = {}): Observation {
  return {
    pid,
    parentPid: pid === 1 ? 0 : 1,
    birth: "",
    name: "python",
    resident: 1e8,
    peak: null,
    running: 0,
    waiting: 0,
    ...fields,
  };
}

it("keeps a day of 64 growing processes under 12 MB", () => {
  const log = new UsageLog("node-0001");
  let bytes = 0;
  for (let time = 0; time < 86_400; time += 10) {
    const shared = time % 70 === 0 ? { proportional: 5e7, unique: 4e7 } : {};
    const all = Array.from({ length: 64 }, (_, pid) =>
      seen(pid + 1, { resident: 1e8 + time * 1e4, running: time, ...shared }),
    );
    bytes += JSON.stringify(log.add(1.7e9 + time, all)).length;
  }
  expect(bytes).toBeLessThan(12e6);
  expect(bytes).toBeGreaterThan(1e6);
});

it("keeps a brief worker's first and last readings, with its parent's, however old the run", () => {
  const log = new UsageLog("here");
  const pidsAt = (time: number, ...all: Observation[]) => log.add(time, all).map(({ pid, t }) => `${pid}@${t}`);
  pidsAt(0, seen(1), seen(2));
  pidsAt(10_000, seen(1), seen(2));
  const worker = seen(3, { resident: 1 });
  expect(pidsAt(10_001, seen(1), seen(2), worker)).toEqual(["1@10001", "3@10001"]);
  expect(pidsAt(10_002, seen(1), seen(2), worker)).toEqual([]);
  expect(pidsAt(10_003, seen(1), seen(2))).toEqual(["3@10002", "1@10003"]);
  expect(log.flush()).toMatchObject([{ pid: 2, t: 10_003 }]);
});

it("keeps a new peak, and a PSS reading that falls between the usual ones", () => {
  const log = new UsageLog("here");
  log.add(0, [seen(1)]);
  log.add(10_000, [seen(1)]);
  expect(log.add(10_001, [seen(1, { resident: 2e8 })])).toHaveLength(1);
  expect(log.add(10_002, [seen(1, { proportional: 1, unique: 1 })])).toHaveLength(1);
  expect(log.add(10_003, [seen(1, { proportional: 1, unique: 1 })])).toHaveLength(0);
});
