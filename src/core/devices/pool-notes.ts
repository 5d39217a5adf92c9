// A framework keeps the device memory that its arrays have freed, which `nvidia-smi` shows as taken.
import { formatBytes } from "../wording/units";
import type { DeviceHistory } from "./history";

const LARGE_SPARE_BYTES = 64 * 1024 * 1024;
const LARGE_SPARE_SHARE = 0.25;
const MIN_SAMPLES = 8;

/** One note for each framework, on the device whose pool has most to spare. */
export function poolNotes(histories: readonly DeviceHistory[]): string[] {
  return (["jax", "torch"] as const).flatMap((framework) => {
    const large = histories.filter((history) => history.framework === framework && hasLargePool(history));
    const [history] = large.sort((a, b) => spareOf(b) - spareOf(a));
    if (!history || !large.every(isFlat)) return [];
    const [live, spare] = [history.live.at(-1) as number, spareOf(history)];
    const others = large.length > 1 ? ` (likewise on ${large.length - 1} more)` : "";
    const facts =
      `On ${history.name}${others}, live memory is not growing and ends at ${formatBytes(live)}, ` +
      `while ${framework === "jax" ? "JAX" : "PyTorch"}'s pool holds ${formatBytes(live + spare)}. ` +
      `The other ${formatBytes(spare)} is kept for reuse, and is no leak.`;
    return [`${facts} ${framework === "jax" ? jaxCure(history.process.settings) : torchCure(history.name)}`];
  });
}

const torchCure = (device: string) =>
  `torch.${device.split(":")[0]}.empty_cache() returns it to the device. That helps only other programs, and the ` +
  "allocations that follow are slower until the pool has filled again.";

function jaxCure(settings: Record<string, string>): string {
  const platform =
    "XLA_PYTHON_CLIENT_ALLOCATOR=platform returns memory as arrays are freed, but every allocation then goes to " +
    "the driver, which can slow the program a great deal.";
  if (/^(false|0)$/i.test(settings.XLA_PYTHON_CLIENT_PREALLOCATE ?? "")) {
    return `With XLA_PYTHON_CLIENT_PREALLOCATE=false the pool grows on demand but never shrinks. ${platform}`;
  }
  return (
    "JAX takes its pool at the start. XLA_PYTHON_CLIENT_PREALLOCATE=false makes it grow on demand instead, at some " +
    `risk of fragmentation, though it still never shrinks. ${platform}`
  );
}

function spareOf({ live, pool }: DeviceHistory): number {
  return (pool.at(-1) ?? 0) - (live.at(-1) ?? 0);
}

function hasLargePool(history: DeviceHistory): boolean {
  return spareOf(history) >= Math.max(LARGE_SPARE_BYTES, LARGE_SPARE_SHARE * (history.pool.at(-1) ?? 0));
}

/**
 * Compares the troughs of the last two quarters, so that neither warm-up nor a batch in flight counts as growth.
 * The final sample is left out: a leak in a local variable has been freed by then.
 */
function isFlat(history: DeviceHistory): boolean {
  const live = history.live.slice(0, -1);
  if (live.length < MIN_SAMPLES) return false;
  const quarter = Math.floor(live.length / 4);
  const trough = (values: number[]) => values.reduce((least, value) => Math.min(least, value));
  return trough(live.slice(-quarter)) <= trough(live.slice(-2 * quarter, -quarter));
}
