"""The records of a run file, for the type checker alone. test/records writes this from the reader's schemas."""

from __future__ import annotations

from typing import Literal, Mapping, NotRequired, Protocol, Sequence, TypedDict, overload


class ProcessPython(TypedDict):
    version: str
    executable: str
    platform: str


class ProcessMemoryLimit(TypedDict):
    bytes: float
    source: Literal["cgroup", "machine"]
    usedBytes: float


class ProcessRecord(TypedDict):
    host: str
    pid: float
    parentPid: NotRequired[float | None]
    rank: NotRequired[float | None]
    name: str
    forked: NotRequired[bool]
    python: ProcessPython
    engine: str
    engineReason: NotRequired[str | None]
    tracesNative: NotRequired[bool]
    memoryLimit: NotRequired[ProcessMemoryLimit | None]
    settings: NotRequired[Mapping[str, str]]


class StacksRecord(TypedDict):
    files: Sequence[tuple[float, str, bool, float | None, Sequence[float]] | tuple[float, str, bool, float | None]]
    frames: Sequence[tuple[float, float, float, str]]
    stacks: Sequence[float]


class PhaseRecord(TypedDict):
    id: float
    file: str
    line: float
    endLine: float
    function: str
    chosen: NotRequired[bool]
    kind: Literal["loop", "comprehension", "calls", "tests", "cell"]
    variable: NotRequired[str | None]


class InspectionPathsSteps(TypedDict):
    text: str
    type: str
    isEntry: NotRequired[bool]
    isNew: NotRequired[bool]
    isNative: NotRequired[bool]
    repeats: NotRequired[float]
    entries: NotRequired[float | None]
    limit: NotRequired[float | None]
    stack: NotRequired[float | None]
    definition: NotRequired[tuple[str, float] | None]
    isUsers: NotRequired[bool]


class InspectionPathsPinnedKey(TypedDict):
    type: str
    stack: NotRequired[float | None]


class InspectionPaths(TypedDict):
    root: str
    steps: Sequence[InspectionPathsSteps]
    endsAtOwner: NotRequired[bool]
    hasGraph: NotRequired[bool]
    hasTensorView: NotRequired[bool]
    hasArrayView: NotRequired[bool]
    uses: NotRequired[Sequence[tuple[Literal["add", "peek", "lookup", "read", "method", "return", "result"], tuple[str, float, str]]] | None]
    pinnedKey: NotRequired[InspectionPathsPinnedKey | None]


class InspectionStacks(TypedDict):
    stack: float
    blocks: float
    types: NotRequired[Sequence[tuple[str, float, float]]]
    held: NotRequired[Sequence[tuple[float, float]]]
    spare: NotRequired[float]
    garbage: NotRequired[float]
    unreferenced: NotRequired[float]


class InspectionFunctions(TypedDict):
    file: str
    function: str
    isHook: NotRequired[bool]
    callers: NotRequired[Sequence[tuple[str, float, str]]]


class InspectionRecord(TypedDict):
    occasion: NotRequired[Literal["growth", "peak", "memory-error", "demand"]]
    method: Literal["gc", "guppy"]
    cutShort: NotRequired[Literal["enough", "time", "memory"] | None]
    complete: NotRequired[bool]
    budget: NotRequired[float | None]
    seconds: NotRequired[float | None]
    guppySkipped: NotRequired[bool]
    programRunning: NotRequired[bool]
    collectorEnabled: NotRequired[bool]
    objects: NotRequired[float]
    census: NotRequired[Sequence[tuple[str, float, float]]]
    paths: NotRequired[Sequence[InspectionPaths]]
    stacks: NotRequired[Sequence[InspectionStacks]]
    graphs: NotRequired[Sequence[tuple[float, float]]]
    largest: NotRequired[Sequence[tuple[float, float]]]
    functions: NotRequired[Sequence[InspectionFunctions]]


class DevicesDevices(TypedDict):
    name: str
    framework: Literal["jax", "torch"]
    live: float
    peak: NotRequired[float | None]
    pool: NotRequired[float | None]
    arrays: NotRequired[Sequence[tuple[float, Sequence[float], str, float, float]] | None]


class DevicesRecord(TypedDict):
    devices: NotRequired[Sequence[DevicesDevices]]
    compilations: NotRequired[Sequence[tuple[float, str, float, float]]]


class UsageRecord(TypedDict):
    host: str
    pid: float
    parentPid: NotRequired[float | None]
    name: str
    resident: float
    peak: NotRequired[float | None]
    proportional: NotRequired[float | None]
    unique: NotRequired[float | None]
    running: NotRequired[float | None]
    waiting: NotRequired[float | None]


class PeakRecord(TypedDict):
    until: NotRequired[float | None]
    bytes: float
    folder: str
    files: Sequence[tuple[str, bool]]
    calls: Sequence[tuple[float, float, float, str, float]]


class NativeStacksPaths(TypedDict):
    share: float
    calls: Sequence[float]


class NativeStacks(TypedDict):
    stack: float
    memory: float
    paths: Sequence[NativeStacksPaths]


class NativeRecord(TypedDict):
    libraries: Sequence[tuple[str, float, bool]]
    stacks: Sequence[NativeStacks]


class NativeNamesLibraries(TypedDict):
    path: str
    fingerprint: float
    package: tuple[str, str] | None
    functions: Sequence[tuple[float, str]]


class NativeNamesRecord(TypedDict):
    libraries: Sequence[NativeNamesLibraries]


class UncaughtRecord(TypedDict):
    exception: str
    stack: float
    exhausted: NotRequired[Literal["host", "device"] | None]


class RefusalRecord(TypedDict):
    bytes: float
    folder: str
    files: Sequence[tuple[str, bool]]
    calls: Sequence[tuple[float, float, float, str, float]]


class FailedChildRecord(TypedDict):
    pid: float
    code: NotRequired[float | None]
    signal: NotRequired[float | None]
    killedByParent: NotRequired[bool]


class CellRecord(TypedDict):
    name: str
    key: str
    id: str | None
    file: str | None
    number: float
    version: float
    checksum: float
    lines: tuple[float, float]
    shifts: Sequence[float]
    expected: Sequence[float]


class CellStartRecord(TypedDict):
    name: str


class CellEndRecord(TypedDict):
    highestRise: float | None
    failed: bool


class MemoryKillsRecord(TypedDict):
    count: float


class PackagesRecord(TypedDict):
    versions: NotRequired[Mapping[str, str]]
    settings: NotRequired[Mapping[str, str]]


class MarkRecord(TypedDict):
    kind: Literal["snapshot", "stop", "release"]
    label: str


class NoteRecord(TypedDict):
    text: str


class EndRecord(TypedDict):
    pass


class ExitRecord(TypedDict):
    code: NotRequired[float | None]
    signal: NotRequired[str | None]
    cancelled: NotRequired[bool]
    failure: NotRequired[str]


class SampleResident(TypedDict):
    total: float
    anonymous: NotRequired[float | None]
    file: NotRequired[float | None]
    own: NotRequired[float]
    allocatorInUse: NotRequired[float | None]
    allocatorKept: NotRequired[float | None]


class SampleRecord(TypedDict):
    paused: NotRequired[float]
    busy: NotRequired[float | None]
    at: NotRequired[float | None]
    iterations: Sequence[float]
    within: NotRequired[Sequence[float]]
    ended: NotRequired[Sequence[float]]
    uncounted: NotRequired[Sequence[float]]
    changes: Sequence[float]
    resident: NotRequired[SampleResident | None]


class RecordSink(Protocol):
    @overload
    def __call__(self, kind: Literal["process"], fields: ProcessRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["stacks"], fields: StacksRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["phase"], fields: PhaseRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["inspection"], fields: InspectionRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["devices"], fields: DevicesRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["usage"], fields: UsageRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["peak"], fields: PeakRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["native"], fields: NativeRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["native-names"], fields: NativeNamesRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["uncaught"], fields: UncaughtRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["refusal"], fields: RefusalRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["failed-child"], fields: FailedChildRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["cell"], fields: CellRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["cell-start"], fields: CellStartRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["cell-end"], fields: CellEndRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["memory-kills"], fields: MemoryKillsRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["packages"], fields: PackagesRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["mark"], fields: MarkRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["note"], fields: NoteRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["end"], fields: EndRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["exit"], fields: ExitRecord) -> None: ...
    @overload
    def __call__(self, kind: Literal["sample"], fields: SampleRecord) -> None: ...
