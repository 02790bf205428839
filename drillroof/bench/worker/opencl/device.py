"""One OpenCL device: its programs, buffers and timed launches."""

import hashlib
import time
import warnings
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any, cast

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.backend import (
    Argument,
    Backend,
    Buffer,
    Elapsed,
    Launch,
    LocalMemory,
    Parameter,
    Program,
)
from drillroof.bench.worker.opencl.discovery import discover
from drillroof.errors import DrillroofError
from drillroof.files import write_whole
from drillroof.kernels.kernel import BuildOrder, Grid
from drillroof.locations import cache_dir
from drillroof.roofs.device_info import DeviceInfo

_SPACES = {
    getattr(cl.kernel_arg_address_qualifier, space.upper()): space
    for space in ("global", "constant", "local", "private")
}


class _Binary(Program):
    """A program that an OpenCL driver has built."""

    def __init__(self, handle: cl.Program) -> None:
        self._handle = handle
        # pyopencl generates code for each new kernel object, more slowly every time. So a launch
        # borrows one for as long as it lives.
        self._idle: defaultdict[str, list[cl.Kernel]] = defaultdict(list)

    def parameters(self, name: str) -> list[Parameter] | None:
        """A kernel's parameters, if the driver kept them: build with `-cl-kernel-arg-info`."""
        kernel: Any = self._borrow(name)
        query = cl.kernel_arg_info
        try:
            return [
                Parameter(
                    kernel.get_arg_info(index, query.NAME),
                    kernel.get_arg_info(index, query.TYPE_NAME),
                    _SPACES[kernel.get_arg_info(index, query.ADDRESS_QUALIFIER)],
                )
                for index in range(kernel.num_args)
            ]
        except cl.Error:
            return None
        finally:
            self._idle[name].append(kernel)

    def launch(self, name: str, args: Sequence[Argument], grid: Grid) -> Launch:
        kernel = self._borrow(name)
        if kernel.num_args != len(args):
            raise DeviceError(f"{name} takes {kernel.num_args} arguments, not {len(args)}.")
        for index, arg in enumerate(args):
            with _driver_errors(f"pass argument {index + 1} to {name}; check its type"):
                kernel.set_arg(index, _native(arg))
        launch = Launch(name, grid, tuple(args), kernel)
        weakref.finalize(launch, self._idle[name].append, kernel)
        return launch

    def _borrow(self, name: str) -> cl.Kernel:
        if self._idle[name]:
            return self._idle[name].pop()
        names = [each for each in self._handle.kernel_names.split(";") if each]
        if name not in names:
            defined = ", ".join(names) or "none"
            raise DeviceError(f'The source has no kernel "{name}". Its kernels: {defined}.')
        with _driver_errors(f"prepare {name}"):
            return cl.Kernel(self._handle, name)


class Device(Backend):
    """The OpenCL backend: one device, with a context and an in-order queue."""

    def __init__(self, index: int) -> None:
        found = discover()
        if index >= len(found.devices):
            raise DeviceError(f"Device {index} is no longer listed. See `drillroof devices`.")
        self.info = found.devices[index]
        self._handle = found.handles[index]
        with _driver_errors(f"open {self.info.name}"):
            self._context = cl.Context([self._handle])
            self._queue = cl.CommandQueue(
                self._context, properties=cl.command_queue_properties.PROFILING_ENABLE
            )

    def build(self, source: str, options: Sequence[str] = (), *, keep: bool = False) -> Program:
        """Compile OpenCL C, or raise BuildError. `keep` caches it where the driver does not."""
        caches_itself = not self.info.architecture.startswith("gfx")
        build = compile_kept if keep and not caches_itself else compile_source
        return _Binary(build(self._context, source, options))

    def compile(self, order: BuildOrder) -> Program:
        return self.build(order.code, (*order.options, "-cl-kernel-arg-info"))

    def load(self, binary: bytes) -> Program:
        """A program from machine code that the driver accepts."""
        with _driver_errors("load a code object"):
            program = cl.Program(self._context, [self._handle], [binary])
            program.build()
        return _Binary(program)

    def tiling(self, source: str, options: tuple[str, ...]) -> Program:
        return self.build(source, options)

    def empty(self, size_bytes: int) -> Buffer:
        with _driver_errors(f"allocate {size_bytes:,} bytes"):
            return Buffer(size_bytes, cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size_bytes))

    def part(self, whole: Buffer, offset_bytes: int, size_bytes: int) -> Buffer:
        with _driver_errors("make a view of a buffer"):
            return Buffer(size_bytes, whole.handle.get_sub_region(offset_bytes, size_bytes), whole)

    def write(self, buffer: Buffer, array: NDArray[Any], offset_bytes: int = 0) -> None:
        with _driver_errors("write a buffer"):
            source = np.ascontiguousarray(array)
            cl.enqueue_copy(self._queue, buffer.handle, source, dst_offset=offset_bytes)

    def read(
        self, buffer: Buffer, dtype: DTypeLike, count: int | None = None, offset_bytes: int = 0
    ) -> NDArray[Any]:
        if count is None:
            count = (buffer.size_bytes - offset_bytes) // np.dtype(dtype).itemsize
        array = np.empty(count, dtype)
        with _driver_errors("read a buffer"):
            cl.enqueue_copy(self._queue, array, buffer.handle, src_offset=offset_bytes)
        return array

    def fill(self, buffer: Buffer, value: np.generic) -> None:
        """Set every element of a buffer."""
        with _driver_errors("fill a buffer"):
            pattern = np.array([value])
            cl.enqueue_fill_buffer(self._queue, buffer.handle, pattern, 0, buffer.size_bytes).wait()

    def run(self, launches: Sequence[Launch], passes: int = 1) -> Elapsed:
        with _driver_errors(f"run {', '.join(dict.fromkeys(each.name for each in launches))}"):
            started_s, started_cpu_s = time.perf_counter(), time.process_time()
            events = [[_enqueue(self._queue, launch) for launch in launches] for _ in range(passes)]
            self._queue.finish()
            wall_s, cpu_s = time.perf_counter() - started_s, time.process_time() - started_cpu_s
            events[-1][-1].wait()  # some drivers report a fault only here
        try:
            ticks_ns = [(each[0].profile.start, each[-1].profile.end) for each in events]
        except cl.Error:
            ticks_ns = [(0, 0)] * passes
        return Elapsed(
            passes_s=tuple((end - start) * 1e-9 for start, end in ticks_ns),
            span_s=(ticks_ns[-1][1] - ticks_ns[0][0]) * 1e-9,
            wall_s=wall_s,
            cpu_s=cpu_s,
        )

    def burst(self, launch: Launch, count: int) -> float:
        """Wall seconds for `count` launches on a queue that pays nothing for timestamps."""
        with _driver_errors(f"run {launch.name}"):
            started_s = time.perf_counter()
            for _ in range(count):
                _enqueue(self._untimed_queue, launch)
            self._untimed_queue.finish()
            return time.perf_counter() - started_s

    @cached_property
    def _untimed_queue(self) -> cl.CommandQueue:
        return cl.CommandQueue(self._context)


@cache
def open_device(index: int) -> Device:
    """The device with this index, opened once a process."""
    return Device(index)


def backend_on(info: DeviceInfo) -> Device:
    """The OpenCL backend for a listed device."""
    return open_device(info.index)


def _enqueue(queue: cl.CommandQueue, launch: Launch) -> cl.Event:
    grid = launch.grid
    return cl.enqueue_nd_range_kernel(queue, launch.handle, grid.global_size, grid.local_size)


def _native(arg: Argument) -> Any:
    if isinstance(arg, LocalMemory):
        return cl.LocalMemory(arg.size_bytes)
    return arg.handle if isinstance(arg, Buffer) else arg


@contextmanager
def _driver_errors(action: str) -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DeviceError(f"The driver could not {action} ({error}).") from None


def compile_source(context: cl.Context, source: str, options: Sequence[str]) -> cl.Program:
    """Build for the context's one device, or raise BuildError with the compiler's log."""
    program: Any = cl.Program(context, source)
    with warnings.catch_warnings(action="ignore"):
        try:
            program.build(list(options))
        except cl.Error as error:
            log = program.get_build_info(context.devices[0], cl.program_build_info.LOG)
            raise BuildError(log.strip() or str(error).splitlines()[0]) from None
    return cast(cl.Program, program)


def compile_kept(context: cl.Context, source: str, options: Sequence[str]) -> cl.Program:
    """The same, through the user's cache folder. A cache that does not work costs only time."""
    device = context.devices[0]
    identity = repr((device.name, device.driver_version, device.platform.version, options, source))
    path = cache_dir() / "programs" / hashlib.sha256(identity.encode()).hexdigest()
    with suppress(OSError, cl.Error):
        program = cl.Program(context, [device], [path.read_bytes()])
        program.build(list(options))
        return program
    program = compile_source(context, source, options)
    with suppress(DrillroofError, cl.Error):
        write_whole(path, program.binaries[0])
    return program
