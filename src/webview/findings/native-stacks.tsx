// The C, C++, Cython and Rust calls that made a finding's memory, beneath each Python line.
import type { NativeFrame, NativeOrigin } from "../../core/model/native";
import type { Finding } from "../../core/model/report";
import {
  leadingMaker,
  makerOf,
  nameNativeFrame,
  namePackage,
  nativeAddress,
  pointsAtNativeCode,
  roughShare,
} from "../../core/wording/native";
import { Fact } from "../controls/fact";
import { Fold } from "../controls/fold";
import { useShortList } from "../controls/short-list";
import { SourceLink } from "../controls/source-link";

const FRAMES_SHOWN = 5;

/** For the verdict's card. */
export function MadeIn({ finding }: { finding: Finding }) {
  const maker = leadingMaker(finding);
  if (!maker) return null;
  return (
    <Fact name="Made in">
      <span class="native-function">
        <NativeFunction frame={maker} /> {maker.package && <span class="detail">({namePackage(maker.package)})</span>}
      </span>
    </Fact>
  );
}

export function NativeStacks({ finding }: { finding: Finding }) {
  const [origins, more] = useShortList(finding.nativeOrigins ?? [], 2, "native stacks");
  if (!origins[0]) return null;
  const maker = makerOf(origins[0]);
  const gist = maker.package ? namePackage(maker.package) : maker.library;
  return (
    <Fold title="Native calls that made it" gist={gist} nested open={pointsAtNativeCode(finding)}>
      {origins.map((origin, index) => (
        <Origin key={index} origin={origin} />
      ))}
      {more}
    </Fold>
  );
}

function Origin({ origin: { site, share, nativeStack, madeIn } }: { origin: NativeOrigin }) {
  const [frames, more] = useShortList(nativeStack, madeIn + FRAMES_SHOWN, "native frames");
  return (
    <div class="native-origin">
      <p>
        {site ? (
          <>
            Beneath <SourceLink site={site} />
          </>
        ) : (
          "On a thread with no Python stack"
        )}{" "}
        <span class="detail">{roughShare(share)} of the growth, innermost first</span>
      </p>
      <ol>
        {frames.map((frame, index) => (
          <li key={index} class={index === madeIn ? "maker" : undefined}>
            <NativeFunction frame={frame} /> {index === madeIn && <span class="badge">made here</span>}
          </li>
        ))}
      </ol>
      {more}
    </div>
  );
}

export function NativeFunction({ frame }: { frame: NativeFrame }) {
  const whole = [frame.function, nativeAddress(frame), frame.package && namePackage(frame.package)];
  return (
    <span title={whole.filter(Boolean).join("\n")}>
      <code>{nameNativeFrame(frame)}</code> {frame.function !== null && <span class="detail">{frame.library}</span>}
    </span>
  );
}
