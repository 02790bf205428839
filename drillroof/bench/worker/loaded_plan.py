"""Sets a plan up on its device with one case's data, and finds what a run got wrong."""

import math
import re

import numpy as np

from drillroof.bench.messages import DeviceError, Leftover, Mismatch
from drillroof.bench.worker.backend import (
    Argument,
    Launch,
    LocalMemory,
    Parameter,
    Program,
    compiled,
    open_backend,
)
from drillroof.bench.worker.case import make_case
from drillroof.bench.worker.guarded import GuardedBuffer
from drillroof.bench.worker.numbers import encoded
from drillroof.bench.worker.problem_module import load_module
from drillroof.kernels.elements import FP32, INT32, element_spelt
from drillroof.kernels.kernel import PlannedLaunch, RunPlan
from drillroof.kernels.problem import ELEMENT_BYTES, LARGEST_INT, Recipe
from drillroof.roofs.device_info import DeviceInfo

# Words with which a kernel reads one type's bits as another's on purpose.
_REINTERPRETS = re.compile(r"(\b|_)as_\w|\bunion\b|atomic_cmpxchg|atomicCAS|reinterpret_cast")


def build(plan: RunPlan) -> Program:
    """Compile a plan's source, or raise BuildError."""
    return compiled(open_backend(plan.backend, plan.device), plan.build)


def type_mismatch(plan: RunPlan) -> str:
    """Any buffer whose type is not its pointer's, in words. It is shown if a result is wrong."""
    types, program = load_module(plan.problem_file).problem.types, build(plan)
    for launch in plan.launches:
        parameters = program.parameters(launch.kernel) or ()
        for arg, parameter in zip(launch.args, parameters, strict=False):
            held, taken = types.get(str(arg)), element_spelt(parameter.type_name)
            if not held or not taken or held.passes_as(taken) or parameter.space == "private":
                continue
            is_packed = held.size_bytes == 1 and not taken.is_float
            if not is_packed and (
                held.is_float == taken.is_float or not _REINTERPRETS.search(plan.build.code)
            ):
                return (
                    f"a type mismatch: {arg} holds {held.name}, and {launch.kernel} takes it as "
                    f"`{parameter.type_name} {parameter.name}`. Mend that type, or `args`."
                )
    return ""


class LoadedPlan:
    """A plan on its device: guarded buffers, and the launches that are bound to them."""

    def __init__(self, plan: RunPlan) -> None:
        self.plan, self.backend = plan, open_backend(plan.backend, plan.device)
        self.launches: list[Launch] = []
        problem = load_module(plan.problem_file).problem
        shapes = {name: problem.shape(name, plan.sizes) for name in problem.shapes}
        shapes |= {name: (count,) for name, count in plan.scratch_elements.items()}
        self._types = dict.fromkeys(shapes, FP32) | problem.types
        self._buffers = {
            name: GuardedBuffer(
                self.backend, name, number, shape, self._types[name], name in plan.column_major
            )
            for number, (name, shape) in enumerate(shapes.items())
        }

    def load(self, recipe: Recipe, leftover: Leftover = None) -> None:
        """Put a case's inputs in place, and give outputs and scratch what they are to start as."""
        self.case = make_case(self.plan.problem_file, self.plan.sizes, recipe)
        for name, buffer in self._buffers.items():
            if name in self.case.inputs:
                buffer.load(self.case.inputs[name])
            elif leftover != "kept":
                buffer.poison(leftover)
        self.launches = []  # which frees their kernels for the new ones
        self.launches = [self._bind(build(self.plan), each) for each in self.plan.launches]

    def mismatch(self) -> Mismatch | None:
        """What is wrong after a run. Stray writes come first, since they explain the rest."""
        for buffer in self._buffers.values():
            if mismatch := buffer.outside_mismatch():
                return mismatch
        case = self.case
        unchanged = {k: v for k, v in case.inputs.items() if k not in case.expected}
        for name, block in (unchanged | case.expected).items():
            if mismatch := self._buffers[name].value_mismatch(block, case.allowed.get(name)):
                return mismatch
        return None

    def _bind(self, program: Program, launch: PlannedLaunch) -> Launch:
        parameters = program.parameters(launch.kernel)
        if parameters is not None and len(parameters) != len(launch.args):
            raise DeviceError(
                f"{launch.kernel} takes {len(parameters)} arguments "
                f"({', '.join(each.name for each in parameters)}), and `args` lists "
                f"{len(launch.args)} ({', '.join(launch.labels)}). Make them agree."
            )
        args = []
        for at, (arg, label) in enumerate(zip(launch.args, launch.labels, strict=True)):
            parameter = parameters[at] if parameters else None
            value, what, suits = self._argument(arg, parameter)
            # A driver checks only widths, so it would take an int for a float without a word.
            if parameter and not suits:
                has_space = parameter.space != "private" and self.plan.build.is_opencl
                space = f"__{parameter.space} " if has_space else ""
                raise DeviceError(
                    f"Type mismatch: `args` passes {label}, {what}, to "
                    f"`{space}{parameter.type_name} {parameter.name}` of {launch.kernel}. "
                    "Mend the order of `args`, or that type."
                )
            args.append(value)
        _check_limits(launch, args, self.backend.info)
        return program.launch(launch.kernel, args, launch.grid)

    def _argument(self, arg: str | int, parameter: Parameter | None) -> tuple[Argument, str, bool]:
        """The value to pass, what it is in words, and whether it suits the parameter."""
        space = parameter.space if parameter else ""
        if arg in self._buffers:
            return self._buffers[arg].buffer, "a buffer", space in ("global", "constant")
        if arg in self.plan.local_elements:
            size_bytes = ELEMENT_BYTES * self.plan.local_elements[arg]
            return LocalMemory(size_bytes), "local memory", space == "local"
        taken = element_spelt(parameter.type_name) if parameter else None
        if isinstance(arg, str):
            held, number = self._types[arg], self.case.scalars[arg]
            what = "a float" if held == FP32 else f"of type {held.name}"
        else:
            # A size or a formula is as wide as the kernel asks, if that is 32 bits or more.
            held = taken if taken and not taken.is_float and taken.size_bytes == 8 else INT32
            number, what = arg, "an int"
            if held == INT32 and abs(arg) > LARGEST_INT:
                return np.int64(arg), f"which comes to {arg:,}", False
        # Only the driver can judge a typedef of the user's.
        suits = space == "private" and (not taken or held.passes_as(taken))
        return encoded(np.array([number]), held)[0], what, suits


def _check_limits(launch: PlannedLaunch, args: list[Argument], info: DeviceInfo) -> None:
    """Raise if a group is too large for the device, in work-items or in local memory."""
    items = math.prod(launch.grid.local_size or ())
    # AMD's driver reports 256, yet runs a kernel that is compiled for up to 1,024.
    if items > max(info.max_group_size, 1024):
        raise DeviceError(
            f"{launch.kernel} asks for {items:,} work-items a group, and this device takes "
            f"{info.max_group_size:,}. Make `local` smaller; 256 works on any GPU."
        )
    local_bytes = launch.grid.shared_bytes + sum(
        each.size_bytes for each in args if isinstance(each, LocalMemory)
    )
    if local_bytes > info.local_memory_bytes:
        raise DeviceError(
            f"{launch.kernel} asks for {local_bytes:,} bytes of local memory, and this device "
            f"has {info.local_memory_bytes:,}. Use less, or narrow the sizes with `requires`."
        )
