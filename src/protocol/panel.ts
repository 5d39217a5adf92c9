// Messages between the heap-trend panel and its host: the extension, or an exported page.
import * as v from "valibot";
import type { Comparison } from "../core/comparison/changes";
import type { Analysis } from "../core/model/charts";

/** Everything that the panel shows. */
export interface PanelView {
  /** The run file, which also identifies the run when the window is reloaded. */
  runFile: string;
  title: string;
  running: boolean;
  /** It runs but does nothing, as when it waits for input. */
  idle?: boolean;
  /** The program was running already, and goes on afterwards. */
  attached?: boolean;
  /** Null until the first records arrive, and when `error` says why they cannot be read. */
  analysis: Analysis | null;
  error: string | null;
  /** An earlier run to overlay, and what changed since. */
  baseline: { title: string; analysis: Analysis; comparison: Comparison } | null;
  /** The user's files that differ from the recorded ones. */
  changedFiles: string[];
}

export type ToPanel = { type: "show"; view: PanelView } | { type: "selectFinding"; id: string };

export const PANEL_ACTIONS = [
  "rerun",
  "rerunWithTracemalloc",
  "rerunWithNativeStacks",
  "cancel",
  "inspect",
  "compare",
  "clearComparison",
  "copyMarkdown",
  "exportHtml",
  "installGuppy",
  "chooseInterpreter",
] as const;

export const FromPanel = v.variant("type", [
  v.object({ type: v.literal("ready") }),
  v.object({ type: v.literal("openSource"), file: v.string(), line: v.number() }),
  v.object({ type: v.literal("action"), action: v.picklist(PANEL_ACTIONS) }),
]);
export type FromPanel = v.InferOutput<typeof FromPanel>;

/** What the panel keeps with `setState`, and so what a reloaded window gives back to the extension. */
export const PanelState = v.looseObject({ runFile: v.string() });
