"""Loads a routine for one launch: gives its buffers, arrays, arguments and constants a place."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from drillroof.errors import UsageError
from drillroof.waves.build.ir import Instruction, IrType, plain_text
from drillroof.waves.build.routine import Routine
from drillroof.waves.build.signature import Binding, element_bytes
from drillroof.waves.lanes.arithmetic import Array, Value, from_words, name_of, operation, to_words
from drillroof.waves.lanes.grid import LaunchGrid
from drillroof.waves.lanes.regions import Region, Seeded, SeededRegion, encoded
from drillroof.waves.results import KernelParameter, Space
from drillroof.waves.rules import CardRules

_MOST_PRIVATE_BYTES = 2**17
_NARROW: tuple[Space, ...] = ("shared", "private")  # their addresses fit 32 bits
_MOST_NARROW_REGIONS = 254
_MOST_VARIABLE_BYTES = 2**27


class LoadedRoutine:
    """A routine with its memory and arguments, ready to run over a grid.

    Without `shared_bytes`, dynamic shared memory is as large as the card allows.
    """

    def __init__(
        self,
        routine: Routine,
        grid: LaunchGrid,
        rules: CardRules,
        arguments: Sequence[tuple[Binding, Any]],
        shared_bytes: int | None,
    ) -> None:
        self.routine, self.grid, self._rules = routine, grid, rules
        # By the name of each value that points to one.
        self.regions = {"null": Region("NULL", "constant", 0, 1)}
        self.fixed: dict[str, Value] = {}  # the values that all lanes start with
        self._given: dict[tuple[int, int], Region] = {}  # so that one array is one region
        self._shared_bytes = shared_bytes
        self._dynamic: Region | None = None
        self._sized_by_launch: list[Region] = []
        for number, parameter in enumerate(routine.parameters):
            fields = [pair for pair in arguments if pair[0].argument == number]
            self.fixed[parameter.name] = self._argument(parameter, fields)
        for found in routine.instructions:
            if found.op == "alloca" and not found.operands:
                name = plain_text(found.name[1:]).partition(".")[0]
                region = Region(name, "private", found.type.size, _innermost(found.type).size)
                self.fixed[found.name] = self._add(found.name, region)
            elif name_of(found) == "amdgcn.implicitarg.ptr":
                self.fixed[found.name] = self._add(found.name, self._launch_sizes())
        for name in sorted(routine.used & routine.module.constants.keys()):
            self._constant(name)
        self._check_room()

    @property
    def dynamic_shared_bytes(self) -> int:
        """The shared memory that the launch sizes. Where it gave no size, what the run used."""
        return sum(r.size_bytes if r.bounded else r.reached_bytes for r in self._sized_by_launch)

    def regions_in(self, *spaces: Space) -> set[Region]:
        return {region for region in self.regions.values() if region.space in spaces}

    def bytes_in(self, space: Space) -> int:
        return sum(region.size_bytes for region in self.regions_in(space))

    def _check_room(self) -> None:
        wanted = sum(region.size_bytes for region in self.regions_in("shared") if region.bounded)
        if wanted > self._rules.max_shared_bytes_per_block:
            raise UsageError(
                f"A block needs {wanted:,} bytes of shared memory, and this card allows "
                f"{self._rules.max_shared_bytes_per_block:,}. Use smaller tiles, or another card."
            )
        arrays = len(self.regions_in(*_NARROW))
        if self.bytes_in("private") > _MOST_PRIVATE_BYTES or arrays > _MOST_NARROW_REGIONS:
            limit = f"{_MOST_PRIVATE_BYTES >> 10} KiB, in {_MOST_NARROW_REGIONS} arrays"
            raise self.routine.error(None, f"a thread's arrays may take {limit}. Use less.")

    def _add(self, name: str, region: Region) -> Array:
        """Give a region its address, far from the others."""
        if region not in self.regions.values():
            narrow = region.space in _NARROW
            others = self.regions_in(*_NARROW) if narrow else self.regions_in("global", "constant")
            region.base = len(others) + 1 << (24 if narrow else 48)
        self.regions[name] = region
        return np.array([region.base], "u8")

    def _launch_sizes(self) -> Region:
        """What AMD's runtime passes after the arguments, which the shipped headers read."""
        data = np.zeros(256, "u1")
        data[:12].view("u4")[:], data[12:18].view("u2")[:] = self.grid.blocks, self.grid.threads
        return Region("the launch's sizes", "constant", len(data), 1, data)

    def _argument(self, parameter: Instruction, fields: list[tuple[Binding, Any]]) -> Value:
        """An argument's value, made from the bytes of its fields."""
        end = max((binding.offset_bytes for binding, _ in fields), default=0)
        data = np.zeros(end + 8 + parameter.type.size, "u1")
        by_reference = "byref" in parameter.words
        for binding, value in fields:
            if binding.parameter.kind == "scalar":
                raw = _scalar(binding.parameter, value)
            else:
                region = self._buffer(binding, value)
                key = binding.parameter.name if by_reference else parameter.name
                raw = self._add(key, region).view("u1")
                if value is None and region.space != "shared":
                    region.base, raw = 0, 0 * raw
            data[binding.offset_bytes :][: len(raw)] = raw
        if by_reference:
            return self._add(parameter.name, Region("an argument", "constant", len(data), 1, data))
        return _from_bytes(data, parameter.type)

    def _buffer(self, binding: Binding, value: Any) -> Region:
        parameter = binding.parameter
        if parameter.kind == "shared":
            return self._shared(parameter.name, value, parameter.element_bytes)
        region: Region
        if isinstance(value, Seeded):
            region = SeededRegion(parameter, value)
        else:
            array = np.zeros(0) if value is None else value
            if not isinstance(array, np.ndarray) or not array.flags.c_contiguous:
                raise UsageError(f"{parameter.name} is a {parameter.declared}. Give it a buffer.")
            data = array.reshape(-1).view("u1")
            region = Region(parameter.name, "global", len(data), parameter.element_bytes, data)
            region = self._given.setdefault((data.ctypes.data, len(data)), region)
        if binding.address_space == 2:
            region.space = "constant"
        return region

    def _shared(self, name: str, size_bytes: int | None, element: int) -> Region:
        most = self._rules.max_shared_bytes_per_block
        region = Region(name, "shared", most if size_bytes is None else size_bytes, element)
        region.bounded = size_bytes is not None
        self._sized_by_launch.append(region)
        return region

    def _constant(self, name: str) -> Value:
        if name not in self.fixed:
            constants = self.routine.module.constants
            found = constants[name]
            if found.op == "global":
                self._global(name)
            else:
                compute = operation(found, [constants[n].type for n in found.operands])
                self.fixed[name] = compute and compute(*map(self._constant, found.operands))
        return self.fixed[name]

    def _global(self, symbol: str) -> None:
        module = self.routine.module
        variable = module.variable(symbol)
        if variable is None:  # a function's address
            self.fixed[symbol] = np.zeros(1, "u8")
            return
        record = module.record(variable.record)
        name = record.get("name") or _plain_name(symbol)
        size, element = variable.type.size, _innermost(variable.type).size
        element = element_bytes(module, record["type"]) if "type" in record else element
        if variable.address_space == 3 and variable.initial is None:  # `extern __shared__`
            self._dynamic = self._dynamic or self._shared(name, self._shared_bytes, element)
            region = self._dynamic
        elif variable.address_space == 3:
            region = Region(name, "shared", size, element)
        elif size > _MOST_VARIABLE_BYTES:
            limit = f"{_MOST_VARIABLE_BYTES >> 20} MiB"
            raise self.routine.error(None, f"{name} is over the limit of {limit}. Make it smaller.")
        else:
            is_constant = variable.constant or variable.address_space == 4
            data = np.zeros(size, "u1")
            region = Region(name, "constant" if is_constant else "global", size, element, data)
        self.fixed[symbol] = self._add(symbol, region)
        if region.space != "shared" and variable.initial:
            self._fill(region.data, variable.initial)

    def _fill(self, data: Array, name: str) -> None:
        """Write a constant's bytes over zeros."""
        found = self.routine.module.constants[name]
        if isinstance(found.value, bytes):
            data[: len(found.value)] = np.frombuffer(found.value, "u1")
        elif found.op == "aggregate" and found.type.kind != "vector":
            for (offset, _), part in zip(_parts(found.type), found.operands, strict=True):
                self._fill(data[offset:], part)
        elif found.op != "zero":
            data[: found.type.width_bytes] = to_words(self._constant(name), found.type, 1)[:, 0]


def _scalar(parameter: KernelParameter, value: Any) -> Array:
    """A number's bytes. A NumPy integer as wide as a bfloat16 is taken as its bits."""
    if isinstance(value, np.generic) and parameter.dtype == "bfloat16" and value.dtype == "u2":
        return np.array([value]).view("u1")
    if "float" in parameter.dtype:
        with np.errstate(over="ignore"):
            return encoded(np.array([float(value)]), parameter.dtype)[0]
    limits = np.iinfo("u1" if parameter.dtype == "bool" else parameter.dtype)
    if not limits.min <= value <= limits.max or value != int(value):
        raise UsageError(
            f'{parameter.name} is of type "{parameter.declared}", which cannot hold {value}. '
            f"Give a whole number from {limits.min} to {limits.max}."
        )
    return encoded(np.array([int(value)]), parameter.dtype)[0]


def _parts(type_: IrType) -> list[tuple[int, IrType]]:
    if type_.kind == "array":
        return [(index * type_.parts[0].size, type_.parts[0]) for index in range(type_.count)]
    return list(zip(type_.offsets, type_.parts, strict=True))


def _from_bytes(data: Array, type_: IrType) -> Value:
    if type_.kind in ("struct", "array"):
        return tuple(_from_bytes(data[offset:], part) for offset, part in _parts(type_))
    return from_words(data[: type_.width_bytes, None], type_)


def _innermost(type_: IrType) -> IrType:
    return _innermost(type_.parts[0]) if type_.kind == "array" else type_


def _plain_name(symbol: str) -> str:
    """`tile`, from `@_ZZ6kernelPfE4tile` or from OpenCL's `@kernel.tile`."""
    symbol = re.sub(r"(\.\d+)+$", "", symbol.strip('@"'))
    for length in re.finditer(r"\d+", symbol) if symbol.startswith("_Z") else ():
        name, rest = (
            symbol[length.end() :][: int(length[0])],
            symbol[length.end() + int(length[0]) :],
        )
        if len(name) == int(length[0]) and re.fullmatch(r"E?(_\d+)?", rest):
            return name
    return symbol.rpartition(".")[2]
