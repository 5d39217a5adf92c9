import { copyFileSync, existsSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../../../test/support/cli";
import { RunStore } from "./run-store";

const request = { script: "/work/../train it.py", args: ["--fast"], cwd: "/work", env: { TOKEN: "secret" } };
const headline = { outcome: "leak", text: "leak", summary: "It leaks." } as const;
const header = { type: "header", launcher: { host: hostname(), pid: process.ppid } };

/** Of about 1,000 bytes, and `age` seconds old. With no exit, the test runner counts as its recorder. */
function record(store: RunStore, age: number, last = '{"type":"exit"}'): string {
  const runFile = store.create("run");
  writeFileSync(runFile, `${JSON.stringify(header).padEnd(980)}\n${last}\n`);
  store.remember(runFile, request);
  const time = Date.now() / 1000 - age;
  utimesSync(runFile, time, time);
  return runFile;
}

it("shows a second window the same runs and notes, and keeps each request private", async () => {
  const root = scratch();
  const store = new RunStore(root);
  const recorded = record(store, 10);
  store.note(recorded, { headline });
  store.create("pasted text");
  expect(await new RunStore(root).list()).toMatchObject([
    { title: "pasted text", request: null },
    { title: "train it.py --fast", request, headline },
  ]);
  if (process.platform !== "win32") expect(statSync(`${recorded}.request.json`).mode & 0o077).toBe(0);
});

it("neither reruns nor removes a file from elsewhere", async () => {
  const outside = scratch({ "sent.leakline": "", "sent.leakline.request.json": JSON.stringify(request) });
  const store = new RunStore(scratch());
  expect(store.requestOf(join(outside, "sent.leakline"))).toBeNull();
  await store.remove(join(outside, "sent.leakline"));
  expect(readdirSync(outside)).toHaveLength(2);
});

it("remembers a run that was written elsewhere, but not the next one at its path", () => {
  const folder = scratch({ "out.leakline": '{"type":"header","t":1}\n', "next.leakline": '{"type":"header","t":2}\n' });
  const out = join(folder, "out.leakline");
  const store = new RunStore(scratch());
  store.remember(out, request);
  writeFileSync(out, '{"type":"exit"}\n', { flag: "a" });
  expect(store.requestOf(out)).toEqual(request);
  expect(readdirSync(folder)).toHaveLength(2);
  copyFileSync(join(folder, "next.leakline"), out);
  expect(store.requestOf(out)).toBeNull();
});

it("takes over the runs of the first release", async () => {
  const old = scratch({ "a.leakline": "{}", "a.leakline.request.json": JSON.stringify(request) });
  const store = new RunStore(scratch());
  await store.takeOver(old);
  expect(await store.list()).toMatchObject([{ runFile: join(store.folder, "a.leakline"), request }]);
});

it("prunes the oldest, but no run that is kept or still being recorded", async () => {
  const store = new RunStore(scratch());
  const [unfinished, kept, , newest] = [
    record(store, 40, "{}"),
    record(store, 30),
    record(store, 20),
    record(store, 10),
  ];
  await store.prune(3500, [kept]);
  expect((await store.list()).map((run) => run.runFile)).toEqual([newest, kept, unfinished]);

  utimesSync(unfinished, 1, 1);
  await store.prune(1, []);
  expect((await store.list()).map((run) => run.runFile)).toEqual([newest]);
});

it("clears the runs that have ended, with their side files", async () => {
  const store = new RunStore(scratch());
  const [ended, live] = [record(store, 20), record(store, 10, "{}")];
  await store.clear();
  expect([existsSync(ended), existsSync(live)]).toEqual([false, true]);
  await store.remove(live);
  expect(readdirSync(store.folder)).toEqual([]);
});
