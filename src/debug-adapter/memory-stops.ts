// The stops that memory itself causes. An editor shows them as check boxes in its Breakpoints view.
import type { DebugProtocol } from "@vscode/debugprotocol";
import { UserError } from "../core/user-error";

export interface MemoryStops {
  growthBytes: number | null;
  /** Between 0 and 1. */
  limitShare: number | null;
}

const DEFAULT_GROWTH = "100 MiB";
const DEFAULT_SHARE = "90%";

export const MEMORY_FILTERS: DebugProtocol.ExceptionBreakpointsFilter[] = [
  {
    filter: "growth",
    label: "Memory has grown",
    description: `Stop each time memory has grown by ${DEFAULT_GROWTH} since the last stop. Edit the condition for another size.`,
    supportsCondition: true,
    conditionDescription: "Growth since the last stop, such as 20 MiB",
  },
  {
    filter: "limit",
    label: "Memory nears its limit",
    description: `Stop when ${DEFAULT_SHARE} of the container's or the machine's memory is in use. Edit the condition for another share.`,
    default: true,
    supportsCondition: true,
    conditionDescription: "Share of the limit, such as 80%",
  },
];

/** `20 MiB`, `1.5G`, `500 kB`, or a number of bytes. As in Kubernetes, `MB` is decimal and `Mi` binary. */
export function parseSize(size: string | number): number {
  const [, digits, prefix = "", suffix = ""] = /^\s*(\d+(?:\.\d+)?)\s*([kmgt])?(ib?|b)?\s*$/i.exec(String(size)) ?? [];
  const power = prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = Math.round(Number(digits) * (suffix.toLowerCase() === "b" ? 1000 : 1024) ** power);
  if (!(bytes > 0)) throw new UserError(`"${size}" is not a size. Write one such as 500 KiB, 20 MiB or 2 GiB.`);
  return bytes;
}

/** `90%`, `90` or `0.9`. */
export function parseShare(share: string | number): number {
  const [, digits, percent] = /^\s*(\d*\.?\d+)\s*(%)?\s*$/.exec(String(share)) ?? [];
  const fraction = percent || Number(digits) >= 1 ? Number(digits) / 100 : Number(digits);
  if (!(fraction > 0 && fraction < 1)) {
    throw new UserError(`"${share}" is not a share of the limit. Write one below 100%, such as 90%.`);
  }
  return fraction;
}

/** The ticked boxes, each with the figure of its condition or null for none. */
export class MemoryFilters {
  private readonly ticked = new Map<string, number | null>();

  replace(args: DebugProtocol.SetExceptionBreakpointsArguments): DebugProtocol.Breakpoint[] {
    this.ticked.clear();
    const options: DebugProtocol.ExceptionFilterOptions[] = [
      ...args.filters.map((filterId) => ({ filterId })),
      ...(args.filterOptions ?? []),
    ];
    return options.map(({ filterId, condition }) => {
      try {
        const parse = filterId === "growth" ? parseSize : parseShare;
        this.ticked.set(filterId, condition?.trim() ? parse(condition) : null);
        return { verified: true };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const label = MEMORY_FILTERS.find(({ filter }) => filter === filterId)?.label;
        return { verified: false, message: `The condition of "${label}" is ignored. ${error.message}` };
      }
    });
  }

  /** Either a box or the launch configuration turns a stop on; a box's condition has the last word. */
  over(configured: MemoryStops): MemoryStops {
    const choose = (filter: string, figure: number | null, fallback: number) =>
      this.ticked.get(filter) ?? figure ?? (this.ticked.has(filter) ? fallback : null);
    return {
      growthBytes: choose("growth", configured.growthBytes, parseSize(DEFAULT_GROWTH)),
      limitShare: choose("limit", configured.limitShare, parseShare(DEFAULT_SHARE)),
    };
  }
}
