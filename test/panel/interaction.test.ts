import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { CHROMIUM } from "./browser";
import { sharedBrowser, text, texts } from "./suite";
import { fullView } from "./views";

async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key);
}

function ends(page: Page): Promise<(string | null)[]> {
  return page.locator(".range-end input").evaluateAll((sliders) => sliders.map((slider) => slider.ariaValueText));
}

describe.skipIf(!CHROMIUM)("using the panel", () => {
  const { open } = sharedBrowser();

  it("sorts the findings, and opens their source", async () => {
    const { page, posted } = await open(fullView());
    const names = () => texts(page.locator(".findings .source"));
    const sortBy = (name: string) => page.locator(".findings th").getByRole("button", { name }).click();
    await sortBy("In all");
    expect(await names()).toEqual(["train.py:120", "train.py:42", "train.py:9"]);
    await sortBy("Line");
    expect(await names()).toEqual(["train.py:9", "train.py:42", "train.py:120"]);
    await sortBy("Line");
    expect(await text(page.locator("th[aria-sort=descending]"))).toBe("Line ↓");
    await sortBy("Line");
    expect(await names()).toEqual(["train.py:42", "train.py:9", "train.py:120"]);
    await page.locator(".findings").getByRole("button", { name: "train.py:9" }).click();
    expect((await posted()).at(-1)).toEqual({ type: "openSource", file: "/project/train.py", line: 9 });
  });

  it("selects a finding by keyboard, or when the editor asks", async () => {
    const { page, posted, send } = await open(fullView());
    await page.getByRole("radio", { checked: true }).focus();
    await press(page, "ArrowDown", "Enter");
    expect(await text(page.locator(".finding-detail .hint"))).toBe("What to do. Free what strdup returns.");
    expect((await posted()).at(-1)).toMatchObject({ type: "openSource", line: 9 });
    await send({ type: "selectFinding", id: "cache" });
    expect(await text(page.locator(".finding-detail h2"))).toMatch(/^Bounded: train\.py:120/);
  });

  it("diffs the two snapshots at the ends of a drag", async () => {
    const { page } = await open(fullView());
    const box = await page.locator(".u-over").first().boundingBox();
    if (!box) throw new Error("There is no chart.");
    await page.mouse.move(box.x + box.width / 4, box.y + 40);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width / 2, box.y + 40, { steps: 3 });
    await page.mouse.up();
    expect(await ends(page)).toEqual(["iteration 1,000", "iteration 2,000"]);
    expect(await texts(page.locator(".range-changes tbody tr"))).toEqual([
      "manager.py:1490 called from train.py:42 +1,000 KiB +1,000 +1.0 KiB",
      "No Python line native +500 KiB +1,000 +512 B",
    ]);
  });

  it("moves an end of the range to the place on the chart above the pointer", async () => {
    const { page } = await open(fullView());
    await page.getByRole("button", { name: "Time", exact: true }).click();
    await page.getByRole("button", { name: "Compare two snapshots" }).click();
    const slider = page.getByRole("slider", { name: "From", exact: true });
    const [plot, track] = await Promise.all([page.locator(".u-over").first().boundingBox(), slider.boundingBox()]);
    if (!plot || !track) throw new Error("There is no chart.");
    for (const seconds of [2, 18]) {
      await slider.click({ position: { x: plot.x - track.x + (plot.width * seconds) / 21, y: 12 } });
      expect((await ends(page))[0]).toBe(`${seconds} s`);
    }
  });

  it("reads the chart and selects a range by keyboard", async () => {
    const { page } = await open(fullView());
    await page.locator(".plots").focus();
    await press(page, "Home", "ArrowRight");
    expect(await page.locator(".plots").getAttribute("aria-valuetext")).toMatch(
      /^iteration 100, train\.py:42 \+100 KiB, Python memory \+1\.1 MiB/,
    );
    await press(page, "Shift+PageUp", "Shift+ArrowLeft");
    expect(await ends(page)).toEqual(["iteration 100", "iteration 400"]);
    await page.getByRole("slider", { name: "From", exact: true }).press("End");
    expect(await ends(page)).toEqual(["iteration 3,900", "iteration 4,000"]);
    await page.getByRole("button", { name: "Time", exact: true }).click();
    expect(await ends(page)).toEqual(["20.5 s", "21 s"]);
    await page.locator(".plots").press("Escape");
    expect(await ends(page)).toEqual([]);
  });

  it("keeps the keyboard's place on the chart while the run grows under a resting mouse", async () => {
    const { page, show } = await open(fullView());
    await page.locator(".u-over").first().click();
    expect(await text(page.locator(".trend h2"))).toBe("Traced memory growth at iteration 2,000");
    await press(page, "Home", "ArrowRight");
    await show(fullView({ snapshots: 60 }));
    expect(await page.locator(".plots").getAttribute("aria-valuetext")).toMatch(/^iteration 100,/);
  });

  it("unfolds, zooms and opens the flame graph by keyboard", async () => {
    const { page, posted } = await open(fullView());
    const boxes = () => page.locator(".flame-box").count();
    await page.getByRole("button", { name: "All growth" }).focus();
    await press(page, "ArrowDown", "ArrowDown", "ArrowDown");
    expect(await text(page.locator(":focus"))).toMatch(/^joblog, 3 frames folded \+\d/);
    expect(await boxes()).toBe(5);
    await press(page, "Enter");
    expect(await boxes()).toBe(7);
    await press(page, "ArrowDown", "Enter");
    expect(await boxes()).toBe(6);
    expect(await text(page.locator(".flame-caption"))).toBe("+2.9 MiB (75%) at manager.py:1371 in lookup");
    await press(page, "Tab", "Enter");
    expect((await posted()).at(-1)).toMatchObject({ type: "openSource", line: 1371 });
    await page.getByRole("button", { name: "Fold library frames", exact: true }).click();
    expect(await boxes()).toBe(5);
  });

  it("keeps the selection, range, sort, folds and scroll through live updates and a reload", async () => {
    const { page, show, reload, settle } = await open(fullView());
    await page.locator(".findings th").getByRole("button", { name: "In all" }).click();
    await page.getByRole("radio", { name: "train.py:9" }).check();
    await page.getByRole("button", { name: "Compare two snapshots" }).click();
    await page.getByRole("button", { name: "Objects by type" }).click();
    await page.evaluate(() => scrollTo(0, 700));
    await settle();
    const look = async () => ({
      selected: await text(page.locator("tr.selected .source")),
      first: await text(page.locator(".findings .source").first()),
      range: (await ends(page)).join(" to "),
      census: await page.getByRole("table", { name: "Objects by type" }).count(),
      scroll: await page.evaluate(() => scrollY),
    });
    const chosen = {
      selected: "train.py:9",
      first: "train.py:120",
      range: "iteration 2,000 to iteration 4,000",
      census: 1,
      scroll: 700,
    };
    await show(fullView({ snapshots: 50 }));
    expect(await look()).toEqual(chosen);
    await reload();
    expect(await look()).toEqual(chosen);
    await show({ ...fullView(), runFile: "/runs/other.leakline" });
    expect(await look()).toEqual({ ...chosen, selected: "train.py:42", range: "", scroll: 0 });
  });
});
