// The hover of a marked line: figures, trend, holder, what to do, and the call stack as links.

import type { PeakSite } from "../../core/model/peak";
import type { Finding, Growth, Report } from "../../core/model/report";
import { type Frame, type Site, siteKey } from "../../core/model/stacks";
import { describeEnding } from "../../core/wording/ending";
import { containerOf, mainSiteOf } from "../../core/wording/finding-names";
import { describeLargestHolders } from "../../core/wording/holders";
import { formatPhaseCount, iterationName, trendTitle } from "../../core/wording/marks";
import { leadingMaker, nameNativeFrame, namePackage, pointsAtNativeCode } from "../../core/wording/native";
import { phaseOf, retainedSize, typeRate } from "../../core/wording/overview";
import { describePeak } from "../../core/wording/peak";
import { formatGrowth, formatQuantity, formatRate, formatSite } from "../../core/wording/units";
import { COMMANDS } from "../../protocol/language-server";
import { type GrowthReason, type Reason, textOf } from "../marks/marks";
import type { PlacedMark, Placement } from "../marks/placement";
import { isCellUri } from "../source/open-sources";
import { code, commandLink, link, plain, prose } from "./markdown";

const MAX_REASONS = 3;
const MAX_SITES = 4;
const MAX_FRAMES = 8;
const MAX_NATIVE_FRAMES = 5;

/** Only the extension can follow a link to a command, so other editors get none. */
export function hoverText(placed: PlacedMark, placement: Placement, withCommands: boolean): string {
  const { run, report } = placed.owner;
  const writer = new HoverWriter(report, (site) => {
    const place = placement.locate(run, site);
    if (!place) return null;
    const [file, line] = [place.path, place.line + 1];
    if (!isCellUri(place.uri)) return link(formatSite({ ...site, line }), `${place.uri}#L${line}`);
    // A cell's URI has no room for a line.
    return withCommands ? commandLink(formatSite({ file, line }), COMMANDS.openSource, file, line) : null;
  });
  const { reasons } = placed.mark;
  const sections = reasons.slice(0, MAX_REASONS).map((reason) => {
    const paragraphs = writer.paragraphs(reason);
    // Above the lists, which the reader may have to scroll to.
    if (withCommands && reason.role === "growth") paragraphs.splice(1, 0, actions(reason.finding, report, run.runFile));
    return paragraphs.filter(Boolean).join("\n\n");
  });
  if (reasons.length > MAX_REASONS) sections.push(`The panel has ${reasons.length - MAX_REASONS} more for this line.`);
  const changed = isCellUri(placed.uri)
    ? "cell has changed since it ran. Run it"
    : "file has changed since this run. Rerun";
  if (placed.stale) sections.unshift(`*The ${changed} to measure it again.*`);
  return sections.join("\n\n---\n\n");
}

function actions(finding: Finding, report: Report, runFile: string): string {
  const links = [commandLink("Show in panel", COMMANDS.showPanel, runFile, finding.id)];
  if (report.run.command && !report.notebook) {
    links.push(commandLink("Rerun", COMMANDS.rerun, runFile));
    if (report.engine !== "tracemalloc") {
      links.push(commandLink("Rerun with tracemalloc", COMMANDS.rerunWithTracemalloc, runFile));
    }
    if (finding.memory === "native") {
      links.push(commandLink("Rerun with native stacks", COMMANDS.rerunWithNativeStacks, runFile, finding.id));
    }
  }
  return links.join(" · ");
}

class HoverWriter {
  constructor(
    private readonly report: Report,
    private readonly linkTo: (site: Site) => string | null,
  ) {}

  paragraphs(reason: Reason): (string | null)[] {
    const { report } = this;
    const text = plain(textOf(report, [reason]));
    switch (reason.role) {
      case "ending":
        return [`**${prose(describeEnding(report) ?? "")}**`];
      case "peak":
        return this.peak(reason.site, text);
      case "unproven":
        return [`**Since the earlier run** ${text}`];
      case "compilation": {
        const { count, warning } = reason.compilations;
        const title = `**Compiles again and again** · ${text} · ${formatQuantity(count, "compilation")} in all`;
        return [title, warning && prose(warning.explanation), this.hint(warning?.hint ?? null)];
      }
      case "holder": {
        const { finding } = reason;
        const main = mainSiteOf(finding);
        const from = main && `It keeps what ${this.site(main)} allocates: ${this.rate(finding, finding)}.`;
        return [`${code(containerOf(finding))} **${text}**`, from, this.hint(finding.hint)];
      }
      case "fixed": {
        const held = reason.finding.heldBy ? ` It was held by ${this.holderName(reason.finding)}.` : "";
        return [`**Fixed** · the earlier run leaked ${plain(formatRate(reason.growth))} here.${held}`];
      }
      case "growth":
        return this.growth(reason);
    }
  }

  private peak({ allocatedAt }: PeakSite, text: string): (string | null)[] {
    const { peak, largestHolders } = this.report;
    const holders = largestHolders?.rows.slice(0, MAX_SITES).map(({ path, bytes, definition }) => {
      const where = definition ? `, defined at ${this.site(definition)}` : "";
      return `- ${code(path)} ${plain(retainedSize(bytes, largestHolders))}${where}`;
    });
    return [
      `**${text}**${peak ? ` · ${prose(describePeak(peak))}` : ""}`,
      allocatedAt && `Most of this line's share is allocated at ${this.frame(allocatedAt)}.`,
      largestHolders && `**${plain(describeLargestHolders(largestHolders))}**`,
      holders?.join("\n") ?? null,
    ];
  }

  private growth({ finding, growth, site, change }: GrowthReason): (string | null)[] {
    const main = mainSiteOf(finding);
    const facts = [
      site && main && site !== main ? `Part of the growth at ${this.site(main)}.` : null,
      finding.heldBy && `**Held by** ${this.holderName(finding)}${this.definition(finding)}`,
      this.maker(finding),
      finding.calls.length > 1
        ? `**Reached by** ${finding.calls.map((call) => code(call.function)).join(" → ")}`
        : null,
      finding.types.length > 0 ? `**Grows** ${this.types(finding)}` : null,
      change && change.change !== "unknown" ? `**Since the earlier run** ${plain(change.text)}` : null,
    ];
    const title = `**${trendTitle(finding)}** · ${plain(formatGrowth(growth, iterationName(this.report, finding)))}`;
    const phase = phaseOf(finding, this.report);
    return [
      [title, ...facts].filter(Boolean).join("  \n"),
      prose(finding.explanation),
      this.hint(finding.hint),
      site ? null : this.sites(finding),
      this.nativeStack(finding, site),
      this.stack((site ?? finding.sites[0])?.stack ?? []),
      phase?.site ? `Measured over ${formatPhaseCount(phase)}, counted at ${this.site(phase.site)}.` : null,
    ];
  }

  private holderName({ holder, heldBy }: Finding): string {
    return holder?.kind === "path" ? code(heldBy ?? "") : plain(heldBy ?? "");
  }

  private definition({ holder }: Finding): string {
    return holder?.definition ? `, defined at ${this.site(holder.definition)}` : "";
  }

  private rate(growth: Growth, finding: Finding): string {
    return plain(formatRate(growth, iterationName(this.report, finding)));
  }

  private types(finding: Finding): string {
    return finding.types
      .slice(0, 3)
      .map((growth) => code(growth.type) + plain(typeRate(growth, finding)))
      .join(", ");
  }

  private hint(hint: string | null): string | null {
    return hint && `**What to do** ${prose(hint)}`;
  }

  private sites(finding: Finding): string | null {
    const { sites, userSite } = finding;
    if (sites.every((site) => userSite && siteKey(site) === siteKey(userSite))) return null;
    const rows = sites.slice(0, MAX_SITES).map((site) => `- ${this.frame(site)} ${this.rate(site, finding)}`);
    if (sites.length > MAX_SITES) rows.push(`- and ${formatQuantity(sites.length - MAX_SITES, "more line")}`);
    return `**Allocated at**\n\n${rows.join("\n")}`;
  }

  private maker(finding: Finding): string | null {
    const maker = leadingMaker(finding);
    const shipper = maker && plain(maker.package ? namePackage(maker.package) : maker.library);
    return maker && `**Made in** ${code(nameNativeFrame(maker))}, of ${shipper}`;
  }

  /** Left out for an object that Python holds: how it was made is no part of the fault. */
  private nativeStack(finding: Finding, line: Site | null | undefined): string | null {
    if (finding.memory === "python" && !pointsAtNativeCode(finding)) return null;
    const isOwnLine = !line || (finding.userSite && siteKey(line) === siteKey(finding.userSite));
    const origin = finding.nativeOrigins?.find(({ site }) => isOwnLine || (site && siteKey(site) === siteKey(line)));
    if (!origin) return null;
    const { site, nativeStack, madeIn } = origin;
    const rows = nativeStack.slice(0, madeIn + MAX_NATIVE_FRAMES).map((frame) => {
      return `- ${code(nameNativeFrame(frame))}${frame.function === null ? "" : ` in ${plain(frame.library)}`}`;
    });
    if (nativeStack.length > rows.length)
      rows.push(`- *${formatQuantity(nativeStack.length - rows.length, "more frame")}*`);
    const place = site ? `beneath ${this.site(site)}` : "on a thread with no Python stack";
    return `**Native calls** ${place}, innermost first\n\n${rows.join("\n")}`;
  }

  /** A long stack keeps its innermost frames and the user's own. */
  private stack(stack: Frame[]): string | null {
    if (stack.length < 2) return null;
    const rows: string[] = [];
    let shown = 0;
    let skipped = 0;
    const noteSkipped = () => {
      if (skipped > 0) rows.push(`- *${formatQuantity(skipped, "more frame")}*`);
      skipped = 0;
    };
    for (const [depth, frame] of stack.entries()) {
      if (shown < MAX_FRAMES && (stack.length <= MAX_FRAMES || depth < MAX_FRAMES / 2 || frame.isUser)) {
        noteSkipped();
        rows.push(`- ${this.frame(frame)}`);
        shown++;
      } else skipped++;
    }
    noteSkipped();
    return `**Call stack**, innermost first\n\n${rows.join("\n")}`;
  }

  private frame(frame: Frame): string {
    return frame.function ? `${this.site(frame)} in ${code(frame.function)}` : this.site(frame);
  }

  private site(site: Site): string {
    return this.linkTo(site) ?? plain(formatSite(site));
  }
}
