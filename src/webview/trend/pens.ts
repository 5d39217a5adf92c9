import type { Pen } from "./series";

/** Dashes tell the curves apart where colour cannot. Each colour is `--pen-NAME`. A `dot` is on the highest point. */
export const PENS: Record<Pen, { width: number; dash: number[]; filled?: boolean; dot?: boolean }> = {
  python: { width: 1.5, dash: [] },
  native: { width: 1.5, dash: [7, 3] },
  device: { width: 1.5, dash: [7, 2, 2, 2] },
  finding: { width: 3, dash: [], filled: true },
  before: { width: 1.5, dash: [2, 3] },
  "finding-before": { width: 2.5, dash: [5, 4] },
  resident: { width: 1.5, dash: [], filled: true },
  peak: { width: 1.5, dash: [2, 3], dot: true },
  pool: { width: 1.5, dash: [7, 3] },
};

/** A canvas cannot use CSS variables, so they are read at each drawing. */
export function themeValue(variable: string): string {
  return getComputedStyle(document.body).getPropertyValue(variable).trim();
}

export function onThemeChange(listener: () => void): () => void {
  // VS Code sets a theme's colours on the root element; an exported page follows the system.
  const observer = new MutationObserver(listener);
  observer.observe(document.documentElement, { attributeFilter: ["style"] });
  observer.observe(document.body, { attributeFilter: ["class"] });
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.addEventListener("change", listener);
  return () => {
    observer.disconnect();
    scheme.removeEventListener("change", listener);
  };
}
