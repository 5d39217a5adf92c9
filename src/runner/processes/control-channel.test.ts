import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { ControlFolder } from "./control-channel";

function open(): ControlFolder {
  const control = new ControlFolder();
  onTestFinished(() => control.close());
  return control;
}

it("carries requests, results and errors, in a folder that only the user can enter", async () => {
  const control = open();
  if (process.platform !== "win32") expect(statSync(control.folder).mode & 0o777).toBe(0o700);
  const replies = Promise.allSettled([1, 2].map(() => control.request(process.pid, { command: "snapshot" })));
  const file = (name: string) => join(control.folder, `${process.pid}.${name}`);
  expect(readFileSync(file("1.request"), "utf8")).toBe('{"command":"snapshot"}');
  writeFileSync(file("1.reply"), '{"result":{"ok":1}}');
  writeFileSync(file("2.reply"), '{"error":"No."}');
  expect(await replies).toMatchObject([{ value: { ok: 1 } }, { reason: { message: "No." } }]);
});

it("gives up on a process that has ended or does not pick up, and withdraws the request", async () => {
  const control = open();
  const { pid } = spawnSync(process.execPath, ["--version"]);
  await expect(control.request(pid, { command: "finish" })).rejects.toThrow(/has ended/);
  await expect(control.request(process.pid, { command: "finish" }, { pickUpMs: 1 })).rejects.toThrow(/in time/);
  expect(readdirSync(control.folder)).toEqual([]);
});

it("keeps events for the first listener, in order, and delivers the last on closing", async () => {
  const control = open();
  const emit = (number: number) => writeFileSync(join(control.folder, `7.${number}.event`), String(number));
  for (const number of [10, 9, 2]) emit(number);
  const events: unknown[] = [];
  control.onEvent((_pid, event) => events.push(event));
  await vi.waitFor(() => expect(events).toEqual([2, 9, 10]), 30_000);
  emit(11);
  control.close();
  expect(events.at(-1)).toBe(11);
  expect(existsSync(control.folder)).toBe(false);
});
