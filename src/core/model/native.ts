// The C, C++, Cython and Rust calls beneath a Python stack: as they were recorded, and as a report gives them.
import type { Frame } from "./stacks";

export interface NativePackage {
  name: string;
  version: string;
}

/** Its package and functions are filled in when their record arrives, which may be never. */
export interface NativeLibrary {
  path: string;
  isInterpreter: boolean;
  package: NativePackage | null;
  /** By the offset of a call. */
  functions: Map<number, string>;
}

export interface NativeCall {
  /** Null for code that was generated as the program ran. */
  library: NativeLibrary | null;
  offset: number;
}

/** Which calls made the blocks of one stack that stayed alive. What the shares leave over is the interpreter's. */
export interface NativeSampling {
  /** It holds from this sample until the next sampling. */
  sample: number;
  paths: { share: number; calls: NativeCall[] }[];
}

export interface NativeFrame {
  /** The file's name, without its folder. */
  library: string;
  /** Demangled. Null where the library is stripped. */
  function: string | null;
  /** An address within the call, as `addr2line` takes it. Null in generated code. */
  offset: number | null;
  package: NativePackage | null;
}

/** A part of a finding's growth, with the native calls that made it. */
export interface NativeOrigin {
  /** The Python line above them. Null on a thread with no Python stack. */
  site: Frame | null;
  /** Innermost first, without the interpreter's and the allocator's own. */
  nativeStack: NativeFrame[];
  /** The index of the innermost frame that is not a language's runtime. */
  madeIn: number;
  /** The index of the frame by which another package's code called that one's, if any did. */
  calledFrom: number | null;
  /** Estimated from samples. */
  bytes: number;
  share: number;
}
