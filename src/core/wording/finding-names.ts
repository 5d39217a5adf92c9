// What the marks and the panel call a finding and its holder.
import type { Finding } from "../model/report";
import type { Frame } from "../model/stacks";

/** The line that stands for a finding: the user's own, or else the one that allocates most. */
export function mainSiteOf(finding: Finding): Frame | null {
  return finding.userSite ?? finding.sites[0] ?? null;
}

/** The holder's path as far as the container that grows: `responses` for `responses[…]`. */
export function containerOf({ holder, heldBy }: Finding): string {
  const steps = holder?.path.slice(0, holder.path.findIndex(({ grows }) => grows) + 1) ?? [];
  return steps.map(({ text }) => text).join("") || (heldBy ?? "");
}
