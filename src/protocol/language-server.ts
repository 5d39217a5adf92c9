// What the extension and the language server say to each other beyond the standard protocol.
import * as v from "valibot";
import type { Comparison } from "../core/comparison/changes";
import type { Outcome } from "../core/comparison/outcome";
import type { Analysis } from "../core/model/charts";
import type { LaunchRequest } from "./launch";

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
  /** The test file's URI, and the test's name in it as pytest writes it: `TestCart::test_total`. */
  profileTest: "leakline.profileTest",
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
  /** The cell's URI. */
  judgeCell: "leakline.judgeCell",
  /** The run file. */
  openRun: "leakline.openRun",
} as const;

/** How often `judgeCell` runs a cell. */
export const JUDGED_RUNS = 10;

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
  /** The program has done nothing for a while, as when it waits for input. */
  isIdle: boolean;
}

/** A notification with the annotations of one open document, whenever they change. */
export const ANNOTATIONS = "leakline/annotations";
export interface AnnotationsParams {
  uri: string;
  /** The version of the document that the lines refer to. */
  version: number;
  annotations: Annotation[];
}

/** A line with several takes the colour of the first. */
export const MARK_KINDS = [
  "ending",
  "leak",
  "holder",
  "compilation",
  "undecided",
  "fixed",
  "peak",
  "harmless",
] as const;
export type MarkKind = (typeof MARK_KINDS)[number];

export interface Annotation {
  /** From 0. */
  line: number;
  kind: MarkKind;
  text: string;
  /** The file has been edited since the run. */
  stale: boolean;
}

export const LOCATE = "leakline/locate";
export const LOCATE_SITE = "leakline/locateSite";
export const STEPS = "leakline/steps";
export const TABULATE = "leakline/tabulate";
export const IMPORT_RUN = "leakline/importRun";
export const JOIN_RUNS = "leakline/joinRuns";
export const RECORD_NATIVE_STACKS = "leakline/recordNativeStacks";

/** Each request's parameters and answer. `out` is the run file to write. */
export interface Requests {
  /** Where a recorded line is now. Lines are from 1. */
  [LOCATE](params: { runFile: string; file: string; line: number }): number;
  /** The same with its source, since a cell may have moved as well. */
  [LOCATE_SITE](params: { runFile: string; file: string; line: number }): { file: string; line: number };
  /** The loops and functions of a document that could count as an iteration. */
  [STEPS](params: { uri: string }): StepChoice[];
  [TABULATE](params: { rows: TableRow[] }): TabulatedRuns;
  [IMPORT_RUN](params: ImportParams): void;
  /** The recordings of several hosts, as one run. */
  [JOIN_RUNS](params: { paths: string[]; out: string }): void;
  /** Runs the program under memray. Cancelling ends it early, and keeps what was captured. */
  [RECORD_NATIVE_STACKS](params: { request: LaunchRequest; out: string }): void;
}

/** The code of a failed request whose message is for the user as it stands. */
export const USER_ERROR_CODE = 1;

/** A notification with the `text` that a program under memray has printed. */
export const PROGRAM_OUTPUT = "leakline/programOutput";

export interface ImportParams {
  inputs: ({ path: string } | { name: string; text: string })[];
  out: string;
  /** Where the user's own code is. */
  folders: string[];
  /** Null starts no Python at all. */
  python: string | null;
}

/** A run, or with `error` a variant that could not be run. */
export const TableRow = v.object({ name: v.string(), runFile: v.nullable(v.string()), error: v.nullable(v.string()) });
export type TableRow = v.InferOutput<typeof TableRow>;

export interface TabulatedRuns {
  header: string[];
  /** `cells` follow the name, and `sinceFirst` compares the run with the first that could be read. */
  rows: (TableRow & { cells: string[]; outcome: Outcome | null; sinceFirst: string | null })[];
  markdown: string;
}

export interface StepChoice {
  kind: "loop" | "function";
  /** From 1. */
  line: number;
  endLine: number;
  text: string;
}
