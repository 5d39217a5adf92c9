// Takes the place of `process` and `node:path` in that bundle, as far as the reader and the summary use them.
let folder = "";

export function setFolder(path: string): void {
  folder = path;
}

export const process = { cwd: () => folder };
export const sep = "/";
export const posix = {
  resolve: (from: string, path: string) => (/^([\\/]|\w:)/.test(path) ? path : `${from}/${path}`),
};
export const win32 = posix;
