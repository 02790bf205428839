"""Reads the CSV files of AMD's rocprof-compute (once Omniperf) and rocprofv3."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from math import gcd
from statistics import median
from sys import intern

from drillroof.profiles.recording import (
    ROUNDED_NOTE,
    Counters,
    Dispatch,
    OnRead,
    RecordedGpu,
    Recording,
    timeline_of,
)
from drillroof.tables import CsvTable

# A vector instruction counts once for a wave of 64 lanes, and a matrix one in units of 512 FLOPs.
_VECTOR = {
    f"SQ_INSTS_VALU_{operation}_F{bits}": (f"fp{bits}", 128 if operation == "FMA" else 64)
    for bits in (16, 32, 64)
    for operation in ("ADD", "MUL", "FMA", "TRANS")
}
_MATRIX_TYPES = {"F16": "fp16", "BF16": "bf16", "F32": "fp32", "F64": "fp64"}
_NEWER_TYPES = {"I8": "int8", "F8": "fp8", "XF32": "tf32", "F6F4": "fp4"}
_FLOP_COUNTERS = _VECTOR | {
    f"SQ_INSTS_VALU_MFMA_MOPS_{suffix}": (f"{dtype}_matrix", 512)
    for suffix, dtype in (_MATRIX_TYPES | _NEWER_TYPES).items()
}
_NEEDED_FOR_FLOPS = [*_VECTOR, *(f"SQ_INSTS_VALU_MFMA_MOPS_{each}" for each in _MATRIX_TYPES)]
_BYTE_COUNTER = re.compile(
    r"TCC_(?:EA0?_)?((?:RD|WR)REQ(?:_\d+B)?|BUBBLE)_SUM|((?:FETCH|WRITE)_SIZE)"
)
_SPREADSHEET_DIGITS = 15


@dataclass(slots=True)
class _Runs:
    """One dispatch, as seen in one or more of the runs that collected its counters."""

    durations_s: tuple[float, ...]
    counters: dict[str, float]

    def add(self, later: "_Runs") -> None:
        self.durations_s += later.durations_s
        self.counters = later.counters | self.counters


_Named = tuple[tuple[str, str], _Runs]  # A dispatch's id and kernel, and what was seen of it.


@dataclass
class _RocprofFile:
    """What one table holds."""

    table: CsvTable
    is_trace: bool  # It has times, and no counters that are of use.
    dispatches: list[_Named] = field(default_factory=list)
    # Each agent's starts and ends, in seconds from the file's first.
    busy: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    # The last timestamp, and the largest step that divides them all.
    last_ns: int = 0
    step_ns: int = 0


def read_rocprof(
    tables: Iterable[CsvTable], system: CsvTable | None, architecture: str, on_read: OnRead
) -> Recording:
    """Join files of counters and of timestamps. `architecture` serves if `system` names none."""
    files = [_read(table, on_read) for table in tables]
    gpu = _gpu(system, {agent for file in files for agent in file.busy})
    architecture = gpu.architecture or architecture
    counted = _joined(file for file in files if not file.is_trace)
    traces = [file for file in files if file.is_trace]
    traced = [each for file in traces for each in file.dispatches]
    counters = [_counted(each.counters, architecture) for _, each in counted]
    notes = _lacks([each.counters for _, each in counted], counters, architecture)
    if traced and not any(each.flops is not None or each.bytes is not None for each in counters):
        # The trace has the truer times, and these counters add nothing to it.
        counted, counters = traced, [Counters(None, None)] * len(traced)
    times = {} if counted is traced else dict(traced)
    dispatches = []
    for (key, each), counts in zip(counted, counters, strict=True):
        durations_s = each.durations_s or times.get(key, each).durations_s
        time_s = median(durations_s) if durations_s else None
        dispatches.append(Dispatch(key[1:], time_s, counters=counts))
    # Only a kernel trace, which has this column, lets kernels run as they would.
    is_traced = counted is traced and all(file.table.column("Kind") is not None for file in traces)
    is_traced = is_traced and all(each.time_s is not None for each in dispatches)
    busy = (each for file in traces for each in file.busy.values())  # Two files may be two runs.
    is_compute = files[0].table.column("Agent Id") is None
    return Recording(
        source="rocprof-compute" if is_compute else "rocprofv3",
        gpu=gpu,
        dispatches=dispatches,
        timeline=timeline_of(busy) if is_traced else None,
        notes=[*_losses(files, dispatches), *notes],
    )


def _read(table: CsvTable, on_read: OnRead) -> _RocprofFile:
    """A long table has a row for each counter, and a wide one a column."""
    name_at, value_at = table.column("Counter Name"), table.column("Counter Value")
    wide = {at: counter for at, name in enumerate(table.header) if (counter := _used(name))}
    columns = (
        table.column("Process Id", "pid"),
        table.column("Dispatch Id", "Index"),
        table.column("Kernel Name"),
        table.column("Agent Id", "GPU ID", "gpu-id"),
        table.column("Start Timestamp", "BeginNs"),
        table.column("End Timestamp", "EndNs"),
    )
    file = _RocprofFile(table, is_trace=name_at is None and not wide and columns[-1] is not None)
    runs: dict[tuple[str, ...], _Runs] = {}  # A dispatch's runs differ in when they start.
    origin_ns = None
    for position, row in enumerate(table.rows(on_read)):
        process, number, kernel, agent, start, end = (
            "" if at is None else row[at].strip() for at in columns
        )
        if not kernel:
            continue
        key = (intern(process), number or str(position), intern(kernel), start)
        if (run := runs.get(key)) is None:
            run, busy = runs.setdefault(key, _Runs((), {})), file.busy.setdefault(agent, [])
            if interval := _interval_ns(table, start, end):
                start_ns, end_ns = interval
                origin_ns = start_ns if origin_ns is None else origin_ns
                run.durations_s = (float(end_ns - start_ns) / 1e9,)
                busy.append((float(start_ns - origin_ns) / 1e9, float(end_ns - origin_ns) / 1e9))
                file.last_ns = max(file.last_ns, int(end_ns))
                file.step_ns = gcd(file.step_ns, int(start_ns), int(end_ns))
        if name_at is not None and value_at is not None:
            wide = {value_at: counter} if (counter := _used(row[name_at])) else {}
        for at, name in wide.items():
            if (value := table.number(row[at])) is not None:
                # One run may give a counter in parts, a row for each unit that has it.
                run.counters[name] = run.counters.get(name, 0) + float(value)
    dispatches: dict[tuple[str, ...], _Runs] = {}
    for seen, run in runs.items():
        if (first := dispatches.setdefault(seen[:3], run)) is not run:
            first.add(run)
    runs.clear()
    file.dispatches = [((number, kernel), run) for (_, number, kernel), run in dispatches.items()]
    return file


@lru_cache(maxsize=4096)
def _used(name: str) -> str | None:
    """A counter's name in capitals, if it goes into FLOPs or bytes."""
    name = name.strip().upper().replace(" ", "_")
    return name if name in _FLOP_COUNTERS or _BYTE_COUNTER.fullmatch(name) else None


def _interval_ns(table: CsvTable, start: str, end: str) -> tuple[Decimal, Decimal] | None:
    """None unless the timestamps have the digits to give the duration to 1%."""
    start_ns, end_ns = table.number(start), table.number(end)
    if start_ns is None or end_ns is None:
        return None
    step_ns = 10 ** min(int(each.as_tuple().exponent) for each in (start_ns, end_ns))
    if step_ns > 1 and 100 * step_ns > end_ns - start_ns:
        return None
    if end_ns < start_ns:
        raise table.fault("this kernel ends before it starts, so the file is cut off or damaged.")
    return start_ns, end_ns


def _joined(files: Iterable[_RocprofFile]) -> list[_Named]:
    """Dispatches alike in id and kernel are one, unless they repeat counters, as two ranks do."""
    joined = []
    earlier: dict[tuple[str, str], list[_Runs]] = defaultdict(list)
    for key, runs in (each for file in files for each in file.dispatches):
        alike, new = earlier[key], runs.counters.keys()
        if same := next((each for each in alike if not new <= each.counters.keys()), None):
            same.add(runs)
        elif new or not alike:
            alike.append(runs)
            joined.append((key, runs))
    return joined


def _counted(values: Mapping[str, float], architecture: str) -> Counters:
    """A counter that is missing is not zero: what needs it is unknown."""
    flops: dict[str, float] | None = None
    if all(name in values for name in _NEEDED_FOR_FLOPS):
        flops = defaultdict(float)
        for name, (ceiling, worth) in _FLOP_COUNTERS.items():
            flops[ceiling] += worth * values.get(name, 0)
    matches = ((_BYTE_COUNTER.fullmatch(name), value) for name, value in values.items())
    requests = {match[1] or match[2]: value for match, value in matches if match}
    is_wide = any(name.startswith("TCC_EA0") for name in values)
    read, written = _read_bytes(requests, architecture, is_wide), _written_bytes(requests)
    is_known = read is not None and written is not None and min(read, written) >= 0
    return Counters(flops, (read or 0) + (written or 0) if is_known else None)


def _read_bytes(count: Mapping[str, float], architecture: str, is_wide: bool) -> float | None:
    """From gfx940 a read may be 128 bytes. gfx942 counts those as bubbles, and gfx950 by size."""
    if {"RDREQ_32B", "RDREQ_64B", "RDREQ_128B"} <= count.keys():
        return sum(size * count[f"RDREQ_{size}B"] for size in (32, 64, 128))
    if architecture.startswith("gfx95"):
        return None
    has_bubbles = "BUBBLE" in count and bool(architecture.startswith("gfx94") or count["BUBBLE"])
    if {"RDREQ", "RDREQ_32B"} <= count.keys() and (has_bubbles or not is_wide):
        long = count["BUBBLE"] if is_wide else 0
        return 64 * count["RDREQ"] - 32 * count["RDREQ_32B"] + 64 * long
    return 1024 * count["FETCH_SIZE"] if "FETCH_SIZE" in count else None


def _written_bytes(count: Mapping[str, float]) -> float | None:
    if {"WRREQ", "WRREQ_64B"} <= count.keys():
        return 32 * count["WRREQ"] + 32 * count["WRREQ_64B"]
    return 1024 * count["WRITE_SIZE"] if "WRITE_SIZE" in count else None


def _lacks(values: list[dict[str, float]], counted: list[Counters], architecture: str) -> list[str]:
    """What could not be counted, and which counters would do it."""
    notes, seen = [], {name for each in values for name in each}
    has_bytes = bool(counted) and all(each.bytes is not None for each in counted)
    if not has_bytes and architecture.startswith("gfx95"):
        notes.append(
            "Bytes are unknown: on gfx950, FETCH_SIZE and the older counters give half of the "
            "reads. Record WRITE_SIZE, TCC_EA0_RDREQ_32B_sum, TCC_EA0_RDREQ_64B_sum and "
            "TCC_EA0_RDREQ_128B_sum, with a recent ROCm."
        )
    elif not has_bytes:
        notes.append(
            "Bytes need both reads and writes: run `rocprofv3 --output-format csv -d out --pmc "
            "FETCH_SIZE -- PROGRAM`, again with WRITE_SIZE, and give the folder."
        )
    elif not architecture and "FETCH_SIZE" in seen:
        notes.append("The GPU is not named. If it is a gfx950, FETCH_SIZE gives half of its reads.")
    if counted and all(each.flops is not None for each in counted):
        if architecture >= "gfx94" and "SQ_INSTS_VALU_MFMA_MOPS_F8" not in seen:
            notes.append("SQ_INSTS_VALU_MFMA_MOPS_F8 was not recorded, so fp8 work is left out.")
        notes.append(
            "The FLOP counters take every lane as active and a packed instruction as one, and "
            "leave out integer vector work."
        )
    elif architecture and not re.match("gfx9(0a|[45])", architecture):
        notes.append(f"FLOPs are unknown: {architecture} has no counters for them by type.")
    else:
        missing = " ".join(name for name in _NEEDED_FOR_FLOPS if name not in seen)
        notes.append(
            "FLOPs are unknown. `rocprof-compute profile` records them, and so does `rocprofv3 "
            f"--pmc`, a few counters a run: {missing or 'every dispatch needs every counter'}."
        )
    return notes


def _losses(files: list[_RocprofFile], dispatches: list[Dispatch]) -> list[str]:
    """What a spreadsheet lost."""
    is_rounded = any(file.table.is_rounded for file in files)
    if any(each.time_s is None for each in dispatches):
        cause = "were rounded, as a spreadsheet saves them" if is_rounded else "are missing"
        return [f"Durations are lost: the timestamps {cause}. Use the profiler's own files."]
    step_ns = 10 ** max(0, len(str(max(file.last_ns for file in files))) - _SPREADSHEET_DIGITS)
    if step_ns > 1 and all(file.step_ns % step_ns == 0 for file in files):
        return [f"Timestamps have 15 digits, as a spreadsheet keeps, so are good to {step_ns} ns."]
    return [ROUNDED_NOTE] * is_rounded


def _gpu(system: CsvTable | None, agents: set[str]) -> RecordedGpu:
    """From `sysinfo.csv`, or from the GPUs in `*_agent_info.csv` that ran something."""
    if system is None:
        return RecordedGpu()
    used, found = {agent.removeprefix("Agent ") for agent in agents}, set()
    for row in system.rows():
        node = system.cell(row, "Logical Node Id", "Node Id")
        if not node or (node in used and system.cell(row, "Agent Type") == "GPU"):
            name = system.cell(row, "Product Name", "gpu_model")
            architecture = system.cell(row, "gpu_arch", "gpu_soc", "Name")
            units = system.number(system.cell(row, "cu_per_gpu", "numCU", "Cu Count"))
            model = re.sub(r"_A\d$", "", name)  # Without its stepping.
            found.add(RecordedGpu(model, architecture, int(units or 0) or None))
    return found.pop() if len(found) == 1 else RecordedGpu()
