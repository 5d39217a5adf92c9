import * as v from "valibot";
import { LaunchRequest } from "./launch";

/** Which running process to record, and how. */
export const AttachRequest = v.object({
  pid: v.number(),
  /** Whether the Python processes that it has started, and those that it forks later, are recorded too. */
  workers: v.optional(v.boolean()),
  /** Left out, the recording goes on until it is stopped or the program ends. */
  seconds: v.optional(v.number()),
  ...v.pick(LaunchRequest, ["engine", "step", "ownPackages", "label"]).entries,
});
export type AttachRequest = v.InferOutput<typeof AttachRequest>;
