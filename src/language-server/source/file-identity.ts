// One file has many spellings: through a symbolic link, or with another case on Windows.
import { realpathSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";

const realPaths = new Map<string, string>();

/** Equal for every spelling of one file. */
export function fileKey(path: string, platform = process.platform): string {
  const real = realPathOf(path);
  // Python reports `C:\…`, and VS Code `c:\…`.
  return platform === "win32" ? real.replaceAll("/", "\\").toLowerCase() : real;
}

/** Python resolves links in the script's folder, and the editor would open such a path as a second, outside file. */
export function asInWorkspace(path: string, folders: readonly string[]): string {
  if (!isAbsolute(path)) return path;
  for (const folder of folders) {
    const real = realPathOf(folder);
    const inside = relative(real, path);
    if (real !== folder && !inside.startsWith("..") && !isAbsolute(inside)) return join(folder, inside);
  }
  return path;
}

/** False for `<string>` and the like, and for `\\server\share`: merely asking about that connects to the server. */
export function isLocalPath(path: string): boolean {
  return isAbsolute(path) && !/^[\\/]{2}/.test(path);
}

function realPathOf(path: string): string {
  if (!isLocalPath(path)) return path;
  try {
    const real = realPaths.get(path) ?? realpathSync.native(path);
    realPaths.set(path, real);
    return real;
  } catch {
    return path;
  }
}
