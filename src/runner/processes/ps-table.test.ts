import { existsSync } from "node:fs";
import { expect, it } from "vitest";
import { PsTable, parsePs } from "./ps-table";

it("parses the times and paths of macOS and of procps, and leaves zombies out", () => {
  const rows = parsePs(
    [
      "  501     1 S+    20480  125:03.50 Tue Mar  4 09:15:02 2025     /Users/a b/My Env/bin/python3.12",
      "  502   501 Z         0    0:00.00 Tue Mar  4 09:15:03 2025     <defunct>",
      "  503   501 Rl        8 1-02:00:05 Tue Mar 11 09:15:03 2025 pt_data_worker",
    ].join("\n"),
  );
  expect(rows).toMatchObject([
    { pid: 501, parentPid: 1, resident: 20 * 1024 ** 2, running: 7503.5, name: "python3.12" },
    { pid: 503, parentPid: 501, running: 93_605, name: "pt_data_worker" },
  ]);
});

it.skipIf(!existsSync("/bin/ps"))("finds this process with the real ps", async () => {
  const table = new PsTable();
  expect(await table.list()).toContainEqual(expect.objectContaining({ pid: process.pid, parentPid: process.ppid }));
  expect(table.read(process.pid)?.resident).toBeGreaterThan(process.memoryUsage.rss() / 2);
});
