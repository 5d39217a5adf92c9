import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../../core/user-error";
import { MemraySummary } from "../../formats/memray";
import { type ProbeTarget, runProbe } from "./probe";

const Answer = v.object({ missing: v.optional(v.boolean()), error: v.optional(v.string()) });

/** Throws UserError where the interpreter has no memray. */
export async function requireMemray(target: ProbeTarget): Promise<void> {
  const failure = await askMemray(target, []);
  if (failure) throw new UserError(`memray does not work in ${target.python} (${failure}); install it again.`);
}

export async function readMemrayCapture(path: string, target: ProbeTarget): Promise<MemraySummary> {
  const folder = await mkdtemp(join(tmpdir(), "leakline-memray-"));
  try {
    const summary = join(folder, "summary.json");
    const failure = await askMemray(target, [resolve(path), summary]);
    if (failure) {
      throw new UserError(
        `memray could not read ${path} (${failure}); use the version of memray that recorded it, or record a shorter run.`,
      );
    }
    return v.parse(MemraySummary, JSON.parse(await readFile(summary, "utf8")));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** What went wrong, if anything did. */
async function askMemray(target: ProbeTarget, args: string[]): Promise<string | undefined> {
  const outcome = await runProbe(target, "memray_capture", args);
  if ("failure" in outcome) return outcome.failure;
  const answer = v.parse(Answer, outcome.answer);
  if (!answer.missing) return answer.error;
  throw new UserError(
    process.platform === "win32"
      ? "memray does not run on Windows; use Leakline under WSL, or on Linux or macOS."
      : `${target.python} has no memray; run \`pip install memray\` there, or choose an interpreter that has it.`,
  );
}
