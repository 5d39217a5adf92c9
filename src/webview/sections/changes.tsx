// What became of each leak since the run that is overlaid.

import type { Change } from "../../core/comparison/changes";
import { mainSiteOf } from "../../core/wording/finding-names";
import type { PanelView } from "../../protocol/panel";
import { ActionButton } from "../controls/action-button";
import { Icon, type IconName } from "../controls/icon";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";
import { findingName } from "../wording";

const ICONS: Record<Change, IconName> = {
  fixed: "check",
  absent: "info",
  smaller: "info",
  unchanged: "warning",
  larger: "warning",
  new: "warning",
  unknown: "question",
};

export function Changes({ baseline }: { baseline: NonNullable<PanelView["baseline"]> }) {
  const [changes, more] = useShortList(baseline.comparison.changes, 4, "changes");
  return (
    <section class="changes">
      <div class="heading-row">
        <h2>
          Compared with <span class="gist">{baseline.title}</span>
        </h2>
        {!baseline.comparison.isAcrossEdits && <ActionButton action="clearComparison" />}
      </div>
      {changes.length > 0 && (
        <ul>
          {changes.map(({ change, before, after, text }) => {
            const finding = after ?? before;
            if (!finding) return null;
            const site = mainSiteOf(finding);
            return (
              <li key={`${change} ${finding.id}`} data-change={change}>
                <Icon name={ICONS[change]} />
                <div>
                  {site ? <SourceLink site={site} /> : findingName(finding)}
                  {finding.memory !== "python" && <span class="quiet"> ({finding.memory})</span>} {text}
                </div>
              </li>
            );
          })}
        </ul>
      )}
      {more}
    </section>
  );
}
