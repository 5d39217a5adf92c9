import type { Frame } from "../../core/model/stacks";
import { SourceLink } from "../controls/source-link";

/** `app → export → audited`. Each name opens the line that makes the next call. */
export function CallChain({ calls }: { calls: Frame[] }) {
  return (
    <>
      {calls.flatMap((call, index) => [
        index > 0 && " → ",
        <SourceLink key={index} site={call} label={call.function} />,
      ])}
    </>
  );
}
