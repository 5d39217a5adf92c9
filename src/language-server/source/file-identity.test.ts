import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../../../test/support/cli";
import { asInWorkspace, fileKey } from "./file-identity";

it("takes Python's and the editor's spelling of a Windows path for one file", () => {
  expect(fileKey("C:\\Users\\Zoë\\App.py", "win32")).toBe(fileKey("c:/Users/Zoë/app.py", "win32"));
  expect(fileKey("/srv/App.py", "linux")).not.toBe(fileKey("/srv/app.py", "linux"));
});

it("sees through a linked workspace folder, and opens files by the workspace's name for them", () => {
  const folder = scratch({ "real/job.py": "" });
  const [real, link] = [join(folder, "real"), join(folder, "link")];
  symlinkSync(real, link, "junction");
  expect(fileKey(join(link, "job.py"))).toBe(fileKey(join(real, "job.py")));
  expect(asInWorkspace(join(real, "job.py"), [link])).toBe(join(link, "job.py"));
  expect(asInWorkspace(join(folder, "other.py"), [link])).toBe(join(folder, "other.py"));
});
