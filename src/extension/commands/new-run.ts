import { storeLimitBytes } from "../runs/workspace-store";
import type { Services } from "../services";

/** Stores the run that `write` makes, and opens it. One that fails leaves no file behind. */
export async function storeNewRun(
  { stored, panels, runs }: Services,
  name: string,
  write: (out: string) => PromiseLike<unknown>,
): Promise<string> {
  const out = stored.create(name);
  try {
    await write(out);
  } catch (error) {
    await stored.remove(out);
    throw error;
  }
  await panels.open(out);
  await stored.prune(storeLimitBytes(), runs.files);
  return out;
}
