// Each program prints something that a careless profiler changes. All leak, so that the heap is walked too.
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, leakline, reportOf, scratch } from "../support/cli";
import { pythonOf } from "../support/environments";

const WORK = `
def work(step=lambda: None):
    import time
    for _ in range(60):
        KEPT.append(bytes(1000))
        step()
        time.sleep(0.002)
KEPT = []
`;

const PROGRAMS: Record<string, string> = {
  "its identity and its traceback": `
import sys
print(__name__, __spec__, sys.argv, sys.path, sys.gettrace(), sys.getprofile(), input())
print(sorted(set(sys.modules) - {"atexit"}))
work()
raise KeyError("last")`,
  "a module of its own that shadows a standard one": `
import json
work()
print(json.MINE)`,
  "descriptors that it closes and reuses": `
import os
os.closerange(3, 256)
with open("mine.txt", "w+") as file:
    work()
    print(file.fileno(), os.path.getsize("mine.txt"))`,
  "mocks of open and of the clock": `
from unittest import mock
with mock.patch("builtins.open") as opened, mock.patch("time.monotonic", side_effect=[1, 2]) as clock, mock.patch("os.write") as wrote:
    work()
print(opened.call_count, clock.call_count, wrote.call_count)`,
  "a mock of a built-in": `
import builtins
originals = builtins.len, builtins.sorted
builtins.len = builtins.sorted = None
work()
builtins.len, builtins.sorted = originals
print(len(KEPT))`,
  "a signal that it has blocked": `
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
work(lambda: os.kill(os.getpid(), signal.SIGUSR1))
print(signal.sigpending(), signal.pthread_sigmask(signal.SIG_BLOCK, []))`,
  "its threads, and a fork with no warning": `
import os, threading, warnings
warnings.simplefilter("always")
work()
print(threading.enumerate()[1:], flush=True)
child = os.fork()
if not child:
    work()
    os._exit(3)
print(os.waitpid(child, 0)[1])`,
  "a subinterpreter": `
import sys
interpreters = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
other = interpreters.create()
work(lambda: interpreters.run_string(other, "rows = [bytes(1000) for _ in range(10)]"))
interpreters.run_string(other, "print(len(rows), flush=True)")
interpreters.destroy(other)`,
  "the threads that a stack dump lists": `
import sys
counts = []
work(lambda: counts.append(len(sys._current_frames())))
print(min(counts))`,
  "when and where its finalizers run": `
import gc, sys, threading
class Cycle:
    def __del__(self): print("freed on", threading.current_thread().name)
gc.disable()
cycle = Cycle(); cycle.me = cycle; del cycle
probe = object()
work()
print(gc.isenabled(), gc.get_threshold(), sys.getswitchinterval(), sys.getrefcount(probe))
gc.collect()`,
  "its own trace function": `
import sys
lines = []
def trace(frame, event, arg):
    if frame.f_code.co_filename == __file__:
        lines.append(event)
        return trace
sys.settrace(trace)
work()
sys.settrace(None)
print(len(lines))`,
  "an interrupt inside its loop, and its exit handlers": `
import atexit, os, signal, sys
atexit.register(print, "cleaned up")
try:
    work(lambda: len(KEPT) == 40 and os.kill(os.getpid(), signal.SIGINT))
except KeyboardInterrupt:
    sys.exit(f"stopped at {len(KEPT)}")`,
  "a change of folder, and no descriptors to spare": `
import os, resource
os.chdir("/")
limits = resource.getrlimit(resource.RLIMIT_NOFILE)
work(lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]) if 10 < len(KEPT) < 30 else limits))
print(os.getcwd())`,
};

/** The launcher prints it if it happens to look while the program has none. */
const NO_DESCRIPTOR_NOTICE = /^leakline: The recording cannot be written: the process has too many files open.*\n/;

describe.each(["py38", "py313"])("on %s, each engine leaves alone", (name) => {
  const python = pythonOf(name);

  it.skipIf(!python).each(Object.keys(PROGRAMS))("%s", async (title) => {
    const shadow = title.includes("shadows") ? { "json.py": "MINE = True\n" } : {};
    const cwd = scratch({ "main.py": WORK + PROGRAMS[title], ...shadow });
    const program = [join(cwd, "main.py"), "--flag", "a b"];
    const plain = await execute(python, program, { cwd, stdin: "typed\n" });
    expect(plain.stdout).not.toBe("");

    for (const engine of ["tracer", "tracemalloc"]) {
      const flags = ["--quiet", "--python", python, "--engine", engine, "--out", `${engine}.leakline`];
      const recorded = await leakline(["run", ...flags, ...program], { cwd, stdin: "typed\n" });
      expect({ ...recorded, stderr: recorded.stderr.replace(NO_DESCRIPTOR_NOTICE, "") }).toEqual(plain);
      const { complete, notes } = await reportOf(join(cwd, `${engine}.leakline`));
      expect({ complete, notes: notes.filter((note) => /damaged|ended early/.test(note)) }).toEqual({
        complete: true,
        notes: [],
      });
    }
  });
});
