// What qualifies the results.
import { formatCount } from "../../core/wording/units";
import { Fold } from "../controls/fold";
import { Notice } from "../controls/notice";
import { Prose } from "../controls/prose";
import { SourceLink } from "../controls/source-link";

const FILES_NAMED = 3;

export function Notes({ notes }: { notes: string[] }) {
  if (notes.length === 0) return null;
  return (
    <Fold title="Notes" gist={formatCount(notes.length)} open>
      <ul class="notes">
        {notes.map((note) => (
          <li key={note}>
            <Prose text={note} />
          </li>
        ))}
      </ul>
    </Fold>
  );
}

export function ChangedFiles({ files }: { files: string[] }) {
  if (files.length === 0) return null;
  const others = files.length - FILES_NAMED;
  return (
    <Notice kind="warning">
      {files
        .slice(0, FILES_NAMED)
        .flatMap((file, index) => [index > 0 && ", ", <SourceLink key={file} site={{ file, line: 0 }} />])}
      {others > 0 && ` and ${formatCount(others)} more`} {files.length > 1 ? "have" : "has"} changed since this run, so
      line numbers may be off.
    </Notice>
  );
}
