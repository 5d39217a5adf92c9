import { existsSync } from "node:fs";
import { Handles } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import * as v from "valibot";
import { growingContainers } from "../core/holders/growing";
import type { Site } from "../core/model/stacks";
import { UserError } from "../core/user-error";
import { baseName } from "../core/wording/units";
import type { Debuggee } from "./debuggee";
import { type Row, Rows, Scopes, Stack } from "./helper-messages";
import { describeRow } from "./wording";

/** Call stacks and variables of one stop, in the protocol's terms. Ids are the helper's. */
export class StopView {
  private readonly locations = new Handles<Site>();

  constructor(
    private readonly debuggee: Debuggee,
    private readonly justMyCode: boolean,
  ) {}

  async stackTrace(args: DebugProtocol.StackTraceArguments): Promise<DebugProtocol.StackTraceResponse["body"]> {
    const { frames } = v.parse(Stack, await this.debuggee.ask("stack", { thread: args.threadId }));
    // A thread with no frame of the user's, such as a server's worker, would otherwise show nothing.
    const hidesLibraries = this.justMyCode && frames.some((frame) => frame.isUser);
    const shown = hidesLibraries
      ? frames.filter((frame, depth) => frame.isUser || (depth === 0 && this.debuggee.isAtBreakpoint(args.threadId)))
      : frames;
    const start = args.startFrame ?? 0;
    const stackFrames = shown.slice(start, args.levels ? start + args.levels : undefined).map((frame) => ({
      id: frame.id,
      name: frame.function,
      source: existsSync(frame.file) ? sourceOf(frame) : undefined,
      line: frame.line,
      column: 1,
      presentationHint: frame.isUser ? ("normal" as const) : ("subtle" as const),
    }));
    return { stackFrames, totalFrames: shown.length };
  }

  async scopes({ frameId }: DebugProtocol.ScopesArguments): Promise<DebugProtocol.ScopesResponse["body"]> {
    const { scopes } = v.parse(Scopes, await this.debuggee.ask("scopes", { frame: frameId }));
    return { scopes: scopes.map(({ name, node, slow }) => ({ name, variablesReference: node, expensive: slow })) };
  }

  async variables(args: DebugProtocol.VariablesArguments): Promise<DebugProtocol.VariablesResponse["body"]> {
    const { variablesReference: node, filter = null, start = 0, count = 0 } = args;
    const children = await this.children(node, filter, start, count);
    const rows = [...children.filter(({ path }) => path === null), ...(await this.holdersAmong(children))];
    return {
      variables: rows.map((row) => ({
        name: row.name,
        value: describeRow(row),
        evaluateName: row.expression ?? undefined,
        presentationHint: { attributes: ["readOnly"] },
        ...this.expansionOf(row),
      })),
    };
  }

  private async children(node: number, filter: string | null, start: number, count: number): Promise<Row[]> {
    return v.parse(Rows, await this.debuggee.ask("children", { node, filter, start, count })).rows;
  }

  /** The helper sends whole paths, so that the container that grows is chosen as it is for a finding. */
  private async holdersAmong(rows: Row[]): Promise<Row[]> {
    const bytes = new Map(rows.flatMap(({ path, bytes }) => (path ? [[path, bytes ?? 0] as const] : [])));
    const chosen = growingContainers(bytes, this.debuggee.stop?.loop?.iterations ?? null);
    const nodes = new Map(rows.map(({ path, node }) => [path, node]));
    const holders = await Promise.all(
      chosen.map(({ path, step }) => this.children(nodes.get(path) ?? 0, "indexed", step, 1)),
    );
    return holders.flat();
  }

  /** The fields that a variable and an evaluation's result share. */
  expansionOf(row: Row | null) {
    return {
      type: row?.type ?? undefined,
      variablesReference: row?.node ?? 0,
      // An editor asks for named children only if it is told of some; the number itself is not used.
      ...(row?.items ? { indexedVariables: row.items, namedVariables: 1 } : {}),
      valueLocationReference: row?.site && existsSync(row.site.file) ? this.locations.create(row.site) : undefined,
    };
  }

  location({ locationReference }: DebugProtocol.LocationsArguments): DebugProtocol.LocationsResponse["body"] {
    const site = this.locations.get(locationReference);
    if (!site) throw new UserError("That link belongs to an earlier stop. Open the row again.");
    return { source: sourceOf(site), line: site.line };
  }
}

function sourceOf({ file }: Site): DebugProtocol.Source {
  return { name: baseName(file), path: file };
}
