import { appendFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { scratch } from "../../../test/support/cli";
import { MAX_RUN_BYTES } from "../../formats/run-file/limits";
import { encodeRecords } from "../../formats/run-file/records";
import { followRunFile, readRunFile, readRunFiles } from "./run-file";
import { headerRecord } from "./run-file-writer";

const runWith = (text: string) => encodeRecords([headerRecord(null, null), { type: "note", text }]);

it("joins files, even after one that was cut in mid-line, and refuses one that is no run", async () => {
  const folder = scratch({ a: `${runWith("one")}{"type":"no`, b: `\ufeff${runWith("two")}`, c: "hello\n" });
  const [a, b, c] = [join(folder, "a"), join(folder, "b"), join(folder, "c")];
  expect((await readRunFiles([a, b])).notes).toEqual(["one", "two"]);
  await expect(readRunFiles([a, c])).rejects.toThrow(`${c}: This is not a Leakline run file`);
});

it("reads the UTF-16 that Windows PowerShell writes", async () => {
  const path = join(scratch(), "run");
  writeFileSync(path, `\ufeff${runWith("内存").replaceAll("\n", "\r\n")}`, "utf16le");
  expect((await readRunFile(path)).notes).toEqual(["内存"]);
});

it("refuses a missing file, a folder and a file past the limit, without reading them", async () => {
  const folder = scratch({ huge: runWith("") });
  truncateSync(join(folder, "huge"), MAX_RUN_BYTES + 1);
  await expect(readRunFile(join(folder, "huge"))).rejects.toThrow(/past the 1\.0 GiB/);
  truncateSync(join(folder, "huge"), MAX_RUN_BYTES / 2 + 1);
  await expect(readRunFiles([join(folder, "huge"), join(folder, "huge")])).rejects.toThrow(/past the 1\.0 GiB/);
  await expect(readRunFile(join(folder, "none"))).rejects.toThrow(/does not exist/);
  await expect(readRunFile(folder)).rejects.toThrow(/not a regular file|is a folder/);
});

it("follows a file that comes later and grows in mid-character, to its very end", async () => {
  const path = join(scratch(), "run");
  const bytes = Buffer.from(runWith("内存"));
  const [grew, failed] = [vi.fn(), vi.fn()];
  const follower = followRunFile(path, (run) => grew([...run.notes]), failed);
  writeFileSync(path, bytes.subarray(0, -4));
  await vi.waitFor(() => expect(grew).toHaveBeenCalledWith([]), 30_000);
  appendFileSync(path, bytes.subarray(-4));
  await follower.close();
  expect(grew).toHaveBeenLastCalledWith(["内存"]);
  expect(failed).not.toHaveBeenCalled();
});

it("says once that a followed file was replaced", async () => {
  const path = join(scratch({ run: runWith("a long first note") }), "run");
  const [grew, failed] = [vi.fn(), vi.fn()];
  const follower = followRunFile(path, grew, failed);
  await vi.waitFor(() => expect(grew).toHaveBeenCalled(), 30_000);
  writeFileSync(path, runWith(""));
  await follower.close();
  expect(failed.mock.calls).toEqual([[expect.objectContaining({ message: expect.stringMatching(/replaced/) })]]);
});
