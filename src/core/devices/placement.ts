import type { RecordedProcess } from "../model/run";

/** Apple's GPU works in main memory, as the CPU does, so its buffers are part of the process's resident memory. */
const IN_MAIN_MEMORY = /^(cpu|mps|metal)\b/i;

/** Otherwise its device memory, if any, is ordinary resident memory. */
export function hasSeparateDeviceMemory(process: RecordedProcess): boolean {
  return process.devices.some(({ devices }) => devices.some(({ name }) => !IN_MAIN_MEMORY.test(name)));
}
