"""A kernel's registers, scratch and shared memory on an AMD card, read from its machine code."""

import re
from typing import NamedTuple

from drillroof.waves.build.compiler import Compiler, run_clang
from drillroof.waves.results import KernelResources
from drillroof.waves.rules import CardRules, occupancy

# Calls to the maths library, which is not in the extra, and which the back end cannot lower.
_LIBRARY_CALL = re.compile(
    r"= (?:tail )?call [^@\n]*?((?:<\d+ x )?(?:half|float|double)>?) "
    r"@(?:_Z\w+|llvm\.(?:a?tan|a(?:sin|cos)|(?:sin|cos|tan)h|pow\.|(?:exp|log|sin|cos)\d*\.\w*f64)[\w.]*)"
    r"\((<\d+ x \w+>|\w+) (?:[^%,\n]*(%[\w.]+))?.*"
)


class MachineCode(NamedTuple):
    """A file's assembly, which is empty if there is none."""

    assembly: str
    lacks_library: set[str]  # the kernels whose calls to the maths library it leaves out


def build_machine_code(compiler: Compiler) -> MachineCode:
    ir = compiler.native()
    functions = re.findall(r"^define [^@]*@([^(]+)(.*?)^}", ir, re.MULTILINE | re.DOTALL)
    flags = ["-x", "ir", "-target", "amdgcn-amd-amdhsa", f"-mcpu={compiler.rules.architecture}"]
    flags += ["-nogpulib", "-O3", "-Xclang", "-disable-llvm-passes"]
    return MachineCode(
        run_clang(tuple(flags), _LIBRARY_CALL.sub(_stand_in, ir))[0],
        {symbol for symbol, body in functions if _LIBRARY_CALL.search(body)},
    )


def resources_of(
    code: MachineCode, symbol: str, rules: CardRules, block_lanes: int, dynamic_shared_bytes: int
) -> tuple[KernelResources | None, tuple[str, ...]]:
    """A kernel's needs, if the compiler could total them, and any caveat."""
    _, _, after = code.assembly.partition(f".amdhsa_kernel {symbol}\n")
    report = after.partition("; Kernel info:")[2].partition("; Occupancy:")[0]
    found = {key: int(n) for key, n in re.findall(r"^; (\w+): (\d+)\b", report, re.MULTILINE)}
    if not {"NumVgprs", "TotalNumSgprs", "ScratchSize", "LDSByteSize"} <= found.keys():
        return None, ("The compiler could not total its registers.",)
    vgprs, sgprs = found.get("TotalNumVgprs", found["NumVgprs"]), found["TotalNumSgprs"]
    shared_bytes = found["LDSByteSize"] + dynamic_shared_bytes
    held = occupancy(rules, vgprs, block_lanes, shared_bytes, sgprs)
    waves = int(held.waves_per_simd) if held.waves_per_simd.is_integer() else held.waves_per_simd
    caveat = "The registers leave out those of AMD's maths library, which it calls."
    return (
        KernelResources(vgprs, sgprs, shared_bytes, found["ScratchSize"], waves, held.limited_by),
        (caveat,) if symbol in code.lacks_library else (),
    )


def _stand_in(call: re.Match[str]) -> str:
    """One instruction in place of a library call, which still depends on its first argument."""
    result, given, argument = call[1], call[2], call[3] or "zeroinitializer"
    if result != given:  # such as `dot`
        return f"= extractelement {given} {argument}, i32 0"
    return f"= fmul {result} {argument}, {argument}" if call[3] else f"= freeze {result} poison"
