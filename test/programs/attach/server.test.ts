// LEAKLINE_EVERY_PYTHON=1 tries four Pythons, and attaches fifty times to each.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { attach } from "../../../src/runner/service/attach";
import { reportOf, scratch } from "../../support/cli";
import { defaultPython, pythonOf } from "../../support/environments";
import { eventually } from "../running";
import { DIST, lineMarked, SERVER, startAttach, startServer } from "./targets";

const IS_FULL = Boolean(process.env.LEAKLINE_EVERY_PYTHON);
const PYTHONS = IS_FULL ? ["py38", "py311", "py313", "py314"] : ["py38", "py314"];
const VISITS = IS_FULL ? 50 : 4;
/** Requests are in flight meanwhile. Resident memory wanders, as each of glibc's arenas keeps some that is free. */
const SLACK = { blocks: 500 + 10 * VISITS, malloc: 400_000, resident: 16 * 2 ** 20 };

describe.runIf(process.platform === "linux")("a server under load", () => {
  test.for(PYTHONS)(
    "on %s has its leaks named, and is left as it was",
    { timeout: 1_200_000 },
    async (name, { skip }) => {
      const server = await startServer(pythonOf(name) ?? skip());
      const { hooks } = await server.state();
      server.load.path = "/leak";
      const first = await startAttach(server.pid, "--fail-on-leak");
      await server.serve(150);
      const during = await server.state();
      expect(during.hooks).not.toEqual(hooks);
      expect(await first.detach()).toBe(23);
      server.load.path = "/";

      const report = await reportOf(first.runFile);
      const leaks = report.findings.filter(({ trend }) => trend === "leak");
      expect(leaks).toMatchObject([
        { memory: "native", userSite: { file: SERVER, line: lineMarked("malloc leak") } },
        { memory: "python", userSite: { file: SERVER, line: lineMarked("python leak") }, heldBy: "sessions[…]" },
      ]);
      expect(leaks[0]?.bytesPerIteration).toBeCloseTo(5000, -3);
      expect(report.complete).toBe(true);
      expect(first.text()).toMatch(/What held the most.*\n {2}archive +19\.\d MiB/);
      expect(first.text()).not.toMatch(/\n {2}\S+ +[\d.]+ MiB.*\n {2}\S+ +[\d.]+ MiB/);

      const folder = scratch();
      async function visit() {
        const recording = await attach({ pid: server.pid }, { distFolder: DIST, out: { folder } });
        await server.serve(20);
        await recording.cancel();
        expect((await recording.ended).recordingFailure).toBeNull();
        return recording.runFile;
      }
      // The second visit fills what the allocators keep for reuse.
      await visit();
      const before = await server.state();
      for (let count = 3; count < VISITS; count++) await visit();
      const after = await server.state();
      server.load.path = "/leak";
      const last = await reportOf(await visit());

      const grown = {
        blocks: after.blocks - before.blocks,
        malloc: after.malloc - before.malloc,
        resident: after.resident - before.resident,
      };
      if (IS_FULL)
        console.log(name, {
          visits: VISITS,
          requests: server.load.served,
          ...grown,
          tables: [during.tables, after.tables],
        });
      expect(last.findings.map(({ userSite }) => userSite?.line)).toContain(lineMarked("malloc leak"));
      expect(last.phases.find((phase) => phase.name.includes("do_GET"))?.iterations).toBeGreaterThanOrEqual(15);
      expect(grown.blocks).toBeLessThan(SLACK.blocks);
      expect(grown.malloc).toBeLessThan(SLACK.malloc);
      expect(after.tables).toBeLessThan(during.tables / 4);
      expect(grown.resident).toBeLessThan(SLACK.resident);
      expect(after.hooks).toEqual(hooks);
      expect(server.load.failures).toEqual([]);
      expect(server.text()).toBe(`${server.firstLine}\n`);
    },
  );

  test("whose main thread only waits is entered on another, and detaches by itself when Leakline is killed", async () => {
    const server = await startServer(defaultPython, "--main-waits");
    const { hooks } = await server.state();
    const { runner, folder, runFile } = await startAttach(server.pid);
    server.load.path = "/leak";
    await server.serve(100);
    runner.kill("SIGKILL");
    await eventually(() => expect(readdirSync(folder)).toEqual(["run.leakline"]));
    expect((await server.state()).hooks).toEqual(hooks);
    expect((await reportOf(runFile)).verdict).toBe("leak");
    expect(server.load.failures).toEqual([]);
  });
});
