"""Makes a HIP or CUDA file fit for hiprtc and NVRTC, which take device code and no headers."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from drillroof.bench.messages import BuildError, DeviceError
from drillroof.bench.worker.backend import Parameter
from drillroof.kernels.kernel import BuildOrder
from drillroof.waves.build.source import KernelSource

_T = TypeVar("_T")

# HIP has these as they stand, and CUDA with `_sync` and a mask.
WAVE_FUNCTIONS = ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all")
# What the usual system headers would have declared.
_PRELUDE = """\
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned int uint32_t;
#ifndef __HIPCC_RTC__
typedef long long int64_t; typedef unsigned long long uint64_t;
#endif
typedef unsigned int uint; typedef unsigned short ushort; typedef unsigned char uchar;
"""
_MACROS = {
    "INFINITY": "__int_as_float(0x7f800000)",
    "NAN": "__int_as_float(0x7fc00000)",
    "FLT_MAX": "3.402823466e+38f",
    "FLT_MIN": "1.175494351e-38f",
    "FLT_EPSILON": "1.192092896e-07f",
    "DBL_MAX": "1.7976931348623157e+308",
    "INT_MAX": "2147483647",
    "INT_MIN": "(-2147483647 - 1)",
    "UINT_MAX": "4294967295u",
    "M_PI": "3.14159265358979323846",
}
_ERROR = re.compile(
    r"^device_code(?::(\d+):(\d+):|\((\d+)\):) [\w ]*error[^:]*: (.*)", re.MULTILINE
)
_PARAMETER = re.compile(r"(?:[^,<>()]|<[^>]*>|\([^)]*\))+")
_QUALIFIER = re.compile(r"\b(const|volatile|struct|__restrict(__)?|__grid_constant__)\b")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def build_device_code(
    order: BuildOrder, prelude: str, build: Callable[[str], _T]
) -> tuple[_T, dict[str, list[Parameter] | None]]:
    """Build with `build`, cutting out host code until the rest compiles.

    Returns what it built, and each kernel's parameters. `build` raises BuildError with its log.
    """
    source = KernelSource(order.source, order.path, order.folders)
    parameters = {name: _parameters(source, name) for name in order.kernels}
    macros = "".join(
        f"#ifndef {k}\n#define {k} {v}\n#endif\n" for k, v in _MACROS.items() if _uses(source, k)
    )
    while True:
        try:
            built = build(f'{prelude}{_PRELUDE}{macros}#line 1 "device_code"\n{source.text}')
            return built, parameters
        except BuildError as error:
            errors = list(_errors(str(error), source.text))
            if not errors:
                raise BuildError(str(error).replace("device_code", order.path.name)) from None
        if source.cut_out(errors):
            reasons = [each for name in parameters for each in source.why_cut(_base(name))]
        else:
            reasons = [source.problem(line, message) for line, _, message in errors]
        if reasons:
            said = (f"{order.path.name}:{line}: {text}" for line, text in reasons)
            raise BuildError("\n".join(said))


def _uses(source: KernelSource, name: str) -> bool:
    """Whether it relies on a header for this name. Some files declare their own."""
    return name in source.text and not re.search(rf"\b{name}\s*=[^=]", source.text)


def _base(name: str) -> str:
    return name.partition("<")[0].rpartition("::")[2]


def _errors(log: str, text: str) -> Iterator[tuple[int, int, str]]:
    """Each error's line, column and message. NVRTC gives no column."""
    lines = text.split("\n")
    for line, column, bare_line, message in _ERROR.findall(log):
        number = min(int(line or bare_line), len(lines))
        indent = len(lines[number - 1]) - len(lines[number - 1].lstrip())
        yield number, int(column or indent + 1), message


def _parameters(source: KernelSource, name: str) -> list[Parameter] | None:
    """A kernel's parameters as its head spells them. None if a macro or an overload hides them."""
    kernels = [each for each in source.declarations() if each.is_kernel]
    heads = [each.head for each in kernels if each.name == _base(name) and ";" not in each.head]
    if not heads and not re.search(rf"\b{_base(name)}\b|##", _COMMENT.sub("", source.text)):
        defined = ", ".join(dict.fromkeys(each.name for each in kernels)) or "none"
        raise DeviceError(f'The source has no kernel "{name}". Its kernels: {defined}.')
    listed = (
        re.search(rf"\b{_base(name)}\s*\((.*)\)", heads[0], re.DOTALL) if len(heads) == 1 else None
    )
    found = []
    for text in _PARAMETER.findall(listed[1]) if listed else ():
        words = re.findall(
            r"[\w:]+|[*\[]", _QUALIFIER.sub("", text.partition("=")[0]).partition("]")[0]
        )
        names = [word for word in words if word not in "*["]
        if len(names) < 2:
            return None
        is_pointer = names != words
        type_name = " ".join(names[:-1]) + "*" * is_pointer
        found.append(Parameter(names[-1], type_name, "global" if is_pointer else "private"))
    return found or None
