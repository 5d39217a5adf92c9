// The program of an attach configuration, which runs already and goes on after the session.
import { resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../core/user-error";
import { parseSite } from "../protocol/launch";
import { parseLaunchConfiguration } from "../runner/launch-configuration";
import { attach } from "../runner/service/attach";
import { outFor, type Program } from "./program";

const AttachAttributes = v.object({
  processId: v.pipe(v.union([v.number(), v.string()]), v.transform(Number), v.integer(), v.minValue(1)),
  workers: v.optional(v.boolean()),
  fromExtension: v.nullish(v.object({ runsFolder: v.string() })),
});

export function parseAttachment(json: unknown): Program {
  const configuration = parseLaunchConfiguration(json);
  const parsed = v.safeParse(AttachAttributes, json);
  if (!parsed.success) {
    throw new UserError(
      v.getDotPath(parsed.issues[0]) === "workers"
        ? '"workers" must be true or false. Correct it in launch.json.'
        : 'To attach, set "processId" to the id of a running Python process.',
    );
  }
  const { processId: pid, workers, fromExtension } = parsed.output;
  const { engine, ownPackages, noDebug } = configuration;
  const cwd = resolve(configuration.cwd ?? ".");
  const site = configuration.step ? parseSite(configuration.step) : null;
  const step = site ? { ...site, file: resolve(cwd, site.file) } : undefined;
  return {
    configuration,
    isFromExtension: Boolean(fromExtension),
    isAttached: true,
    start: (client, { distFolder, signal }) =>
      attach(
        { pid, workers, engine, step, ownPackages },
        {
          distFolder,
          signal,
          out: outFor(configuration, cwd, fromExtension?.runsFolder),
          debugger: noDebug ? undefined : {},
          onNotice: (sentence) => client.print(`${sentence}\n`, "important"),
        },
      ),
  };
}
