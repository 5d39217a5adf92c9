import { homedir } from "node:os";
import { join } from "node:path";

export type Environment = Record<string, string>;

/** The variable that carries the helper's settings to the program and its children. */
export const CONFIG_VARIABLE = "LEAKLINE_CONFIG";

/** `changes` laid over the runner's own environment, or another; null removes a variable. */
export function environmentWith(
  changes: Record<string, string | null> = {},
  base: NodeJS.ProcessEnv = process.env,
): Environment {
  const env: Environment = {};
  for (const [name, value] of [...Object.entries(base), ...Object.entries(changes)]) {
    // Windows ignores the case of names, and Python puts them in capitals there.
    const key = process.platform === "win32" ? name.toUpperCase() : name;
    if (typeof value === "string") env[key] = value;
    else delete env[key];
  }
  // A Leakline that is itself being profiled must not record its probes into the outer run.
  delete env[CONFIG_VARIABLE];
  return env;
}

/** For probe results and the helper's bytecode. All of it can be deleted at any time. */
export function cacheFolder(): string {
  const { LEAKLINE_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (LEAKLINE_CACHE) return LEAKLINE_CACHE;
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "leakline", "cache");
  return join(
    XDG_CACHE_HOME || join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache"),
    "leakline",
  );
}
