"""Runs the clang of the `inspect` extra, which builds each kernel three ways.

The literal build keeps every access and branch as written, since an optimiser assumes that there
are no faults and would hide them. The optimised build does what a GPU would, and is counted. The
third is for `resources.py`, which takes it on to an AMD card's machine code.
"""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from drillroof.errors import DrillroofError, UsageError
from drillroof.waves.build.source import KernelSource
from drillroof.waves.results import SourceError
from drillroof.waves.rules import CardRules

Language = Literal["hip", "cuda", "opencl"]
LANGUAGES: dict[str, Language] = {
    ".hip": "hip",
    ".cpp": "hip",
    ".cu": "cuda",
    ".cuh": "cuda",
    ".cl": "opencl",
}
_DEADLINE_S = 30
MOST_ERRORS = 10
MATRIX = "matrix instructions"

# Everything at -O1 but inlining and the pass that turns variables into values.
_SKIPPED_PASSES = """simplifycfg early-cse ipsccp called-value-propagation globalopt instcombine
    function-attrs infer-address-spaces reassociate loop-simplify lcssa memcpyopt sccp bdce adce
    loop-instsimplify loop-simplifycfg licm loop-rotate simple-loop-unswitch loop-idiom indvars
    loop-deletion loop-unroll-full deadargelim float2int loop-distribute loop-vectorize
    infer-alignment loop-load-elim vector-combine loop-unroll loop-sink instsimplify div-rem-pairs
    tailcallelim libcalls-shrinkwrap amdgpu-lower-kernel-attributes"""
_ALWAYS_SKIPPED = """amdgpu-promote-alloca-to-vector amdgpu-simplifylib amdgpu-attributor
    amdgpu-uniform-intrinsic-combine amdgpu-printf-runtime-binding loop-idiom"""
_MESSAGE = re.compile(r"^(.*?):(\d+):(\d+): (?:fatal )?(error|note): (.*)", re.MULTILINE)
_UNSUPPORTED = {
    r"\basm\b": "inline assembly",
    r"wmma|mfma|nvcuda|mma_sync": MATRIX,
    r"[tT]exture|'tex\dD|'surf\dD|image\dd": "textures",
    r"'(malloc|free|clock|clock64)'": "a heap or a clock",
    r"this_grid|grid_group|cluster": "groups that are wider than a block",
    r"'(cub|hipcub|rocprim|thrust|cutlass|cute|curand\w*|hiprand\w*)'": "this library",
}


def available() -> bool:
    """Whether the `inspect` extra is installed."""
    return find_spec("ziglang") is not None


def require_clang() -> Path:
    """The program that holds clang, or an error that says how to get it."""
    spec = find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise DrillroofError(
            "Running a kernel lane by lane needs the inspect extra, which holds a compiler. "
            'In your clone of drillroof, run: pip install ".[all]"'
        )
    return Path(spec.origin).with_name("zig.exe" if sys.platform == "win32" else "zig")


def language_of(path: Path) -> Language:
    if language := LANGUAGES.get(path.suffix.lower()):
        return language
    raise UsageError(
        f"{path}: the suffix gives the language. Name the file with one of {', '.join(LANGUAGES)}."
    )


def refusal(what: str) -> str:
    return f"the engine cannot run {what}. Inspect a version of the kernel that does without."


class Compiler:
    """Builds one source file for one card."""

    def __init__(
        self, text: str, path: Path, language: Language, rules: CardRules, options: Sequence[str]
    ) -> None:
        folders = [Path(each[2:]) for each in options if each.startswith("-I")]
        self.source = KernelSource(text, path, folders)
        # These follow the shipped header, which a macro such as `N` would otherwise break.
        macros = re.findall(r"(?:^|\n)-D\s*([^=\s]+)(=.*)?", "\n".join(options))
        defines = "".join(f"#define {name} {value[1:] if value else 1}\n" for name, value in macros)
        self._prelude = f'#line 1 "-D"\n{defines}\n#line 1 "<stdin>"\n'
        self.language, self.rules = language, rules
        # An NVIDIA card borrows the front end of an AMD one whose waves are as wide.
        self._target = rules.architecture if rules.vendor == "amd" else "gfx1100"
        self._flags = (*self._language_flags(), "-w", "-ferror-limit=0", "-emit-llvm")

    def _language_flags(self) -> list[str]:
        folder, amd = Path(__file__).parent, self.rules.vendor == "amd"
        flags = ["-nogpulib", "-nostdinc", f"-D__WAVE_LANES={self.rules.wave_lanes}"]
        if self.language == "opencl":
            flags += ["-x", "cl", "-cl-std=CL2.0", "-cl-no-stdinc", "-target", "amdgcn-amd-amdhsa"]
            flags += [f"-mcpu={self._target}", "-Xclang", "-fdeclare-opencl-builtins"]
            return [*flags, "-include", str(folder / "opencl.h"), *_opencl_type_macros()]
        flags += ["-x", "hip", "-std=c++20", f"--offload-arch={self._target}", "-nogpuinc"]
        flags += ["--target=x86_64-linux-gnu"]  # the host sets the width of `long`
        flags += ["--cuda-device-only", "-Wno-register", "-Wno-c++11-narrowing"]
        flags += ["-D__HIP_PLATFORM_AMD__" if amd else "-D__HIP_PLATFORM_NVIDIA__"]
        if self.language == "cuda":
            version = "80" if amd else self.rules.architecture.removeprefix("sm_")
            flags += ["-D__CUDACC__", f"-D__CUDA_ARCH__={version}0", "-D__CUDACC_VER_MAJOR__=12"]
            flags += ["-DCUDART_VERSION=12000", "-DCUDA_VERSION=12000"]
        return [*flags, "-include", str(folder / "hip.h")]

    @property
    def _text(self) -> str:
        return self._prelude + self.source.text

    def literal(self) -> str:
        """The IR as written. Cuts out what does not compile, so call it before the others."""
        flags = (*self._flags, "-O1", "-g", "-Xclang", "-disable-lifetime-markers")
        flags += (*_readable(_SKIPPED_PASSES),)
        while True:
            output, log = run_clang(flags, self._text)
            if output:
                return output
            errors = _errors(log)
            if self.language == "opencl" or not self.source.cut_out(errors):
                found = [self.source.problem(line, text) for line, _, text in errors]
                raise SourceError(
                    self.source.file, found[:MOST_ERRORS] or [(None, log.strip()[:500])]
                )

    def optimised(self) -> str:
        """The IR that is counted. Accesses stay apart, to be merged by the card's own rules."""
        flags = ["-O3", "-gline-tables-only", "-fno-slp-vectorize", "-fno-vectorize"]
        flags += [*_readable(""), *_llvm("pick-merged-source-locations", "replexitval=never")]
        if self.rules.vendor == "nvidia":
            flags += _llvm("amdgpu-unroll-runtime-local=false")
        output, log = run_clang((*self._flags, *flags), self._text)
        if not output:
            raise SourceError(self.source.file, [(None, log.strip()[:500])])
        return output

    def native(self) -> str:
        """The IR with no allowance made for the engine, or nothing if that fails."""
        return run_clang((*self._flags, "-O3"), self._text)[0]


def _llvm(*options: str) -> list[str]:
    return [word for option in options for word in ("-mllvm", f"-{option}")]


def _readable(skipped_passes: str) -> list[str]:
    """Flags for IR that the engine can run: one function for a kernel, with its names kept."""
    skipped = ",".join(f"{skipped_passes} {_ALWAYS_SKIPPED}".split())
    inline = ("inline-all-viable-calls", "amdgpu-inline-max-bb=0")
    return ["-fno-discard-value-names", *_llvm(*inline, f"opt-disable={skipped}")]


def _opencl_type_macros() -> list[str]:
    """`as_int4`, `convert_float`, `vload4` and their kin, which a macro cannot define."""
    macros = []
    for count in ("", "2", "3", "4", "8", "16"):
        for base in "char uchar short ushort int uint long ulong half float double".split():  # noqa: SIM905
            name, convert = base + count, "__builtin_convertvector" if count else "__CAST"
            macros += [f"-Das_{name}(x)=__builtin_astype((x),{name})"]
            macros += [f"-Dconvert_{name}(x)={convert}((x),{name})"]
        if count:
            macros += [f"-Dvload{count}(i,p)=__VLOAD({count},i,p)"]
            macros += [f"-Dvstore{count}(v,i,p)=__VSTORE({count},v,i,p)"]
    return macros


@lru_cache(maxsize=256)
def run_clang(flags: tuple[str, ...], text: str) -> tuple[str, str]:
    """Clang's output, which is empty if it failed, and its messages."""
    command = [str(require_clang()), "clang", *flags, "-S", "-fno-caret-diagnostics"]
    try:
        done = subprocess.run(
            [*command, "-o", "-", "-"],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DEADLINE_S,
            env=os.environ | {"LLVM_DISABLE_CRASH_REPORT": "1", "LLVM_DISABLE_SYMBOLIZATION": "1"},
        )
    except subprocess.TimeoutExpired:
        raise DrillroofError(
            f"The compiler took over {_DEADLINE_S} s. Unroll less, or simplify the templates."
        ) from None
    return done.stdout if done.returncode == 0 else "", done.stderr


def _errors(log: str) -> list[tuple[int, int, str]]:
    """Each error's line, column and message. One inside a shipped header goes to its first use."""
    errors, unplaced = [], ""
    for file, line, column, severity, message in _MESSAGE.findall(log):
        if severity == "error":
            message = re.sub(r"; did you mean '__(vector|library).*", "", message)
            unsupported = [what for sign, what in _UNSUPPORTED.items() if re.search(sign, message)]
            unplaced = f"{message}: {refusal(unsupported[0])}" if unsupported else message
        if unplaced and file == "<stdin>":
            errors.append((int(line), int(column), unplaced))
            unplaced = ""
    return errors
