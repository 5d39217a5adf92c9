// What the user has chosen in the panel. It outlasts live updates and a reload of the window.
import * as v from "valibot";

const ViewState = v.object({
  runFile: v.optional(v.string(), ""),
  finding: v.optional(v.nullable(v.string()), null),
  /** Times, not indexes: a growing run is thinned, which renumbers its snapshots. */
  range: v.optional(v.nullable(v.tuple([v.number(), v.number()])), null),
  /** Null leaves it to the run. */
  axis: v.optional(v.nullable(v.picklist(["iteration", "time"])), null),
  /** Null keeps the report's order. */
  sort: v.optional(
    v.nullable(v.object({ column: v.picklist(["line", "trend", "rate", "total"]), descending: v.boolean() })),
    null,
  ),
  /** Folds, long lists and chart series that the user has switched, by name. */
  switches: v.optional(v.record(v.string(), v.boolean()), {}),
  scroll: v.optional(v.number(), 0),
});
export type ViewState = v.InferOutput<typeof ViewState>;
export type Sort = NonNullable<ViewState["sort"]>;

/** The saved state may come from another release, so anything unexpected gives the defaults. */
export function restoreState(saved: unknown): ViewState {
  const result = v.safeParse(ViewState, saved);
  return result.success ? result.output : v.parse(ViewState, {});
}

/** How the user likes to look carries over to another run; what they were looking at does not. */
export function stateForRun(state: ViewState, runFile: string): ViewState {
  return state.runFile === runFile ? state : { ...state, runFile, finding: null, range: null, scroll: 0 };
}
