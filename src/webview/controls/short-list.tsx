import type { ComponentChildren } from "preact";
import { formatCount } from "../../core/wording/units";
import { useSwitch } from "../panel-context";

/** The first `limit` items, and a button for the rest. `noun` is plural, and names the choice that is remembered. */
export function useShortList<Item>(items: Item[], limit: number, noun: string): [Item[], ComponentChildren] {
  const [all, setAll] = useSwitch(`all ${noun}`, false);
  // The button takes as much room as one more item would.
  if (items.length <= limit + 1) return [items, null];
  const button = (
    <button type="button" class="link more" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? `Show fewer ${noun}` : `Show all ${formatCount(items.length)} ${noun}`}
    </button>
  );
  return [all ? items : items.slice(0, limit), button];
}
