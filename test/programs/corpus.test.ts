// Leaks with their cures, and healthy programs that look like leaks. The expected figures are model-labelled.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { faultsOf } from "../recordings/score";
import { profile, ROOT } from "../support/cli";
import { defaultPython, pythonOf } from "../support/environments";

const folder = join(ROOT, "test/corpus");
const cases = JSON.parse(readFileSync(join(folder, "cases.json"), "utf8"));

describe.each(cases)("$script", (label) => {
  // Those that need only the standard library run on whatever Python the machine has.
  const python = pythonOf(label.env) ?? (label.needsLibraries ? null : defaultPython);
  const run = async (...args: string[]) => (await profile([join(folder, label.script), ...args], { python })).report;

  it.skipIf(!python)(`is ${label.expect}`, async () => {
    const report = await run();
    // Where the snapshots happen to fall decides whether a wandering series seems to be still rising.
    const faults = faultsOf(report, basename(label.script, ".py"), label);
    expect(
      faults.filter((fault) => !(label.mayBeInconclusive && fault === "not cleared")),
      report.summary,
    ).toEqual([]);
    if (label.holders)
      expect(report.findings.filter(({ trend }) => trend === "leak").map(({ heldBy }) => heldBy)).toEqual(
        label.holders,
      );
  });

  if (label.hasFix) {
    it.skipIf(!python)("is no-leak once mended", async () => {
      const report = await run("--fixed");
      expect(report.verdict, report.summary).toBe("no-leak");
    });
  }
});
