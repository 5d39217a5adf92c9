// The small programs that the editor tests profile.

export const ODD_NAME = `it's “odd” $(x) \${y}/endless 名.py`;

export const MARKUP_NAME = "<img src=x>[a](command:b)$(zap).py";

/** Leaks until it is stopped, and has a child that would outlive it. */
export const ENDLESS = `import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path("pids").write_text(str([os.getpid(), child.pid]))
kept = []
while True:
    kept.append(bytearray(1000))
    time.sleep(0.002)
`;

export const SWITCH = `import sys, time
kept = []
for step in range(600):
    kept.append(bytearray(1000))
    if "--fixed" in sys.argv:
        kept.clear()
    time.sleep(0.002)
`;

export const ASKS = `name = input("Your name: ")
print("Hello,", name.upper())
print(".../elsewhere/switch.py:4: size=1 KiB, count=1, average=1 KiB")
`;

export const NESTED = `import time
kept = []
def serve():
    kept.append(bytearray(1000))
    time.sleep(0.001)
for batch in range(100):
    for item in range(5):
        serve()
`;

export const UNFREED = `import ctypes, time
strdup = ctypes.CDLL(None).strdup
for step in range(500):
    strdup(b"x" * 20000)
    time.sleep(0.002)
`;

/** One statement takes more than the process may have. */
export const DIES = `import resource
ROWS = 4000
with open("/proc/self/statm") as sizes:
    limit = int(sizes.read().split()[0]) * resource.getpagesize() + (300 << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
table = [b"x" * 100_000 + bytes(row % 2) for row in range(ROWS)]
print(len(table))
`;

/** Only one of the test's interpreters has the module. */
export const NEEDS_NUMPY = `import numpy
print("numpy is here")
`;

/** A library calls the function that leaks. */
export const HANDLER = `import concurrent.futures, time
audit = []
def audited(entry):
    audit.append(entry * 10_000)
def export(number):
    audited(b"x")
    time.sleep(0.002)
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    any(pool.map(export, range(500)))
`;

/** Leaks unless a variable says otherwise, and writes down how it was started. */
export const BY_ENVIRONMENT = `import json, os, shutil, sys, time
with open("started.json", "w") as file:
    json.dump({"env": dict(os.environ), "python": shutil.which("python"), "dev": sys.flags.dev_mode}, file)
kept = []
for step in range(600):
    kept.append(bytearray(1000))
    if os.environ.get("CURED"):
        kept.clear()
    time.sleep(0.002)
`;

/** The two dumps sort against their order in time. */
export const DUMPS = `import tracemalloc
tracemalloc.start()
loaded = [bytes(5000) for _ in range(1000)]
tracemalloc.take_snapshot().dump("before.dump")
grown = [bytearray(1000) for _ in range(1000)]
tracemalloc.take_snapshot().dump("after.dump")
`;

/** So small a leak gets its holder only in the main process. */
export const SMALL_LEAK = `import time
seen = []
for step in range(400):
    seen.append(str(step) * 5)
    time.sleep(0.002)
`;

/** The first leaves something behind on each run. pytest itself would keep what the second puts on `self`. */
export const TESTS = `seen = []
def test_remembers():
    seen.append(bytearray(20_000))
class TestCart:
    def test_total(self):
        self.items = bytearray(100_000)
`;

/** Its forked worker leaks unless a variable says otherwise. Both end when their input is closed. */
export const SERVICE = `import os, select, sys
sessions = []
def is_open():
    return not select.select([sys.stdin], [], [], 0.005)[0]
if os.fork():
    while is_open():
        pass
    sys.exit()
print(os.getpid(), flush=True)
while is_open():
    if not os.environ.get("CURED"):
        sessions.append(bytearray(2000))
`;
