// From all the calls that were on a native stack to those that say whose code it is.
import type { NativeCall, NativeFrame } from "../model/native";
import { baseName } from "../wording/units";
import { shortFunctionName } from "./function-names";

export const GENERATED_CODE = "generated code";

/** What lies beyond one of these called the Python line, and is not beneath it. */
const RUNS_BYTECODE = /^(_?PyEval_(Eval|Vector)|_PyFunction_Vectorcall|_TAIL_CALL_)/;
const C_LIBRARY = /^(libc|libpthread)[-.]/;
const FOREIGN_CALLS = /^libffi[-.]/;
const ALLOCATOR_LIBRARY = /^lib(jemalloc|tcmalloc|mimalloc|tbbmalloc)/;
const ALLOCATOR = new RegExp(
  [
    "^operator new",
    "(^|::)__r(ust|dl|g)_(re)?alloc",
    "^(_rjem_|je_|_?mi_|tc_)",
    "^(PyDataMem_|npy_alloc_cache|_npy_alloc_cache|default_(m|c|re)alloc)",
    // The wrappers that libraries put around malloc, such as `xmalloc`, `g_malloc0` and `Pool::allocate`.
    "([mcMC]|[rR]e)alloc(0|64|_?[zZ]ero)?$",
    "[aA]llocator::(raw_)?(re)?allocate$",
    "^c10::alloc_cpu$",
  ].join("|"),
);
const RUNTIME_LIBRARY = /^(libc|libstdc\+\+|libc\+\+(abi)?|libgcc_s|libgfortran|_ctypes|_cffi_backend)[-.]/;
const RUNTIME = /^((std|__gnu_cxx|alloc|core|hashbrown|pyo3)::|pybind11::(?!cpp_function)|__Pyx_)/;

/** Innermost first. Empty where only the interpreter's own code is left. */
export function foldCalls(calls: NativeCall[]): NativeFrame[] {
  const frames: NativeFrame[] = [];
  let hasLeftCLibrary = false;
  for (const call of calls) {
    const frame = frameOf(call);
    const isInterpreter = call.library?.isInterpreter;
    if (isInterpreter && RUNS_BYTECODE.test(frame.function ?? "")) break;
    // Further out, the C library only starts threads and calls back.
    const isCLibrary = C_LIBRARY.test(frame.library);
    hasLeftCLibrary ||= !isCLibrary;
    if (!isInterpreter && !(isCLibrary && hasLeftCLibrary) && !FOREIGN_CALLS.test(frame.library)) frames.push(frame);
  }
  // A library's own `xmalloc` that Python called directly is all that there is to name.
  const first = frames.findIndex((frame) => !isAllocator(frame));
  return first > 0 && frames.slice(first).some((frame) => !isRuntime(frame)) ? frames.slice(first) : frames;
}

/** The index of the function to name: `strdup` or `std::vector` only where no library's own code calls it. */
export function makerAmong(frames: NativeFrame[]): number {
  return Math.max(
    0,
    frames.findIndex((frame) => !isRuntime(frame) && !isAllocator(frame)),
  );
}

/** NumPy makes the array that another extension asks for, and then loses. */
export function callerAmong(frames: NativeFrame[], maker: number): number | null {
  const ownerOf = (frame?: NativeFrame) => frame?.package?.name ?? frame?.library;
  const caller = frames.findIndex(
    (frame, at) => at > maker && !isRuntime(frame) && ownerOf(frame) !== ownerOf(frames[maker]),
  );
  return caller < 0 ? null : caller;
}

function frameOf({ library, offset }: NativeCall): NativeFrame {
  if (!library) return { library: GENERATED_CODE, function: null, offset: null, package: null };
  const name = library.functions.get(offset) ?? null;
  return { library: baseName(library.path), function: name, offset, package: library.package };
}

function isAllocator({ library, function: name }: NativeFrame): boolean {
  return ALLOCATOR_LIBRARY.test(library) || ALLOCATOR.test(shortFunctionName(name ?? ""));
}

function isRuntime({ library, function: name }: NativeFrame): boolean {
  return RUNTIME_LIBRARY.test(library) || RUNTIME.test(shortFunctionName(name ?? ""));
}
