"""Runs a kernel that has no manifest, making up every argument that was not given."""

from collections.abc import Mapping
from dataclasses import replace

from drillroof.errors import DrillroofError, UsageError, suggest
from drillroof.waves.lanes.engine import LaneProgram, Seeded
from drillroof.waves.lanes.regions import REACH_BYTES
from drillroof.waves.request import BareLaunch
from drillroof.waves.results import Inspection, KernelParameter
from drillroof.waves.rules import CardRules

_DEFAULT_FLOAT = 1.5
_MOST_SEEDED_INTEGER = 256
_LARGEST_ELEMENT_BYTES = 2**18


def run_bare(launch: BareLaunch, text: str, rules: CardRules) -> Inspection:
    options = [f"-D{define}" for define in launch.defines]
    program = LaneProgram(text, launch.path, rules, options, instance=launch.kernel)
    kernel, values = program.kernel(launch.kernel), launch.values
    parameters = {parameter.name: parameter for parameter in kernel.parameters}
    for name in values.keys() - parameters.keys():
        raise UsageError(f'{kernel.name} has no argument "{name}". {suggest(name, parameters)}')
    unset = [p for p in kernel.parameters if p.kind == "scalar" and p.name not in values]
    if needed := [f"--arg {p.name}=N" for p in unset if "float" not in p.dtype]:
        raise UsageError(f"{kernel.name} needs a value for each integer. Add {' '.join(needed)}.")
    # Seeded integers are often indices, so they stay under every size that was given.
    sizes = [n for name, n in values.items() if n > 1 and not _is_float(parameters[name])]
    below = int(min([_MOST_SEEDED_INTEGER, *sizes]))
    arguments = [_argument(parameter, values, below) for parameter in kernel.parameters]
    found = kernel.launch(launch.grid, launch.block, arguments, launch.shared_bytes, resources=True)
    notes = [f"{p.name} was not given, so it is {_DEFAULT_FLOAT}." for p in unset]
    read = {site.buffer for site in found.sites if site.direction == "load"}
    if indices := [p.name for p in kernel.parameters if "int" in p.dtype and p.name in read]:
        notes.append(
            f"The integers in {', '.join(indices)} are random, from 0 to {below - 1}. Counts and "
            "faults that depend on them may differ with your data."
        )
    return replace(found, notes=(*found.notes, *notes))


def _is_float(parameter: KernelParameter) -> bool:
    return parameter.kind == "scalar" and "float" in parameter.dtype


def _argument(parameter: KernelParameter, values: Mapping[str, float], below: int) -> object:
    value = values.get(parameter.name)
    if parameter.kind == "scalar":
        return _DEFAULT_FLOAT if value is None else value
    if any(dtype == "uintp" for _, dtype in parameter.numbers):
        raise DrillroofError(
            f"{parameter.name} points to pointers, which cannot be made up. "
            "Pass each buffer as an argument of its own."
        )
    if parameter.element_bytes > _LARGEST_ELEMENT_BYTES:
        raise DrillroofError(
            f"{parameter.name} points to elements of over {_LARGEST_ELEMENT_BYTES >> 10} KiB, "
            "which cannot be made up. Pass a pointer to plain numbers."
        )
    if value is None:
        return Seeded(None, below) if parameter.kind == "buffer" else None
    most = REACH_BYTES // parameter.element_bytes
    if value % 1 or not 0 <= value <= most:
        raise UsageError(
            f"{parameter.name} is a pointer, so --arg gives its length in elements. "
            f"Use a whole number from 0 to {most:,}."
        )
    if parameter.kind == "shared":
        return int(value) * parameter.element_bytes
    return Seeded(int(value), below) if value else None
