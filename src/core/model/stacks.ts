export interface Site {
  /** A path, or the name of a cell: see source.ts. */
  file: string;
  line: number;
}

export interface Frame extends Site {
  function: string;
  /** The user's own code, as opposed to a library or the standard library. */
  isUser: boolean;
}

/** The stack of memory that was allocated with no Python frame, such as on a native thread. */
export const NO_STACK = 0;

export function siteKey(site: Site): string {
  return `${site.line}:${site.file}`;
}

/** The call stacks of a run as one tree, shared by its processes. A parent's id is below its children's. */
export class StackTable {
  readonly frames: Frame[] = [];
  /** By file and line: the frames of each function there. The first one's id also numbers the line. */
  private readonly framesAt = new Map<string, Map<number, Map<string, number>>>();
  private readonly lineOfFrame: number[] = [];
  private readonly parents: number[] = [NO_STACK];
  private readonly frameOfStack: number[] = [-1];
  private readonly userFrameOfStack: number[] = [-1];
  private readonly importing: boolean[] = [false];
  /** For each frame, the stacks that end in it, by their parent. */
  private readonly stacksOfFrame: Map<number, number>[] = [];

  get size(): number {
    return this.parents.length;
  }

  internFrame(frame: Frame): number {
    const lines = this.framesAt.get(frame.file) ?? new Map<number, Map<string, number>>();
    const functions = lines.get(frame.line) ?? new Map<string, number>();
    let id = functions.get(frame.function);
    if (id === undefined) {
      id = this.frames.push(frame) - 1;
      this.framesAt.set(frame.file, lines.set(frame.line, functions.set(frame.function, id)));
      this.stacksOfFrame.push(new Map());
      this.lineOfFrame.push(functions.values().next().value as number);
    }
    return id;
  }

  internStack(parent: number, frame: number): number {
    const siblings = this.stacksOfFrame[frame];
    if (!siblings) throw new RangeError(`Frame ${frame} was never interned.`);
    let id = siblings.get(parent);
    if (id === undefined) {
      id = this.parents.push(parent) - 1;
      this.frameOfStack.push(frame);
      const { isUser, file } = this.frames[frame] as Frame;
      this.importing.push(!isUser && (this.isImport(parent) || file.startsWith("<frozen importlib.")));
      this.userFrameOfStack.push(isUser ? frame : (this.userFrameOfStack[parent] ?? -1));
      siblings.set(parent, id);
    }
    return id;
  }

  parentOf(stack: number): number {
    return this.parents[stack] ?? NO_STACK;
  }

  /** The frame that allocates. */
  innermost(stack: number): Frame | undefined {
    return this.frames[this.frameOfStack[stack] ?? -1];
  }

  /** A number for the file and line that allocate, far cheaper than their `siteKey`. -1 with no frame. */
  lineOf(stack: number): number {
    return stack === NO_STACK ? -1 : (this.lineOfFrame[this.frameOfStack[stack] as number] as number);
  }

  /** The deepest frame of the user's own code. */
  userFrame(stack: number): Frame | undefined {
    return this.frames[this.userFrameOfStack[stack] ?? -1];
  }

  /** Whether a library was being imported, beneath the deepest line of the user's. */
  isImport(stack: number): boolean {
    return this.importing[stack] ?? false;
  }

  /** For each stack, 1 if it has a frame that matches. */
  under(matches: (frame: Frame) => boolean): Uint8Array {
    const matching = this.frames.map(matches);
    const marks = new Uint8Array(this.size);
    for (let stack = NO_STACK + 1; stack < this.size; stack++) {
      marks[stack] = matching[this.frameOfStack[stack] as number] ? 1 : (marks[this.parentOf(stack)] as number);
    }
    return marks;
  }

  /** Innermost first. */
  framesOf(stack: number): Frame[] {
    const frames: Frame[] = [];
    for (let at = stack; at !== NO_STACK; at = this.parentOf(at)) {
      const frame = this.innermost(at);
      if (frame) frames.push(frame);
    }
    return frames;
  }
}
