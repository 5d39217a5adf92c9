// Jupyter's notebook format, version 4: https://nbformat.readthedocs.io/en/latest/format_description.html
import * as v from "valibot";
import { UserError } from "../core/user-error";

export interface NotebookCell {
  isCode: boolean;
  id: string | null;
  text: string;
  tags: string[];
}

const Text = v.union([v.string(), v.array(v.string())]);
const Language = v.fallback(v.optional(v.string()), undefined);

const Notebook = v.object({
  cells: v.array(
    v.object({
      cell_type: v.string(),
      id: v.fallback(v.nullable(v.string()), null),
      source: Text,
      metadata: v.fallback(v.object({ tags: v.array(v.string()) }), { tags: [] }),
    }),
  ),
  metadata: v.optional(
    v.object({
      kernelspec: v.optional(v.object({ language: Language })),
      language_info: v.optional(v.object({ name: Language })),
    }),
  ),
});

/** `name` is for the messages. Throws UserError. */
export function parseNotebook(text: string, name: string): { cells: NotebookCell[]; language: string } {
  const json = jsonOf(text.replace(/^\uFEFF/, ""), name);
  if (v.is(v.object({ worksheets: v.array(v.unknown()) }), json))
    throw new UserError(`${name} is in a notebook format from before 2015; open it in Jupyter and save it again.`);
  const parsed = v.safeParse(Notebook, json);
  if (!parsed.success) {
    const [, index] = parsed.issues[0].path ?? [];
    const fault = typeof index?.key === "number" ? `cell ${index.key + 1} has no type or no source` : "it has no cells";
    throw new UserError(`${name} is not a whole notebook: ${fault}; restore it, or open it in Jupyter and save it.`);
  }
  const { cells, metadata } = parsed.output;
  return {
    cells: cells.map(({ cell_type, id, source, metadata: { tags } }) => {
      return { isCode: cell_type === "code", id, text: [source].flat().join("").replaceAll("\r\n", "\n"), tags };
    }),
    language: metadata?.kernelspec?.language ?? metadata?.language_info?.name ?? "python",
  };
}

function jsonOf(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const causes: [boolean, string][] = [
      [text.trim() === "", "it is empty; restore it"],
      [/^<{7} /m.test(text), "it has the markers of a merge conflict; resolve that first"],
      [text.startsWith("version https://git-lfs"), "it is only a Git LFS pointer; run `git lfs pull`"],
      [text.includes("\0"), "it is not UTF-8 text; save it as UTF-8"],
      [/^\s*<(!doctype|html)/i.test(text), "it is a web page; download the raw file"],
    ];
    const cause = causes.find(([holds]) => holds)?.[1] ?? "its JSON is damaged or cut short; restore it";
    throw new UserError(`${name} cannot be read as a notebook: ${cause}.`);
  }
}
