"""Records Nsight Compute's counters for the tests of `drillroof inspect`.

Run it on an NVIDIA GPU, with nvcc, ncu and CuPy: python scripts/record_counters.py FOLDER
It writes counters.json, for tests/waves/recorded/kernels.cu, and banks.json, for single accesses
to shared memory.
"""

import csv
import json
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

KERNELS = Path(__file__).parent.parent / "tests/waves/recorded/kernels.cu"
METRICS = {
    "load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "load_transactions": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "store_transactions": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "load_passes": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "store_passes": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
    "fadd": "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum",
    "fmul": "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum",
    "ffma": "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum",
}
# One wave stores to the element that each lane is given, then loads it. A lane given -1 is idle.
PROBE = """
template <class T> __device__ void probe(const int* elements, T* data) {
    __shared__ T memory[1024];
    int element = elements[threadIdx.x];
    T value = data[threadIdx.x];
    if (element >= 0) memory[element] = value;
    __syncthreads();
    if (element >= 0) data[threadIdx.x] = memory[element];
}
extern "C" __global__ void probe2(const int* e, short* data) { probe(e, data); }
extern "C" __global__ void probe4(const int* e, int* data) { probe(e, data); }
extern "C" __global__ void probe8(const int* e, int2* data) { probe(e, data); }
extern "C" __global__ void probe16(const int* e, int4* data) { probe(e, data); }
"""


def launches() -> Iterator[tuple[str, tuple[int, ...], tuple[int, ...], int, dict[str, Any]]]:
    """Each kernel's name, grid, block, dynamic shared bytes and arguments."""
    pattern = r"^// (grid=.*)\n__global__ void (\w+)\((.*?)\)"
    for settings, name, parameters in re.findall(pattern, KERNELS.read_text(), re.MULTILINE):
        given = dict(setting.split("=") for setting in settings.split())
        grid, block = (tuple(map(int, given[key].split(","))) for key in ("grid", "block"))
        names = [parameter.split()[-1] for parameter in parameters.split(",")]
        arguments = {n: np.int32(given[n]) if n in given else contents(n) for n in names}
        yield name, grid, block, int(given.get("shared", 0)), arguments


@cache
def contents(name: str) -> NDArray[Any]:
    """What a buffer holds. A formula, so that no change to NumPy's generators can alter it."""
    count = 2**20 if name == "from" else 2**18
    scrambled = (np.arange(count, dtype=np.uint32) * np.uint32(2654435761) >> 9) % 4096
    return scrambled.astype(np.int32) if name == "index" else scrambled.astype("f4") / 2048 - 1


def probes() -> list[tuple[int, list[int]]]:
    """Each probe's access width in bytes, and the element that each lane touches."""
    rng = random.Random(1)
    shapes = [[lane * stride for lane in range(32)] for stride in (0, 1, 2, 3, 4, 8, 32)]
    shapes += [
        [lane // run * gap for lane in range(32)] for run in (2, 4, 8, 16) for gap in (1, 16)
    ]
    shapes += [[lane % run for lane in range(32)] for run in (2, 4, 8, 16)]
    shapes += [[lane // 4 * 2 + lane % 2 for lane in range(32)]]
    shapes += [[lane // 2 if lane < 16 else lane // 4 * 2 + lane % 2 for lane in range(32)]]
    shapes += [[lane // 2 if lane < 16 else lane for lane in range(32)]]
    for active in (range(1), range(2), range(3), range(8), range(16), range(24), (0, 8), (0, 16)):
        for stride in (1, 16):
            shapes += [[lane * stride if lane in active else -1 for lane in range(32)]]
    shapes += [[lane if lane % 2 == 0 else -1 for lane in range(32)]]
    for _ in range(4):
        shapes += [[rng.randrange(64) for _ in range(32)]]
        shapes += [[rng.choice((-1, rng.randrange(64))) for _ in range(32)]]
        shapes += [[e for e in rng.sample(range(64), 16) for _ in range(2)]]
    few = shapes[::5]
    return [(w, shape) for w in (2, 4, 8, 16) for shape in (shapes if w > 4 else few)]


def run_everything(binary: str) -> None:
    import cupy

    module = cupy.RawModule(path=binary)
    for name, grid, block, shared_bytes, arguments in launches():
        values = [cupy.asarray(value) if value.ndim else value for value in arguments.values()]
        module.get_function(name)(grid, block, tuple(values), shared_mem=shared_bytes)
    for width, elements in probes():
        arrays = (cupy.asarray(elements, np.int32), cupy.zeros(128, np.int32))
        module.get_function(f"probe{width}")((1,), (32,), arrays)
    cupy.cuda.Device().synchronize()


def record(folder: Path) -> None:
    source, binary, log = folder / "all.cu", folder / "all.cubin", folder / "ncu.csv"
    source.write_text(KERNELS.read_text().replace("__global__", 'extern "C" __global__') + PROBE)
    subprocess.run(["nvcc", "-cubin", "-arch=native", source, "-o", binary], check=True)
    profiler = ["ncu", "--clock-control", "none", "--csv", "--log-file", str(log), "--metrics"]
    command = [sys.executable, __file__, "--run", str(binary)]
    subprocess.run([*profiler, ",".join(METRICS.values()), *command], check=True)
    readings: dict[str, dict[str, int]] = {}
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"'):
        value = int(float(row["Metric Value"].replace(",", "")))
        readings.setdefault(row["ID"], {})[row["Metric Name"]] = value
    counted = iter([{k: found[m] for k, m in METRICS.items()} for found in readings.values()])
    kernels = [{"kernel": name} | next(counted) for name, *_ in launches()]
    banks = [
        {"width": width, "load": found["load_passes"], "store": found["store_passes"], "at": at}
        for (width, at), found in zip(probes(), counted, strict=True)
    ]
    for name, rows in (("counters", kernels), ("banks", banks)):
        lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
        (folder / f"{name}.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        run_everything(sys.argv[2])
    else:
        record(Path(sys.argv[1]))
