// What the debug adapter and the extension say to each other beyond the Debug Adapter Protocol.
import * as v from "valibot";
import { LaunchRequest } from "./launch";

/** What the extension adds to a launch configuration, as its attribute `fromExtension`. */
export const FromExtension = v.object({
  /** As the user made it, for Rerun to repeat. */
  request: LaunchRequest,
  /** With the interpreter and the rest that the settings give. This is what runs. */
  completed: LaunchRequest,
  /** Where the run file goes, unless `out` is set. */
  runsFolder: v.string(),
});
export type FromExtension = v.InferOutput<typeof FromExtension>;

/** Sent when a recording begins, again after a restart, and when it has ended. An attached one has no request. */
export const RECORDING_EVENT = "leakline.recording";
export const RecordingEvent = v.object({
  runFile: v.string(),
  running: v.boolean(),
  request: v.optional(LaunchRequest),
});
export type RecordingEvent = v.InferOutput<typeof RecordingEvent>;

/** Looks for holders now, as the panel's button does. */
export const INSPECT_REQUEST = "leakline.inspect";
