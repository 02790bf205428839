"""The CUDA backend: CuPy compiles a kernel with NVRTC, and runs it on an NVIDIA GPU."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.backend import (
    Argument,
    Backend,
    Buffer,
    Elapsed,
    Launch,
    Parameter,
    Program,
)
from drillroof.bench.worker.cpp import WAVE_FUNCTIONS, build_device_code
from drillroof.kernels.kernel import BuildOrder, Grid
from drillroof.roofs.device_info import DeviceInfo

# HIP's names for what CUDA has, so that a file in either language builds.
_PRELUDE = "#define __hip_bfloat16 __nv_bfloat16\n" + "".join(
    f"#define {name}(...) {name}_sync(__activemask(), __VA_ARGS__)\n" for name in WAVE_FUNCTIONS
)
# The headers that NVRTC can read, by a word that shows the need of each.
_HEADERS = {
    "half": "cuda_fp16.h",
    "bfloat16": "cuda_bf16.h",
    "wmma": "mma.h",
    "cooperative_groups": "cooperative_groups.h",
}
_OPENCL_AS_CUDA = """\
#define __kernel extern "C" __global__
#define __global
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#define atomic_add atomicAdd
#define atomic_min atomicMin
typedef unsigned char uchar; typedef unsigned short ushort;
typedef unsigned int uint; typedef unsigned long long ulong;
"""
_WAIT = """extern "C" __global__ void wait()
{ for (const long long start = clock64(); clock64() - start < 500000;) {} }"""
_OPTIONS = ("-std=c++17", "-default-device")
_SHARED_WITHOUT_ASKING_BYTES = 48 * 1024


class CupyDevice(Backend):
    """An NVIDIA GPU, found in CUDA's list by the name that OpenCL gives it."""

    def __init__(self, info: DeviceInfo) -> None:
        try:
            self._cupy: Any = import_module("cupy")
            runtime = self._cupy.cuda.runtime
            cards = [runtime.getDeviceProperties(each) for each in range(runtime.getDeviceCount())]
            number = [each["name"].decode() for each in cards].index(info.name)
            self._cupy.cuda.Device(number).use()
            self._cupy.cuda.nvrtc.getVersion()
        except Exception as error:
            said = "" if isinstance(error, ModuleNotFoundError) else f" It said: {error}"
            raise DeviceError(
                "Timing HIP or CUDA on an NVIDIA GPU needs CuPy and the CUDA toolkit. Install the "
                f"CuPy for your CUDA, as in `pip install cupy-cuda12x`.{said}"
            ) from None
        self._cupy.cuda.set_allocator(None)  # A pool would keep every size's buffers.
        self._wait = self._cupy.RawKernel(_WAIT, "wait")
        self.info = replace(info, local_memory_bytes=cards[number]["sharedMemPerBlockOptin"])

    def compile(self, order: BuildOrder) -> Program:
        headers = "".join(f"#include <{v}>\n" for k, v in _HEADERS.items() if k in order.code)
        build = partial(self._build, options=order.options, names=[*order.kernels])
        return _CupyProgram(*build_device_code(order, headers + _PRELUDE, build))

    def tiling(self, source: str, options: tuple[str, ...]) -> Program:
        return _CupyProgram(self._build(_OPENCL_AS_CUDA + source, options), {})

    def empty(self, size_bytes: int) -> Buffer:
        with _cuda_errors(f"allocate {size_bytes:,} bytes"):
            return Buffer(size_bytes, self._cupy.empty(size_bytes, np.uint8))

    def part(self, whole: Buffer, offset_bytes: int, size_bytes: int) -> Buffer:
        return Buffer(size_bytes, whole.handle[offset_bytes:][:size_bytes], whole)

    def write(self, buffer: Buffer, array: NDArray[Any], offset_bytes: int = 0) -> None:
        with _cuda_errors("write a buffer"):
            buffer.handle[offset_bytes:][: array.nbytes].set(np.ravel(array).view(np.uint8))

    def read(
        self, buffer: Buffer, dtype: DTypeLike, count: int | None = None, offset_bytes: int = 0
    ) -> NDArray[Any]:
        size_bytes = None if count is None else count * np.dtype(dtype).itemsize
        with _cuda_errors("read a buffer"):
            return np.asarray(buffer.handle[offset_bytes:][:size_bytes].get().view(dtype))

    def run(self, launches: Sequence[Launch], passes: int = 1) -> Elapsed:
        cuda = self._cupy.cuda
        with _cuda_errors(f"run {', '.join(dict.fromkeys(each.name for each in launches))}"):
            marks = [cuda.Event() for _ in range(passes + 1)]
            started_s, started_cpu_s = time.perf_counter(), time.process_time()
            if passes == 1:  # Else its time would include the host's delay in launching it.
                self._wait((1,), (1,), ())
            marks[0].record()
            for mark in marks[1:]:
                for launch in launches:
                    launch.handle()
                mark.record()
            marks[-1].synchronize()
            wall_s, cpu_s = time.perf_counter() - started_s, time.process_time() - started_cpu_s
            passes_s = tuple(cuda.get_elapsed_time(*each) * 1e-3 for each in pairwise(marks))
        return Elapsed(passes_s=passes_s, span_s=sum(passes_s), wall_s=wall_s, cpu_s=cpu_s)

    def _build(self, text: str, options: Sequence[str], names: Sequence[str] = ()) -> Any:
        try:
            module = self._cupy.RawModule(
                code=text, options=(*_OPTIONS, *options), name_expressions=names or None
            )
            module.compile()
        except self._cupy.cuda.compiler.CompileException as error:
            raise BuildError(str(error).strip()) from None
        return module


class _CupyProgram(Program):
    """A module that NVRTC has built."""

    def __init__(self, module: Any, parameters: dict[str, list[Parameter] | None]) -> None:
        self._module, self._parameters = module, parameters

    def parameters(self, name: str) -> list[Parameter] | None:
        return self._parameters[name]

    def launch(self, name: str, args: Sequence[Argument], grid: Grid) -> Launch:
        with _cuda_errors(f"prepare {name}"):
            kernel = self._module.get_function(name)
            if grid.shared_bytes > _SHARED_WITHOUT_ASKING_BYTES:
                kernel.max_dynamic_shared_size_bytes = grid.shared_bytes
        values = tuple(map(_native, args))
        call = partial(kernel, grid.groups, grid.local_size, values, shared_mem=grid.shared_bytes)
        return Launch(name, grid, tuple(args), call)


def _native(arg: Argument) -> Any:
    if isinstance(arg, Buffer):
        return arg.handle
    # The driver reads as many bytes as the kernel takes, which behind a typedef may be eight.
    return np.int64(arg) if isinstance(arg, np.int32) else arg


@contextmanager
def _cuda_errors(action: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        raise DeviceError(f"The driver could not {action} ({error}).") from None
