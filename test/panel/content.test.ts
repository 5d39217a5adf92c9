import { describe, expect, it } from "vitest";
import { CHROMIUM, openEveryFold } from "./browser";
import { sharedBrowser, text, texts } from "./suite";
import { fixedView, fullAnalysis, fullView, healthyAnalysis, viewOf } from "./views";

/** In pixels, in a window that is 1,000 high. */
const ROOM_ABOVE_TERMINAL = 570;

describe.skipIf(!CHROMIUM)("what the panel says", () => {
  const { open } = sharedBrowser();

  it("gives the whole answer on the first screen of a narrow column", async () => {
    const { page } = await open(fullView(), { width: 400 });
    expect(await text(page.locator(".summary"))).toBe("train.py:42 leaks 1.0 KiB an iteration.");
    expect(await texts(page.locator(".verdict dd"))).toEqual([
      "train.py:42",
      "main → run_job",
      "manager.py:1490",
      expect.stringMatching(/^\+1\.0 KiB \/ iteration, \+3\.9 MiB in all, in /),
      "loop at train.py:57",
      "joblog.Logger.manager.loggerDict[…], defined at manager.py:1330",
      "Use one logger, and pass the job’s name with extra=.",
      "in about 110 min (1.3 million iterations) at this rate, on reaching the container’s 2.0 GiB limit",
      "The workers",
    ]);
    const bottom = await page.locator(".verdict").evaluate((card) => card.getBoundingClientRect().bottom);
    expect(bottom).toBeLessThan(ROOM_ABOVE_TERMINAL);
  });

  it("gives the evidence, section by section", async () => {
    const { page } = await open(fullView());
    await openEveryFold(page);
    const rows = (name: string) => texts(page.getByRole("table", { name }).locator("tbody tr"));
    expect(await text(page.locator(".holder-path .grows"))).toBe(
      ".loggerDict dict this grows 4,000 entries, +1 entry / iteration defined at manager.py:1330",
    );
    expect(await rows("Types that grow")).toEqual(["joblog.Logger +1 4,000 188 KiB"]);
    expect((await rows("Lines that allocate"))[0]).toBe(
      "manager.py:1490 joblog in __init__ +768 B +1 block +2.9 MiB +4,000 blocks",
    );
    expect((await rows("Parts of resident memory"))[0]).toMatch(/^Python heap .* 41\.9 MiB \+11\.9 MiB$/);
    expect((await rows("Parts of resident memory")).join()).not.toContain("Mapped files");
    expect((await texts(page.locator("tfoot tr")))[0]).toBe("The program in all 89.9 MiB +13.9 MiB");
    expect(await text(page.locator(".plots .legend"))).toBe("Resident memory 89.9 MiB");
    expect(await rows("Live arrays on cuda:0")).toEqual([
      "float32[256, 1024] made at train.py:30 held by history[…] 300 300 MiB",
    ]);
    expect(await texts(page.locator(".device .legend-entry"))).toEqual([
      "Live 300 MiB",
      "Kept by the pool, live included 1.0 GiB",
    ]);
    expect(await rows("Compilations by line")).toEqual(["train.py:31 1 40 12 s"]);
    expect((await rows("Objects by type"))[0]).toBe("dict 40,000 9.0 MiB");
    expect(await rows("Handlers")).toEqual(["export 300 +10.0 KiB", "health 900 –"]);
    expect(await rows("Lines at the peak")).toEqual(["train.py:25 in join made at manager.py:1490 280 MiB 88%"]);
    expect(await rows("Largest holders")).toEqual(["orders list, 5,000 entries, defined at train.py:12 200 MiB"]);
    expect((await texts(page.locator(".marks li")))[0]).toBe("Paused at iteration 1,000");
    expect(await text(page.locator("main"))).toContain("train.py has changed since this run");
  });

  it("leaves out the sections that have nothing to say", async () => {
    const { page } = await open(viewOf(healthyAnalysis()));
    expect(await texts(page.locator("h2"))).toEqual([
      "No leak",
      "Traced memory growth since iteration 1",
      "About this run engine: tracer",
    ]);
  });

  it("says in the verdict where a cache that is still filling stops, and who is the bottleneck", async () => {
    const analysis = fullAnalysis({ processes: 3 });
    const { report } = analysis;
    const [leak] = report.findings;
    const holder = { ...leak?.holder, ceiling: { entries: 8192, bytes: 8 * 1024 * 1024 } };
    Object.assign(report, { verdict: "no-leak", outOfMemory: null, findings: [{ ...leak, trend: "bounded", holder }] });
    const { page } = await open(viewOf(analysis));
    expect(await texts(page.locator(".verdict dd"))).toEqual([
      "320 MiB, 88% of it from train.py:25",
      "joblog.Logger.manager.loggerDict keeps at most 8,192 entries, about 8.0 MiB",
      "The workers",
    ]);
  });

  it("leads with a crash, never calls it a fix, and offers another interpreter", async () => {
    const view = fixedView();
    const crash = { type: "ModuleNotFoundError", site: { file: "/project/train.py", line: 2 }, lacksModule: true };
    Object.assign(view.analysis?.report ?? {}, { crash });
    const { page, posted } = await open(view);
    expect(await text(page.locator(".verdict h2:has(.icon-error)"))).toBe("Crashed with ModuleNotFoundError");
    expect((await texts(page.locator(".verdict dd")))[0]).toBe("train.py:2");
    await page.getByRole("button", { name: "Choose another interpreter" }).click();
    expect((await posted()).at(-1)).toEqual({ type: "action", action: "chooseInterpreter" });
  });

  it("opens a death by a spike at its peak, on a chart by time with the phases beneath", async () => {
    const analysis = fullAnalysis();
    Object.assign(analysis.report, { death: "killed", deathDetails: { cause: "spike", site: null } });
    const { page } = await open(viewOf(analysis));
    expect(await text(page.locator(".verdict h2"))).toBe("Killed");
    expect((await texts(page.locator(".legend button"))).at(-1)).toBe("At the peak +290 MiB");
    expect(await texts(page.locator(".phase-strip li"))).toEqual(["loop at train.py:57", "calls of export"]);
    expect(await text(page.getByRole("button", { name: "The whole peak" }))).toBe("The whole peak 320 MiB");
  });

  it("says why the engine is not the tracer", async () => {
    const analysis = healthyAnalysis();
    Object.assign(analysis.report, { engine: "tracemalloc", engineReason: "This Python is free-threaded." });
    const { page } = await open(viewOf(analysis));
    expect(await text(page.locator("main"))).toContain("This Python is free-threaded.");
  });

  it("goes from waiting to running to finished, and shows an error", async () => {
    const { page, show, posted } = await open(viewOf(null, { running: true }));
    const buttons = () => texts(page.locator("header button"));
    expect(await text(page.locator(".notice"))).toContain("Waiting for the first snapshot");
    await show(viewOf(fullAnalysis({ snapshots: 1 }), { running: true }));
    expect(await text(page.locator("main"))).toContain("The chart begins with the second snapshot.");
    await show(viewOf(fullAnalysis(), { running: true }));
    expect(await text(page.locator(".verdict h2"))).toBe("Leaking so far");
    expect(await buttons()).toEqual(["Stop", "Inspect now"]);
    await page.getByRole("button", { name: "Stop" }).click();
    expect(await posted()).toEqual([{ type: "ready" }, { type: "action", action: "cancel" }]);
    await show(fullView());
    expect(await buttons()).toEqual(["Rerun", "Compare…", "Copy as Markdown", "Export HTML"]);
    await show({ ...fullView(), attached: true });
    expect((await buttons())[0]).toBe("Attach again");
    await show(viewOf(fullAnalysis(), { running: true, attached: true }));
    expect((await buttons())[0]).toBe("Detach");
    await show(viewOf(null));
    expect(await text(page.locator(".notice"))).toBe("Reading the run…");
    await show(viewOf(null, { error: "This run is from a newer Leakline." }));
    expect(await text(page.getByRole("alert"))).toBe("This run is from a newer Leakline.");
  });

  it("charts an import that has neither a clock nor a loop, and offers no rerun", async () => {
    const analysis = fullAnalysis({ snapshots: 3 });
    Object.assign(analysis.charts.timeline, { timed: false, iterations: null, resident: null });
    Object.assign(analysis.report.run, { command: null, exit: null });
    const { page } = await open(viewOf(analysis));
    expect(await page.locator(".plots").getAttribute("aria-valuetext")).toMatch(/^snapshot 3, /);
    expect(await page.getByRole("button", { name: /^(Rerun|Time$)/ }).count()).toBe(0);
  });

  it("overlays an earlier run and says what changed", async () => {
    const { page } = await open(fixedView());
    expect((await texts(page.locator(".changes li")))[1]).toBe("train.py:9 (native) fixed: was +512 B / iteration");
    expect(await texts(page.locator(".legend button"))).toEqual([
      "All traced +0 B",
      "All traced, before +13.9 MiB",
      "train.py:42, before +3.9 MiB",
    ]);
  });

  it("keeps 64 processes short until asked, and can put the largest first", async () => {
    const { page } = await open(fullView({ processes: 64 }));
    const lanes = page.locator(".lanes li");
    expect(await lanes.count()).toBe(8);
    expect(await text(page.getByRole("heading", { name: "Processes" }))).toBe(
      "Processes 64 processes on 8 hosts; the workers are the bottleneck",
    );
    expect(await text(lanes.first())).toContain("running 20%, waiting 0%, blocked 80%");
    await page.getByRole("button", { name: "Largest first" }).click();
    expect(await text(lanes.first())).toContain("node-7 · rank 62 · pid 163");
    await page.getByRole("button", { name: "Show all 64 processes" }).click();
    expect(await lanes.count()).toBe(64);
  });
});
