// The order in which files were written. A shell and a file dialog list `10` before `2`, and `after` before `before`.

interface Named {
  path: string;
  /** When it was written, for a format that is written at the moment that it shows. */
  writtenAt?: number;
}

const FIRST = /(?<![a-z])(?:before|start|first|initial|baseline|old)(?![a-z])[^\\/]*$/i;
const LAST = /(?<![a-z])(?:after|end|last|final|new)(?![a-z])[^\\/]*$/i;

/** Names count for more than times, which a copy changes. Where neither tells, the order stays as given. */
export function inOrderTaken<File extends Named>(files: File[]): File[] {
  const differInNumbersOnly = new Set(files.map(({ path }) => path.replace(/\d+/g, "0"))).size === 1;
  if (differInNumbersOnly) return files.toSorted((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
  const [first, last] = [FIRST, LAST].map((word) => files.find(({ path }) => word.test(path)));
  if (files.length === 2 && first && last && first !== last) return [first, last];
  return files.toSorted((a, b) => (a.writtenAt ?? 0) - (b.writtenAt ?? 0));
}
