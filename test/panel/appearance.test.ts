import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { axeViolations, CHROMIUM, openEveryFold } from "./browser";
import { sharedBrowser } from "./suite";
import { THEMES, themeVariables } from "./themes";
import { fixedView, fullView, viewOf } from "./views";

/** How many pixels of the first chart have exactly this colour. */
function pixelsOf(page: Page, colour: string | undefined): Promise<number> {
  return page
    .locator("canvas")
    .first()
    .evaluate(
      (canvas: HTMLCanvasElement, wanted) => {
        const { data } = (canvas.getContext("2d") as CanvasRenderingContext2D).getImageData(
          0,
          0,
          canvas.width,
          canvas.height,
        );
        const pixels = new DataView(data.buffer);
        let count = 0;
        for (let at = 0; at < data.length; at += 4) if (pixels.getUint32(at) === wanted) count++;
        return count;
      },
      Number.parseInt(`${colour?.slice(1)}ff`, 16),
    );
}

describe.skipIf(!CHROMIUM)("how the panel looks", () => {
  const { open } = sharedBrowser();

  it("passes axe with everything open, and redraws its chart, in each theme", async () => {
    const { page, setTheme } = await open(fullView());
    await openEveryFold(page);
    await page.getByRole("button", { name: "Compare two snapshots" }).click();
    for (const theme of THEMES) {
      await setTheme(theme);
      expect(await axeViolations(page), theme).toEqual([]);
      expect(await pixelsOf(page, themeVariables(theme)["--vscode-editorWarning-foreground"]), theme).toBeGreaterThan(
        100,
      );
    }
  });

  it("passes axe while waiting, after an error and in a comparison", async () => {
    const { page, show } = await open(fixedView(), { theme: "light" });
    for (const view of [fixedView(), viewOf(null, { running: true }), viewOf(null, { error: "Damaged." })]) {
      await show(view);
      expect(await axeViolations(page)).toEqual([]);
    }
  });

  it("keeps each file name on one line in a narrow panel, and the axis's widest label whole", async () => {
    const named = JSON.stringify(fullView()).replace(/manager\.py|train\.py/g, "serialization.py");
    const { page } = await open(JSON.parse(named), { width: 320 });
    await openEveryFold(page);
    await page.getByRole("button", { name: "Compare two snapshots" }).click();
    const broken = await page
      .locator(".source")
      .evaluateAll((names) => names.filter((name) => name.clientHeight > 24).map((name) => name.textContent));
    expect(broken.filter((name) => !name?.includes(" "))).toEqual([]);

    const room = await page
      .locator(".uplot")
      .first()
      .evaluate((plot) => {
        const context = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
        context.font = `11px ${getComputedStyle(document.body).fontFamily}`;
        return (plot.querySelector(".u-over") as HTMLElement).offsetLeft - context.measureText("+1,000 KiB").width;
      });
    expect(room).toBeGreaterThan(5);
  });

  it("never scrolls sideways, however long the names, and keeps its charts as wide as their column", async () => {
    const long = JSON.stringify(fullView()).replace(/train|joblog|loggerDict|run_job/g, (name) => name.repeat(16));
    const { page, settle } = await open(JSON.parse(long), { width: 1400 });
    await openEveryFold(page);
    await page.getByRole("button", { name: "Compare two snapshots" }).click();
    for (const width of [1400, 1040, 700, 400, 320]) {
      await page.setViewportSize({ width, height: 800 });
      await settle();
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      const [chart, column] = await Promise.all(
        ["canvas", ".trend"].map((part) => page.locator(part).first().boundingBox()),
      );
      expect(chart?.width).toBeCloseTo(column?.width ?? 0, -0.5);
    }
  });
});
