import type { Annotation } from "../../protocol/language-server";
import type { PlacedMark } from "../marks/placement";

/** The text after each marked line. A deleted line's mark stays, since its Rerun lens is the next step. */
export function annotationsOf(marks: PlacedMark[]): Annotation[] {
  return marks.map(({ line, mark, stale, deleted }) => {
    const text = deleted ? `deleted line: was ${mark.text}` : mark.text + (stale ? " · stale" : "");
    return { line, kind: mark.kind, text, stale };
  });
}
