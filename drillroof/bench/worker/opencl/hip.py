"""The HIP backend: hiprtc compiles a kernel, and AMD's OpenCL driver runs the code object.

Its builds are tested with a real hiprtc. It has not been run on AMD hardware.
"""

import ctypes
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from ctypes.util import find_library
from dataclasses import dataclass
from functools import cache
from glob import glob

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.backend import Argument, Launch, Parameter, Program
from drillroof.bench.worker.cpp import WAVE_FUNCTIONS, build_device_code
from drillroof.bench.worker.opencl.device import Device
from drillroof.kernels.kernel import BuildOrder, Grid
from drillroof.roofs.device_info import DeviceInfo

# CUDA's names for what HIP has, so that a file in either language builds.
_PRELUDE = "".join(
    f"#define {name}_sync(mask, ...) {name}(__VA_ARGS__)\n" for name in WAVE_FUNCTIONS
) + (
    "#define __syncwarp(...) __builtin_amdgcn_wave_barrier()\n"
    "#define __nv_bfloat16 hip_bfloat16\n#define __hip_bfloat16 hip_bfloat16\n"
    "#define __bfloat162float(x) float(x)\n#define __float2bfloat16(x) hip_bfloat16(float(x))\n"
)
_OPTIONS = ("-std=c++17", "-O3", "-ferror-limit=0")
_DYNAMIC_SHARED = re.compile(r'\bextern\s+([^;{"\[]*?__shared__[^;\[]*?)\[\s*\]')


class HipDevice(Device):
    """An AMD GPU under AMD's OpenCL driver, whose programs are built by hiprtc."""

    def __init__(self, info: DeviceInfo) -> None:
        _hiprtc()
        super().__init__(info.index)

    def compile(self, order: BuildOrder) -> Program:
        binary, symbols, parameters = code_object(order, self.info.architecture)
        return _HipProgram(self.load(binary), symbols, parameters)


@dataclass(frozen=True)
class _HipProgram(Program):
    """A loaded code object, whose kernels are known to OpenCL by their mangled names."""

    loaded: Program
    symbols: dict[str, str]
    declared: dict[str, list[Parameter] | None]

    def parameters(self, name: str) -> list[Parameter] | None:
        return self.declared[name]

    def launch(self, name: str, args: Sequence[Argument], grid: Grid) -> Launch:
        return self.loaded.launch(self.symbols[name], args, grid)


def code_object(
    order: BuildOrder, architecture: str
) -> tuple[bytes, dict[str, str], dict[str, list[Parameter] | None]]:
    """A source's machine code, with each kernel's symbol and parameters. Needs no GPU."""
    options = [f"--offload-arch={architecture}", *_OPTIONS, *order.options]

    def build(text: str) -> tuple[bytes, dict[str, str]]:
        return _compile(_with_static_shared(text, order.shared_bytes), options, order.kernels)

    (binary, symbols), parameters = build_device_code(order, _PRELUDE, build)
    return binary, symbols, parameters


def _with_static_shared(text: str, size_bytes: int) -> str:
    """OpenCL cannot size an `extern __shared__` array at a launch, so it is sized in the source."""

    def sized(found: re.Match[str]) -> str:
        element = re.sub(r"__shared__|(__align__|alignas)\(.*?\)|\w+\s*$|\s", " ", found[1])
        length = f"({size_bytes or 1} - 1) / sizeof({element}) + 1"
        return f"__attribute__((aligned(16))) {found[1]}[{length}]"

    return _DYNAMIC_SHARED.sub(sized, text)


def _compile(text: str, options: list[str], names: Sequence[str]) -> tuple[bytes, dict[str, str]]:
    library, program = _hiprtc(), ctypes.c_void_p()

    def fetch(what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(library, f"hiprtcGet{what}Size")(program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value + 1)
        getattr(library, f"hiprtcGet{what}")(program, data)
        return data.raw[:-1]

    def symbol(name: str) -> str:
        lowered = ctypes.c_char_p()
        library.hiprtcGetLoweredName(program, name.encode(), ctypes.byref(lowered))
        return (lowered.value or name.encode()).decode()

    library.hiprtcCreateProgram(ctypes.byref(program), text.encode(), b"kernel.hip", 0, None, None)
    try:
        for name in names:
            library.hiprtcAddNameExpression(program, name.encode())
        flags = (ctypes.c_char_p * len(options))(*(each.encode() for each in options))
        if status := library.hiprtcCompileProgram(program, len(options), flags):
            log = fetch("ProgramLog").rstrip(b"\0").decode(errors="replace").strip()
            raise BuildError(log or f"hiprtc failed with status {status}.")
        return fetch("Code"), {name: symbol(name) for name in names}
    finally:
        library.hiprtcDestroyProgram(ctypes.byref(program))


@cache
def _hiprtc() -> ctypes.CDLL:
    roots = [
        *filter(None, map(os.environ.get, ("ROCM_PATH", "HIP_PATH"))),
        "/opt/rocm",
        "/opt/rocm*",
        "/opt/rocm/*",
    ]
    patterns = (
        f"{root}/{file}" for root in roots for file in ("lib/libhiprtc.so*", "bin/hiprtc0*.dll")
    )
    found = [path for pattern in patterns for path in sorted(glob(pattern))]  # noqa: PTH207
    for path in filter(None, [*found, find_library("hiprtc")]):
        with suppress(OSError):
            return ctypes.CDLL(path)
    raise DeviceError(
        "Timing HIP on an AMD GPU needs hiprtc. Install ROCm's HIP runtime, or set ROCM_PATH to it."
    )
