import * as v from "valibot";
import type { DeviceSample } from "../../core/model/device-sample";
import type { RecordContext } from "./record-context";

const count = v.pipe(v.number(), v.finite());

const Device = v.object({
  name: v.string(),
  framework: v.picklist(["jax", "torch"]),
  live: count,
  peak: v.nullish(count, null),
  pool: v.nullish(count, null),
  /** stack, shape, dtype, buffers, bytes */
  arrays: v.nullish(v.array(v.tuple([count, v.array(count), v.string(), count, count])), null),
});

export const DevicesRecord = v.object({
  type: v.literal("devices"),
  p: v.string(),
  t: count,
  devices: v.optional(v.array(Device), []),
  /** stack, compiled function, compilations, seconds */
  compilations: v.optional(v.array(v.tuple([count, v.string(), count, count])), []),
});

export function toDeviceSample(record: v.InferOutput<typeof DevicesRecord>, context: RecordContext): DeviceSample {
  return {
    time: context.time(record.t),
    devices: record.devices.map((device) => ({
      ...device,
      arrays:
        device.arrays?.map(([stack, shape, dtype, count, bytes]) => ({
          stack: context.stack(stack),
          shape,
          dtype,
          count,
          bytes,
        })) ?? null,
    })),
    compilations: record.compilations.map(([stack, name, count, seconds]) => ({
      stack: context.stack(stack),
      name,
      count,
      seconds,
    })),
  };
}
