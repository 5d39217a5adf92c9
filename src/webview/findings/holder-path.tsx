// The chain of references from a root to the leaked objects.
import type { Holder } from "../../core/model/holder";
import { formatBytes, formatCount, formatQuantity } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { Code } from "../controls/prose";
import { SourceLink } from "../controls/source-link";

interface HolderPathProps {
  holder: Holder;
  /** What an iteration of the finding's phase is called. */
  per: string;
}

export function HolderPath({ holder, per }: HolderPathProps) {
  if (holder.path.length === 0) return null;
  const marked = holder.path.findIndex((step) => step.grows);
  return (
    <Fold title="What holds it" nested open>
      <ol class="holder-path">
        {holder.path.map((step, index) => (
          <li key={index} class={step.grows ? "grows" : undefined}>
            <Code text={step.text} />{" "}
            <span class="quiet type">
              {step.type}
              {step.repeats > 1 && `, a chain of ${formatCount(step.repeats)}`}
            </span>{" "}
            {step.grows && <span class="badge">this grows</span>}
            {index === marked && <ContainerFacts holder={holder} per={per} />}
          </li>
        ))}
      </ol>
      {marked < 0 && <ContainerFacts holder={holder} per={per} />}
    </Fold>
  );
}

function ContainerFacts({ holder: { entries, entriesPerIteration, ceiling, definition }, per }: HolderPathProps) {
  const count = (size: number) => formatQuantity(size, "entry", "entries");
  const facts = [
    entries !== null && count(entries),
    entriesPerIteration && `+${count(entriesPerIteration)} / ${per}`,
    ceiling &&
      `at most ${count(ceiling.entries)}${ceiling.bytes === null ? "" : ` (about ${formatBytes(ceiling.bytes)})`}`,
  ].filter(Boolean);
  return (
    <div class="container-facts">
      {facts.length > 0 && <div>{facts.join(", ")}</div>}
      {definition && (
        <div>
          defined at <SourceLink site={definition} />
        </div>
      )}
    </div>
  );
}
