// The quick fix that takes growth out of the verdict, by a comment on one of its lines.
import { type CodeAction, CodeActionKind, type CodeActionParams, TextEdit } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { EXPECTED_COMMENT } from "../../core/wording/marks";
import { isOpenQuestion, type Reason } from "../marks/marks";
import { type Placement, rangeOf } from "../marks/placement";
import { canEndInComment } from "../source/outline";
import { SOURCE } from "./diagnostics";

export function quickFixesOf(
  document: TextDocument,
  { range, context }: CodeActionParams,
  placement: Placement,
): CodeAction[] {
  const placed = placement.marksAt(document.uri).find(({ line }) => line === range.start.line);
  if (!placed || placed.deleted || placed.text.includes(EXPECTED_COMMENT)) return [];
  const { end } = rangeOf(placed);
  if (!placed.mark.reasons.some(readsTheComment) || !canEndInComment(document, end)) return [];
  const isUsers = placed.owner.report.run.userFiles.some(({ path }) => path === placed.mark.file);
  if (!isUsers) return [];
  return [
    {
      title: "This growth is expected: leave it out of the verdict",
      kind: CodeActionKind.QuickFix,
      diagnostics: context.diagnostics.filter(({ source }) => source === SOURCE),
      edit: { changes: { [document.uri]: [TextEdit.insert(end, `  ${EXPECTED_COMMENT}`)] } },
    },
  ];
}

function readsTheComment(reason: Reason): boolean {
  return reason.role === "holder" || (reason.role === "growth" && isOpenQuestion(reason.finding));
}
