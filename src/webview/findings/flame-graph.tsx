// Memory by call stack: callers above, and each box as wide as its share.
import { type HierarchyRectangularNode, hierarchy, partition } from "d3-hierarchy";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FlameNode } from "../../core/model/charts";
import { formatByteChange, formatBytes, formatSite } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { InFunction, SourceLink } from "../controls/source-link";
import { usePanel, useSwitch } from "../panel-context";
import { formatPercent } from "../wording";
import { type FlameBox, flameBoxes, libraryName } from "./flame-tree";
import { NativeFunction } from "./native-stacks";

type Placed = HierarchyRectangularNode<FlameBox>;

const ROW_HEIGHT = 24;
/** Narrower boxes than this share of the width appear when their parent is zoomed into. */
const NARROWEST = 0.008;

const MEASURES = {
  growth: { title: "Growth by call stack", whole: "All growth", format: formatByteChange },
  peak: { title: "The peak by call stack", whole: "The whole peak", format: formatBytes },
};

interface FlameGraphProps {
  root: FlameNode;
  measure: keyof typeof MEASURES;
}

export function FlameGraph({ root, measure }: FlameGraphProps) {
  // A single frame is the finding's own line again.
  const isTrivial = root.children.length < 2 && root.children.every((child) => child.children.length === 0);
  if (isTrivial || root.bytes <= 0) return null;
  return (
    <Fold title={MEASURES[measure].title} gist="callers above" nested open>
      <Flames root={root} measure={measure} />
    </Fold>
  );
}

function Flames({ root, measure }: FlameGraphProps) {
  const { whole, format } = MEASURES[measure];
  const { post } = usePanel();
  const [foldAll, setFoldAll] = useSwitch("fold libraries", true);
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const [zoomId, setZoomId] = useState("root");
  const [activeId, setActiveId] = useState("root");
  const [hoveredId, setHoveredId] = useState<string | null>(null);
  const graph = useRef<HTMLDivElement>(null);

  const tree = useMemo(() => {
    const boxes = flameBoxes(root, (id) => foldAll && !unfolded.includes(id));
    const ownBytes = (box: FlameBox) =>
      Math.max(
        0,
        box.children.reduce((rest, child) => rest - child.bytes, box.bytes),
      );
    return partition<FlameBox>()(hierarchy(boxes).sum(ownBytes));
  }, [root, foldAll, unfolded]);
  const zoom = tree.find((node) => node.data.id === zoomId) ?? tree;
  const scale = zoom.x1 - zoom.x0;
  const shown = [
    ...zoom.ancestors().slice(1).reverse(),
    ...zoom.descendants().filter((node) => (node.x1 - node.x0) / scale >= NARROWEST),
  ];
  const active = shown.find((node) => node.data.id === activeId) ?? zoom;
  const described = (shown.find((node) => node.data.id === hoveredId) ?? active).data;

  useLayoutEffect(() => {
    if (graph.current?.contains(document.activeElement))
      graph.current.querySelector<HTMLElement>("[tabindex='0']")?.focus();
  }, [active.data.id]);

  const press = ({ data }: Placed) => {
    setActiveId(data.id);
    if (data.folded) setUnfolded([...unfolded, data.id]);
    else setZoomId(data.id);
  };
  const open = ({ data: { frame, native } }: Placed) =>
    frame && !native && post?.({ type: "openSource", file: frame.file, line: frame.line });
  const onKeyDown = (event: KeyboardEvent) => {
    const row = shown.filter((node) => node.depth === active.depth);
    const targets: Record<string, Placed | null | undefined> = {
      ArrowUp: active.parent,
      ArrowDown: shown.find((node) => node.parent === active),
      ArrowLeft: row[row.indexOf(active) - 1],
      ArrowRight: row[row.indexOf(active) + 1],
      Home: tree,
    };
    if (event.key === "Escape") setZoomId("root");
    if (!(event.key in targets)) return;
    event.preventDefault();
    setHoveredId(null);
    setActiveId((targets[event.key] ?? active).data.id);
  };
  const refold = (fold: boolean) => {
    setFoldAll(fold);
    setUnfolded([]);
    setZoomId("root");
  };

  const rows = shown.reduce((most, node) => Math.max(most, node.depth + 1), 0);
  const hasFolds = shown.some((node) => node.data.folded);
  const hasOpenLibraries = shown.some((node) =>
    [node, node.parent].every((at) => at?.data.frame?.isUser === false && !at.data.native),
  );
  return (
    <>
      <div class="flame-window">
        <div
          class="flame"
          ref={graph}
          role="toolbar"
          aria-label="Flame graph. Arrow keys move; Enter zooms in or unfolds."
          style={{ height: `${rows * ROW_HEIGHT}px` }}
          onKeyDown={onKeyDown}
          onMouseLeave={() => setHoveredId(null)}
        >
          {shown.map((node) => {
            const { data } = node;
            const left = Math.max(0, (node.x0 - zoom.x0) / scale);
            const width = Math.min(1, (node.x1 - node.x0) / scale);
            return (
              <button
                key={data.id}
                type="button"
                class={`flame-box ${data.frame?.isUser ? "user" : "library"}${data.native ? " native" : ""}${data.folded ? " folded" : ""}`}
                style={{ top: `${node.depth * ROW_HEIGHT}px`, left: `${left * 100}%`, width: `${width * 100}%` }}
                tabIndex={node === active ? 0 : -1}
                aria-label={`${boxLabel(data, whole)}, ${format(data.bytes)}`}
                onClick={(event) => (event.ctrlKey || event.metaKey ? open(node) : press(node))}
                onMouseEnter={() => setHoveredId(data.id)}
              >
                {width > 0.06 && <span>{boxLabel(data, whole)}</span>}{" "}
                {width > 0.4 && <span class="figure">{format(data.bytes)}</span>}
              </button>
            );
          })}
        </div>
      </div>
      <p class="flame-caption">
        <b>{format(described.bytes)}</b> ({formatPercent(described.bytes / root.bytes)}){" "}
        {described.native ? (
          <>
            in <NativeFunction frame={described.native} />
          </>
        ) : described.frame ? (
          <>
            at <SourceLink site={described.frame} />
            <InFunction name={described.frame.function} />
          </>
        ) : (
          <span class="quiet">Choose a box to zoom in or unfold it.</span>
        )}
      </p>
      <div class="links">
        {hasFolds && (
          <button type="button" class="link" onClick={() => refold(false)}>
            Unfold library frames
          </button>
        )}
        {hasOpenLibraries && (
          <button type="button" class="link" onClick={() => refold(true)}>
            Fold library frames
          </button>
        )}
        {zoom !== tree && (
          <button type="button" class="link" onClick={() => setZoomId("root")}>
            Zoom out
          </button>
        )}
      </div>
    </>
  );
}

function boxLabel({ frame, native, folded }: FlameBox, whole: string): string {
  if (!frame) return whole;
  if (folded) return `${libraryName(frame.file)}, ${folded} frames folded`;
  if (native) return native.function === null ? frame.function : `${frame.function} · ${native.library}`;
  return frame.function && frame.function !== "<module>"
    ? `${frame.function} · ${formatSite(frame)}`
    : formatSite(frame);
}
