// What the extension and the language server say to each other beyond the standard protocol.
import * as v from "valibot";
import type { Comparison } from "../core/comparison/comparison";
import type { Analysis } from "../core/model/charts";

export const InitializationOptions = v.object({
  /** Set by the extension, which chooses the runs and carries out the commands. Otherwise the server does both. */
  hosted: v.optional(v.boolean(), false),
  /** For a server on its own: the run to show, in place of the newest in the workspace. */
  runFile: v.optional(v.string()),
  /** For a server on its own: the interpreter that "Profile memory growth" uses. */
  python: v.optional(v.string()),
  /** Where to keep the marked files as they were when recorded, so that marks find their lines later. */
  sourcesFolder: v.optional(v.string()),
});
export type InitializationOptions = v.InferInput<typeof InitializationOptions>;

/** The commands that CodeLenses and hovers name, with their arguments. */
export const COMMANDS = {
  /** The script's URI. */
  profile: "leakline.profile",
  /** The run file. */
  rerun: "leakline.rerun",
  /** The run file. */
  rerunWithTracemalloc: "leakline.rerunWithTracemalloc",
  /** The run file and a finding's id. */
  rerunWithNativeStacks: "leakline.rerunWithNativeStacks",
  /** The run file and, optionally, a finding's id. */
  showPanel: "leakline.showPanel",
  /** A path and a line as the editor has it now, from 1. */
  openSource: "leakline.openSource",
  /** The document's URI. */
  chooseStep: "leakline.chooseStep",
  /** The run file. */
  openRun: "leakline.openRun",
} as const;

export interface RunChoice {
  runFile: string;
  /** Whether it is still being recorded. */
  live: boolean;
  /** Whether its lines are marked in the editor. */
  marked: boolean;
  /** The run file to compare it with. */
  baseline: string | null;
  /** Of the local interpreter, for paths that were recorded on another machine. */
  libraryRoots: string[];
}

/** A notification with every run that the client wants analysed, the most recently chosen last. */
export const SET_RUNS = "leakline/setRuns";
export interface SetRunsParams {
  runs: RunChoice[];
}

/** A notification, sent as a run grows. */
export const RUN_ANALYSED = "leakline/runAnalysed";
export interface AnalysedRun {
  runFile: string;
  /** False once the analysis covers all of a recording that has ended. */
  live: boolean;
  analysis: Analysis | null;
  error: string | null;
  baseline: { runFile: string; analysis: Analysis; comparison: Comparison } | null;
  changedFiles: string[];
}

/** A notification with the annotations of one open document, whenever they change. */
export const ANNOTATIONS = "leakline/annotations";
export interface AnnotationsParams {
  uri: string;
  /** The version of the document that the lines refer to. */
  version: number;
  annotations: Annotation[];
}

export const MARK_KINDS = ["leak", "holder", "compilation", "fixed", "harmless"] as const;
export type MarkKind = (typeof MARK_KINDS)[number];

export interface Annotation {
  /** From 0. */
  line: number;
  kind: MarkKind;
  text: string;
  /** The file has been edited since the run. */
  stale: boolean;
}

/** A request for where a recorded line is now. Lines are from 1, and the answer is a line. */
export const LOCATE = "leakline/locate";
export interface LocateParams {
  runFile: string;
  file: string;
  line: number;
}

/** A request with a document's URI, for the loops and functions that could count as an iteration. */
export const STEPS = "leakline/steps";
export interface StepChoice {
  kind: "loop" | "function";
  /** From 1. */
  line: number;
  endLine: number;
  text: string;
}
