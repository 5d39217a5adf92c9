import { existsSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { scratch } from "../../../test/support/cli";
import { RunStore } from "./run-store";

const request = { script: "/work/../train it.py", args: ["--fast"], cwd: "/work", env: { TOKEN: "secret" } };

async function record(store: RunStore, text = '{"type":"exit"}'): Promise<string> {
  const runFile = await store.create(request);
  writeFileSync(runFile, text.padStart(1000));
  // File times tick more slowly than this loop.
  await sleep(15);
  return runFile;
}

it("gives runs that start at once their own files, and keeps each request private", async () => {
  const store = new RunStore(join(scratch(), "runs"), 1e6);
  const files = await Promise.all([store.create(request), store.create(request), store.create("pasted text")]);
  expect(new Set(files).size).toBe(3);
  expect(await Promise.all(files.map((file) => store.requestOf(file)))).toEqual([request, request, null]);
  if (process.platform !== "win32") expect(statSync(`${files[0]}.request.json`).mode & 0o077).toBe(0);
});

it("neither reruns nor removes a file from elsewhere", async () => {
  const outside = scratch({ "sent.leakline": "", "sent.leakline.request.json": JSON.stringify(request) });
  const store = new RunStore(scratch(), 1e6);
  expect(await store.requestOf(join(outside, "sent.leakline"))).toBeNull();
  await store.remove(join(outside, "sent.leakline"));
  expect(readdirSync(outside)).toHaveLength(2);
});

it("prunes the oldest, but no run that is kept or still being recorded", async () => {
  const store = new RunStore(scratch(), 3500);
  const files = [await record(store, "unfinished"), await record(store), await record(store), await record(store)];
  const [unfinished = "", kept = "", oldest, newest] = files;
  expect(await store.prune([kept])).toEqual([oldest]);
  expect((await store.list()).map((run) => run.runFile)).toEqual([newest, kept, unfinished]);

  utimesSync(unfinished, 1, 1);
  expect(await new RunStore(store.folder, 1).prune()).toEqual([unfinished, kept]);
});

it("clears its runs and nothing else", async () => {
  const store = new RunStore(scratch({ "other.txt": "" }), 1e6);
  const [, live] = [await record(store), await record(store)];
  await store.clear([live]);
  expect(existsSync(live)).toBe(true);
  await store.clear();
  expect(readdirSync(store.folder)).toEqual(["other.txt"]);
});
