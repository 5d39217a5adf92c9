import { posix, win32 } from "node:path";
import { ChangeLog } from "../../core/model/change-log";
import { noEnding } from "../../core/model/ending";
import { type Exit, MEMORY_KINDS, type RecordedProcess, type Run } from "../../core/model/run";
import { NO_STACK, type Site, StackTable } from "../../core/model/stacks";
import type { ProcessUsage } from "../../core/model/usage";
import { CellReader, functionName } from "./cell-records";
import { toDeviceSample } from "./devices-record";
import { addToEnding } from "./ending-records";
import { IdTable } from "./id-table";
import { toInspection } from "./inspection-record";
import { NativeLibraries } from "./native-records";
import { toHighWaterMark } from "./peak-record";
import type { RecordContext } from "./record-context";
import type { ParsedRecord, RecordOf } from "./records";
import { toResident } from "./sample-record";
import { toUsagePoint } from "./usage-record";
import { loopsAround, phaseOfLoop } from "./version-1";

const NO_PHASES: readonly number[] = [];

/** A process numbers its own files, frames and stacks; these lead from its ids to the run's. */
interface ProcessState {
  process: RecordedProcess;
  files: IdTable<{ recorded: string; isUser: boolean }>;
  frames: IdTable<number>;
  stacks: IdTable<number>;
  context: RecordContext;
  /** By `slotId`: the slot in the process's changes. It has no gaps, which would make it a slow dictionary. */
  slots: IdTable<number>;
  /** Which of the joined files it is in. A second copy of that file is passed over. */
  part: number;
  /** Version 1 gives each loop's depth, in place of each sample's `within`. */
  loopDepths: Map<number, number>;
}

/** Folds valid records into a Run. */
export class RunBuilder {
  readonly run: Run;
  private readonly states = new Map<string, ProcessState>();
  private readonly usage = new Map<string, { usage: ProcessUsage; part: number }>();
  private readonly nativeLibraries = new NativeLibraries();
  private readonly notes = new Set<string>();
  private readonly localPaths = new Map<string, string>();
  /** How the first of the joined recordings to fail ended. One rank that was killed is the run's fate. */
  private failure: Exit | null = null;
  private part = 0;
  private readonly cells: CellReader;

  constructor(
    header: RecordOf<"header">,
    private readonly mapPath: (recorded: string) => string = (recorded) => recorded,
  ) {
    const { command } = header;
    this.run = {
      startedAt: header.t,
      recordedBy: header.recordedBy,
      command: command && { ...command, script: command.script && this.path(command.script) },
      label: header.label,
      stacks: new StackTable(),
      files: new Map(),
      processes: [],
      usage: [],
      marks: [],
      notes: [],
      exit: null,
      memoryKills: 0,
    };
    this.cells = new CellReader(this.run, (recorded) => this.path(recorded));
  }

  /** False when the record refers to something that the file has not defined. */
  add(record: ParsedRecord): boolean {
    switch (record.type) {
      case "header":
        // Another host's recording follows, and the run has not ended until that one has.
        this.run.exit = null;
        this.part++;
        return true;
      case "process":
        this.addProcess(record);
        return true;
      case "usage":
        this.addUsage(record);
        return true;
      case "mark":
        this.run.marks.push({
          time: this.time(record.t),
          kind: record.kind,
          label: record.label,
          processKey: record.p,
        });
        return true;
      case "note":
        if (!this.notes.has(record.text)) this.run.notes.push(record.text);
        this.notes.add(record.text);
        return true;
      case "native-names":
        this.nativeLibraries.addNames(record);
        return true;
      case "memory-kills":
        this.run.memoryKills += record.count;
        return true;
      case "exit": {
        const { type, t, ...ending } = record;
        const exit = { time: this.time(t), ...ending };
        if (exit.code || exit.signal !== null || exit.cancelled || exit.failure) this.failure ??= exit;
        this.run.exit = this.failure ?? exit;
        return true;
      }
      default: {
        const state = this.states.get(record.p);
        return state !== undefined && (state.part !== this.part || this.addToProcess(state, record));
      }
    }
  }

  private addToProcess(
    state: ProcessState,
    record: Exclude<Extract<ParsedRecord, { p: string }>, { type: "process" }>,
  ): boolean {
    const { process, context } = state;
    switch (record.type) {
      case "stacks":
        return this.addStacks(state, record);
      case "sample":
        return this.addSample(state, record);
      case "loop":
        state.loopDepths.set(record.id, record.depth);
        return this.addToProcess(state, phaseOfLoop(record));
      case "phase": {
        const { type, p, t, ...phase } = record;
        const endLine = this.site(phase.file, phase.endLine).line;
        process.phases.push({
          ...phase,
          ...this.site(phase.file, phase.line),
          endLine,
          function: functionName(phase.function),
        });
        break;
      }
      case "cell":
      case "cell-start":
      case "cell-end":
        return this.cells.add(record, process);
      case "inspection":
        process.inspections.push(toInspection(record, context));
        break;
      case "devices":
        process.devices.push(toDeviceSample(record, context));
        break;
      case "peak":
        process.highWater = toHighWaterMark(record, context);
        break;
      case "native":
        this.nativeLibraries.addCalls(process, record, context);
        break;
      case "uncaught":
      case "refusal":
      case "failed-child":
        addToEnding(process.ending, record, context);
        break;
      case "packages":
        process.packages = { ...process.packages, ...record.versions };
        process.settings = { ...process.settings, ...record.settings };
        break;
      case "end":
        process.endTime = this.time(record.t);
    }
    return true;
  }

  private addProcess(record: RecordOf<"process">): void {
    const { type, p, t, ...facts } = record;
    if (this.states.has(p)) return;
    if (this.states.size === 0) this.startClockAt(t);
    const process: RecordedProcess = {
      ...facts,
      key: p,
      startTime: this.time(t),
      endTime: null,
      packages: {},
      phases: [],
      samples: [],
      changes: new ChangeLog(),
      inspections: [],
      devices: [],
      highWater: null,
      nativeStacks: new Map(),
      ending: noEnding(),
    };
    const stacks = new IdTable<number>();
    const context: RecordContext = {
      time: (time) => this.time(time),
      stack: (id) => stacks.get(id) ?? NO_STACK,
      site: (recorded, line, folder) => this.site(recorded, line, folder),
    };
    const state: ProcessState = {
      process,
      files: new IdTable(),
      frames: new IdTable(),
      stacks,
      context,
      part: this.part,
      loopDepths: new Map(),
      slots: new IdTable(),
    };
    defineStack(state, NO_STACK, NO_STACK);
    this.states.set(p, state);
    this.run.processes.push(process);
  }

  /** Times count from the program's start, which comes a moment after the launcher's header. */
  private startClockAt(t: number): void {
    const timed = [...this.run.marks, ...this.run.usage.flatMap(({ points }) => points)];
    for (const each of timed) each.time = Math.max(0, each.time - this.time(t));
    this.run.startedAt = t;
  }

  private addStacks(state: ProcessState, record: RecordOf<"stacks">): boolean {
    let whole = true;
    for (const [id, recorded, isUser, checksum, expectedLines] of record.files) {
      const path = this.site(recorded, 1).file;
      const file = this.run.files.get(path) ?? { path, isUser, checksum, ...(expectedLines && { expectedLines }) };
      this.run.files.set(path, file);
      state.files.set(id, { recorded, isUser: file.isUser });
    }
    for (const [id, fileId, line, name] of record.frames) {
      const file = state.files.get(fileId);
      const frame = file && { ...this.site(file.recorded, line), function: functionName(name), isUser: file.isUser };
      if (frame) state.frames.set(id, this.run.stacks.internFrame(frame));
      else whole = false;
    }
    const { stacks } = record;
    for (let at = 0; at < stacks.length; at += 3) {
      const parent = state.stacks.get(stacks[at + 1] as number);
      const frame = state.frames.get(stacks[at + 2] as number);
      if (parent === undefined || frame === undefined) whole = false;
      else defineStack(state, stacks[at] as number, this.run.stacks.internStack(parent, frame));
    }
    return whole;
  }

  private addSample(state: ProcessState, record: RecordOf<"sample">): boolean {
    const { samples, changes: log } = state.process;
    const { changes } = record;
    let whole = true;
    for (let at = 0; at < changes.length; at += 4) {
      const slot = slotOf(state, changes[at] as number, changes[at + 1] as number);
      if (slot === undefined) whole = false;
      else log.add(slot, changes[at + 2] as number, changes[at + 3] as number);
    }
    log.endSample();
    samples.push({
      time: Math.max(this.time(record.t), samples.at(-1)?.time ?? Number.NEGATIVE_INFINITY),
      paused: record.paused ?? 0,
      busy: record.busy ?? null,
      at: record.at ?? null,
      iterations: record.iterations,
      within: record.within ?? loopsAround(record.at ?? null, state.loopDepths) ?? NO_PHASES,
      ended: record.ended ?? NO_PHASES,
      uncounted: record.uncounted ?? NO_PHASES,
      resident: record.resident ? toResident(record.resident) : null,
    });
    return whole;
  }

  private addUsage(record: RecordOf<"usage">): void {
    const { host, pid, parentPid, name } = record;
    const key = `${pid}@${host}`;
    let known = this.usage.get(key);
    if (!known) {
      known = { usage: { host, pid, parentPid, name, points: [] }, part: this.part };
      this.usage.set(key, known);
      this.run.usage.push(known.usage);
    }
    const { usage, part } = known;
    const time = this.time(record.t);
    const isCopy = part !== this.part && time <= (usage.points.at(-1)?.time ?? time);
    if (isCopy) return;
    usage.name = name;
    usage.points.push(toUsagePoint(record, time));
  }

  private time(t: number): number {
    return t - this.run.startedAt;
  }

  private site(recorded: string, line: number, folder?: string): Site {
    const isWhole = folder === undefined || recorded.startsWith("<");
    const whole = isWhole ? recorded : (folder.startsWith("/") ? posix : win32).resolve(folder, recorded);
    return this.cells.site(recorded, line) ?? { file: this.path(whole), line };
  }

  private path(recorded: string): string {
    const path = this.localPaths.get(recorded) ?? this.mapPath(recorded);
    this.localPaths.set(recorded, path);
    return path;
  }
}

const NO_SLOT_YET = -1;
const slotId = (stackId: number, memory: number) => stackId * MEMORY_KINDS.length + memory;

function defineStack({ stacks, slots }: ProcessState, id: number, stack: number): void {
  stacks.set(id, stack);
  for (let memory = 0; memory < MEMORY_KINDS.length; memory++) slots.set(slotId(id, memory), NO_SLOT_YET);
}

/** Undefined for a stack or a kind of memory that is not known. */
function slotOf({ slots, stacks, process }: ProcessState, id: number, memory: number): number | undefined {
  const known = MEMORY_KINDS[memory] && slots.get(slotId(id, memory));
  if (known !== NO_SLOT_YET) return known;
  const stack = stacks.get(id);
  if (stack === undefined) return undefined;
  const slot = process.changes.newSlot(stack, memory);
  slots.set(slotId(id, memory), slot);
  return slot;
}
