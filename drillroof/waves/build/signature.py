"""A kernel's parameters and their types, read from the literal build's debug records."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from drillroof.errors import DrillroofError
from drillroof.waves.build.ir import IrModule
from drillroof.waves.results import KernelParameter

_QUALIFIERS = {"DW_TAG_const_type": "const ", "DW_TAG_volatile_type": "volatile "}
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_KINDS = {"float": "float", "signed": "int", "unsigned": "uint", "boolean": "uint", "UTF": "uint"}
_MOST_FIELDS = 4096  # of an argument
_MOST_ELEMENT_NUMBERS = 2**14  # any more of a pointer's element are seeded as zeros


@dataclass(frozen=True, slots=True)
class Binding:
    """Where a parameter's value goes: into which argument, and how far into it."""

    parameter: KernelParameter
    argument: int
    offset_bytes: int
    address_space: int  # as OpenCL numbers them: 2 is `__constant` and 3 is `__local`


def bindings(module: IrModule, symbol: str) -> list[Binding]:
    function = module.record(module.attached(symbol, "dbg"))
    spaces = module.listed(module.attached(symbol, "kernel_arg_addr_space"))
    types = module.listed(module.record(function["type"])["types"])
    variables = map(module.record, module.listed(function.get("retainedNodes", "")))
    names = {int(found["arg"]) - 1: found.get("name") for found in variables if "arg" in found}
    bound = []
    for argument, type_ in enumerate(types):
        space = int(spaces[argument]) if spaces else 1
        name = names.get(argument) or f"argument{argument + 1}"
        for at, (path, offset, leaf) in enumerate(_leaves(module, type_)):
            if not _dtype(_bare(module, leaf)) or at == _MOST_FIELDS:
                raise DrillroofError(
                    f"The engine cannot give {name}{path} a value. Pass pointers, and up to "
                    f"{_MOST_FIELDS:,} numbers of 8, 16, 32 or 64 bits in each argument."
                )
            parameter = _parameter(module, name + path, leaf, space)
            bound.append(Binding(parameter, argument, offset, space))
    return bound


def element_bytes(module: IrModule, type_: str) -> int:
    """The size of what an array of any rank holds."""
    record = _bare(module, type_)
    if record.get("tag") == "DW_TAG_array_type" and "DIFlagVector" not in record.get("flags", ""):
        return element_bytes(module, record["baseType"])
    return int(record.get("size", 8)) // 8


def _parameter(module: IrModule, name: str, type_: str, space: int) -> KernelParameter:
    record, declared = _bare(module, type_), _declared(module, type_)
    if record.get("tag") not in _POINTERS:
        return KernelParameter(name, declared, "scalar", _dtype(record), int(record["size"]) // 8)
    element = record.get("baseType", "")
    leaves = islice(_leaves(module, element), _MOST_ELEMENT_NUMBERS)
    numbers = tuple((at, dtype) for _, at, leaf in leaves if (dtype := _dtype(_bare(module, leaf))))
    size = int(_bare(module, element).get("size", 8)) // 8
    dtype = numbers[0][1] if numbers else "uint8"
    return KernelParameter(
        name, declared, "shared" if space == 3 else "buffer", dtype, size or 1, numbers
    )


def _bare(module: IrModule, type_: str) -> dict[str, str]:
    """A type's record, past its typedefs and qualifiers."""
    record = module.record(type_)
    wrapper = record.get("tag") not in (*_POINTERS, "DW_TAG_array_type", "DW_TAG_member")
    return _bare(module, record["baseType"]) if wrapper and "baseType" in record else record


def _leaves(module: IrModule, type_: str) -> Iterator[tuple[str, int, str]]:
    """The path, offset in bytes and type of each number or pointer in a value."""
    record = _bare(module, type_)
    if record.get("tag") == "DW_TAG_array_type":
        step = int(_bare(module, record["baseType"]).get("size", 0)) // 8
        inner = [*islice(_leaves(module, record["baseType"]), _MOST_ELEMENT_NUMBERS)]
        for index in range(int(record.get("size", 0)) // 8 // step if inner and step else 0):
            yield from ((f"[{index}]{path}", index * step + at, leaf) for path, at, leaf in inner)
    elif "elements" in record:
        members = [each for each in module.listed(record["elements"]) if _is_field(module, each)]
        for reference in members[: 1 if record.get("tag") == "DW_TAG_union_type" else None]:
            member = module.record(reference)
            name = f".{member['name']}" if "name" in member else ""
            offset = int(member.get("offset", 0)) // 8
            if "DIFlagBitField" in member.get("flags", ""):
                yield name, offset, reference
            else:
                inside = _leaves(module, member["baseType"])
                yield from ((name + path, offset + at, leaf) for path, at, leaf in inside)
    elif "encoding" in record or record.get("tag") in _POINTERS:
        yield "", 0, type_


def _is_field(module: IrModule, reference: str) -> bool:
    member = module.record(reference)
    is_data = member.get("tag") in ("DW_TAG_member", "DW_TAG_inheritance")
    return is_data and "DIFlagStaticMember" not in member.get("flags", "")


def _dtype(record: dict[str, str]) -> str:
    """NumPy's name for a number's type, or nothing for a bit field or an unusual width."""
    if record.get("tag") in _POINTERS:
        return "uintp"
    if "encoding" not in record or record.get("size") not in ("8", "16", "32", "64"):
        return ""
    named = {"bool": "bool", "__bf16": "bfloat16"}.get(record.get("name", ""))
    return named or _KINDS.get(record["encoding"].split("_")[2], "uint") + record["size"]


def _declared(module: IrModule, type_: str) -> str:
    record = module.record(type_)
    if "name" in record or "baseType" not in record:
        return record.get("name", "void")
    inner = _declared(module, record["baseType"])
    if record["tag"] in _POINTERS:
        return inner + "*"
    return inner if inner.endswith("*") else _QUALIFIERS.get(record["tag"], "") + inner
