// The boxes of a flame graph, with each stretch of library frames folded into one.
import type { FlameNode } from "../../core/model/charts";
import type { NativeFrame } from "../../core/model/native";
import type { Frame } from "../../core/model/stacks";
import { baseName } from "../../core/wording/units";

const NATIVE_FRAMES_SHOWN = 3;

export interface FlameBox {
  /** The same from one live update to the next. */
  id: string;
  /** Null at the root; for a fold, the frame by which the library was entered. */
  frame: Frame | null;
  native?: NativeFrame;
  /** The length of the longest call chain inside a fold; 0 for a box that is one frame. */
  folded: number;
  bytes: number;
  blocks: number;
  children: FlameBox[];
}

/** `isFolded` is asked once for each place where the user's code, or the root, calls into a library. */
export function flameBoxes(root: FlameNode, isFolded: (id: string) => boolean): FlameBox {
  const ids = (parent: string, node: FlameNode) => hash(`${parent}\n${frameKey(node)}`);
  const box = (node: FlameNode, id: string, inLibrary: boolean): FlameBox => {
    const { frame, native, bytes, blocks } = node;
    const isLibrary = frame !== null && !frame.isUser;
    const depth = isLibrary && !inLibrary ? libraryDepth(node) : 0;
    const folded = depth > 1 && isFolded(id) ? depth : 0;
    const children = (folded ? merge(shownBeneath(node)) : node.children)
      .filter((child) => child.bytes > 0)
      .sort((a, b) => b.bytes - a.bytes)
      .map((child) => box(child, ids(id, child), isLibrary));
    return { id, frame, native, folded, bytes, blocks, children };
  };
  return box(root, "root", false);
}

/** `torch` for an installed package, `logging` or `threading` for the standard library. */
export function libraryName(file: string): string {
  const match =
    /^.*[\\/](?:site|dist)-packages[\\/]([^\\/]+)/.exec(file) ??
    /^.*[\\/](?:python\d[\d.]*t?|Lib)[\\/]([^\\/]+)/.exec(file) ??
    /^<frozen ([^.>]+)/.exec(file);
  return (match?.[1] ?? baseName(file)).replace(/\.py$/, "");
}

function libraryDepth(node: FlameNode): number {
  return isNeverFolded(node) ? 0 : 1 + node.children.reduce((most, child) => Math.max(most, libraryDepth(child)), 0);
}

/** The user's frames that a library calls back, and the native ones that allocate. */
function isNeverFolded(node: FlameNode): boolean {
  const endsWithin = ({ children }: FlameNode, depth: number): boolean =>
    depth > 0 && children.every((child) => endsWithin(child, depth - 1));
  return node.native ? endsWithin(node, NATIVE_FRAMES_SHOWN) : node.frame?.isUser === true;
}

function shownBeneath(node: FlameNode): FlameNode[] {
  return node.children.flatMap((child) => (isNeverFolded(child) ? child : shownBeneath(child)));
}

/** Calls that differed only in the frames now folded away become one. */
function merge(nodes: FlameNode[]): FlameNode[] {
  const merged = new Map<string, FlameNode>();
  for (const node of nodes) {
    const twin = merged.get(frameKey(node));
    merged.set(
      frameKey(node),
      twin
        ? {
            ...node,
            bytes: twin.bytes + node.bytes,
            blocks: twin.blocks + node.blocks,
            children: merge([...twin.children, ...node.children]),
          }
        : node,
    );
  }
  return [...merged.values()];
}

function frameKey({ frame }: FlameNode): string {
  return frame ? `${frame.line}:${frame.function}:${frame.file}` : "";
}

/** Two FNV-1a hashes. Whole paths as ids would take the square of a stack's depth in memory. */
function hash(text: string): string {
  let low = 0x811c9dc5;
  let high = 0x1b873593;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(index), 0x5bd1e995);
  }
  return `${(low >>> 0).toString(36)}-${(high >>> 0).toString(36)}`;
}
