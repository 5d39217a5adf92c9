import { expect, it } from "vitest";
import type { NativeCall } from "../model/native";
import { foldCalls, makerAmong } from "./folding";
import { shortFunctionName } from "./function-names";

/** Each is `library function`, innermost first. The maker gets a star. */
function folded(...frames: string[]): string[] {
  const calls = frames.map((frame): NativeCall => {
    const [, file = "", name] = /^(\S+)(?: (.*))?$/.exec(frame) ?? [];
    const functions = new Map(name ? [[1, name]] : []);
    return { library: { path: `/lib/${file}`, isInterpreter: file === "python", package: null, functions }, offset: 1 };
  });
  const kept = foldCalls(calls);
  return kept.map((frame, at) => (at === makerAmong(kept) ? "*" : "") + (frame.function ?? frame.library));
}

it("folds the interpreter's and the allocators' frames", () => {
  expect(folded("python PyLong_FromLong", "a.so read", "python cfunction_call", "a.so load")).toEqual([
    "*read",
    "load",
  ]);
  expect(folded("libstdc++.so.6 operator new(unsigned long)", "a.so g_malloc0", "a.so parse")).toEqual(["*parse"]);
  expect(folded("a.so PyDataMem_UserNEW", "a.so PyArray_NewFromDescr_int")).toEqual(["*PyArray_NewFromDescr_int"]);
  expect(folded("python PyList_New", "python")).toEqual([]);
});

it("names a library's own code before its language's runtime, and the runtime when Python called that", () => {
  expect(folded("libc.so.6 strdup", "a.so set_name")).toEqual(["strdup", "*set_name"]);
  const grow = "void std::vector<int, std::allocator<int> >::_M_realloc_insert<int>(int&&)";
  expect(folded(`a.so ${grow}`, "a.so add")).toEqual([grow, "*add"]);
  expect(folded("libc.so.6 strdup", "libffi.so.8 ffi_call", "_ctypes.so call")).toEqual(["*strdup", "call"]);
  expect(folded("a.so xmalloc", "libffi.so.8 ffi_call", "_ctypes.so call")).toEqual(["*xmalloc", "call"]);
});

it("leaves out what called the Python line, and what started the thread", () => {
  expect(folded("python PyTuple_New", "python _PyEval_EvalFrameDefault", "a.so call_back")).toEqual([]);
  expect(folded("a.so", "libc.so.6", "libc.so.6 clone")).toEqual(["*a.so"]);
});

it.each([
  ["GEOSBufferParams_create_r", "GEOSBufferParams_create_r"],
  ["jit::bind(_object*)::Adapter::read(unsigned long, void*) const", "jit::bind::Adapter::read"],
  ["std::pair<int, long> (anonymous namespace)::split<char const*>(char const*)", "split"],
  ["a::run()::{lambda(int)#3}::operator()(int) const", "a::run::{lambda}::operator()"],
  ["bool a::operator< <int>(a::B<int> const&)", "a::operator<"],
  ["operator new[](unsigned long)", "operator new[]"],
  ["a::name[abi:cxx11](int)", "a::name"],
  ["<alloc::vec::Vec<T> as core::clone::Clone>::clone", "alloc::vec::Vec::clone"],
  ["reader::open::<u8, fn(u8) -> u8>::{closure#0}", "reader::open::{closure#0}"],
])("shortens %s", (name, short) => {
  expect(shortFunctionName(name)).toBe(short);
});
