// A source is a file or one text of a cell. A site's `file` names either, so that two sites compare as plain strings.

/** Where a source is kept. A `# %%` cell is kept in a script, and has that script's own line numbers. */
export interface SourcePlace {
  file: string;
  /** Cells of all kinds count from 1. */
  cell?: number;
}

const CELL_NAME = /^(.*)#cell=(\d+)(?:&text=\w+)?$/s;

export const isNotebook = (file: string) => /\.ipynb$/i.test(file);

/** `text` tells apart the texts that a run has seen under one number. */
export function cellName(file: string, cell: number, text?: number | string): string {
  return `${file}#cell=${cell}${text === undefined ? "" : `&text=${text}`}`;
}

export function placeOfSource(name: string): SourcePlace {
  const [, file, cell] = CELL_NAME.exec(name) ?? [];
  return file === undefined ? { file: name } : { file, cell: Number(cell) };
}

/** A copy of plain data, in which each object that names a source is changed by `change`. */
export function withSources<Data>(data: Data, change: (name: string, field: "file" | "path") => object): Data {
  if (Array.isArray(data)) return data.map((each) => withSources(each, change)) as Data;
  if (typeof data !== "object" || data === null) return data;
  const copy = Object.fromEntries(Object.entries(data).map(([key, value]) => [key, withSources(value, change)]));
  for (const field of ["file", "path"] as const) {
    if (typeof copy[field] === "string" && CELL_NAME.test(copy[field])) Object.assign(copy, change(copy[field], field));
  }
  return copy as Data;
}

/** As JSON gives it: each site in a cell has the notebook as its `file`, and a `cell`. */
export function withCellNumbers<Data>(data: Data): Data {
  return withSources(data, (name, field) => {
    const { file, cell } = placeOfSource(name);
    return { [field]: file, cell };
  });
}
