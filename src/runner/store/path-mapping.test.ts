import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratch } from "../../../test/support/cli";
import { changedFiles, checksumOf, createPathMapper } from "./path-mapping";

function machine(files: string[]) {
  const root = scratch(Object.fromEntries(files.map((file) => [file, ""])));
  const map = createPathMapper({
    workspaceFolders: [join(root, "work")],
    libraryRoots: [join(root, "python"), join(root, "python/site-packages")],
  });
  return { map, local: (file: string) => join(root, file) };
}

describe("createPathMapper", () => {
  it.each([
    ["/scratch/job-7/project/train.py", "work/train.py"],
    ["/scratch/job-7/project/data/train.py", "work/data/train.py"],
    ["C:\\Users\\a b\\project\\data\\train.py", "work/data/train.py"],
    ["\\\\files\\share\\project\\train.py", "work/train.py"],
    ["./data/train.py", "work/data/train.py"],
    ["/opt/conda/lib/python3.9/site-packages/torch/serialization.py", "python/site-packages/torch/serialization.py"],
    ["/usr/lib/python3/dist-packages/torch/serialization.py", "python/site-packages/torch/serialization.py"],
    ["D:\\env\\Lib\\site-packages\\torch\\serialization.py", "python/site-packages/torch/serialization.py"],
    [".../site-packages/torch/serialization.py", "python/site-packages/torch/serialization.py"],
    ["/home/.../torch/serialization.py", "python/site-packages/torch/serialization.py"],
    ["torch/serialization.py", "python/site-packages/torch/serialization.py"],
    ["/opt/elsewhere/lib/python3.11/json/decoder.py", "python/json/decoder.py"],
    ["C:\\Python312\\Lib\\json\\decoder.py", "python/json/decoder.py"],
  ])("finds %s", (recorded, expected) => {
    const { map, local } = machine([
      "work/train.py",
      "work/data/train.py",
      "python/json/decoder.py",
      "python/site-packages/torch/serialization.py",
    ]);
    expect(map(recorded)).toBe(local(expected));
  });

  it.each([
    "<frozen importlib._bootstrap>",
    "/opt/env/lib/python3.9/site-packages/absent/train.py",
    "/scratch/project/absent.py",
    "../secret.py",
    "/scratch/nul\0.py",
    "",
  ])("leaves %j alone", (recorded) => {
    expect(machine(["work/train.py", "secret.py"]).map(recorded)).toBe(recorded);
  });

  it("keeps a path that exists here", () => {
    const { map, local } = machine(["work/train.py", "other/train.py"]);
    expect(map(local("other/train.py"))).toBe(local("other/train.py"));
  });

  it("does not take a namesake for a file that the workspace lacks", () => {
    const { map, local } = machine(["work/main.py"]);
    expect(map("/job/main.py")).toBe(local("work/main.py"));
    expect(map("/job/tasks/main.py")).toBe("/job/tasks/main.py");
    expect(map("/another-host/main.py")).toBe(local("work/main.py"));
  });

  it("looks in subfolders, unless two match alike", () => {
    const { map, local } = machine(["work/services/api/serve.py", "work/a/task.py", "work/b/task.py"]);
    expect(map("/app/serve.py")).toBe(local("work/services/api/serve.py"));
    expect(map("/job/task.py")).toBe("/job/task.py");
    expect(map("/job/b/task.py")).toBe(local("work/b/task.py"));
  });
});

describe("changedFiles", () => {
  it("computes the standard CRC-32", () => {
    expect(checksumOf(Buffer.from("123456789"))).toBe(0xcbf43926);
  });

  it("flags an edit, but neither other line endings nor a missing file", async () => {
    const root = scratch({ "same.py": "a\r\nb\r\n", "edited.py": "a\nc\n", "unsummed.py": "" });
    const checksum = checksumOf(Buffer.from("a\nb\n"));
    const files = ["same.py", "edited.py", "missing.py", "."].map((name) => ({
      path: join(root, name),
      isUser: true,
      checksum,
    }));
    const unsummed = { path: join(root, "unsummed.py"), isUser: true, checksum: null };
    expect(await changedFiles([...files, unsummed])).toEqual([join(root, "edited.py")]);
  });
});
