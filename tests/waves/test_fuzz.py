"""Seeded, random inputs for each reader. Only a result or drillroof's own error may come out."""

import random
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from drillroof.cli.commands import inspect
from drillroof.errors import DrillroofError
from drillroof.waves.build.ir import IrModule
from drillroof.waves.build.source import KernelSource
from drillroof.waves.lanes.bare import run_bare
from drillroof.waves.lanes.engine import Seeded
from tests.waves.running import program

FEATURES = (Path(__file__).parent / "features.cu").read_text()


def scrambled(text, rng, odd):
    """The text with a few words dropped, repeated or replaced."""
    words = re.findall(r"[\w.%@!]+|\s+|.", text)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(words))
        words[at] = rng.choice(["", words[at] * 2, rng.choice(words), rng.choice(odd)])
    return "".join(words)


def test_a_scrambled_source_keeps_its_lines_however_it_is_cut(seed=1):
    rng = random.Random(seed)
    odd = [*"{};()<>\"'\\\0\f", "/*", 'R"(', "\n#line 9\n", '\n#line 3 "a"\n', "\n#pragma once\n"]
    for _ in range(100):
        text = scrambled(FEATURES[rng.randrange(len(FEATURES)) :][:1500] + "\n", rng, odd)
        source = KernelSource(text, Path("kernel.cu"))
        source.instantiate(rng.choice([None, "k<3>"]))
        lines = source.text.count("\n")
        source.cut_out([(rng.randint(1, lines), rng.randint(1, 200), "no 'y'") for _ in range(3)])
        assert source.text.count("\n") == lines
        assert all(line is None or line <= text.count("\n") + 1 for line, _ in source.why_cut("y"))


def test_a_scrambled_instruction_is_read_or_is_unknown(seed=1):
    rng, text = random.Random(seed), program(FEATURES, "gfx942").literal.text
    types = "\n".join(re.findall(r"^%.* = type .*", text, re.MULTILINE))
    lines = sorted({*re.findall(r"^  [%a-z].*", text, re.MULTILINE)})
    odd = [*'()[]{}<>,="', "i0", "i999", "0x", "-1", "splat", "label", "inrange", "align"]
    body = [
        scrambled(line.strip(), rng, odd).partition(":")[0] for line in rng.choices(lines, k=1500)
    ]
    body = "".join(f"  %v = {line.rpartition('= ')[2]}\n" for line in body)
    module = IrModule(f"{types}\ndefine amdgpu_kernel void @k() #0 {{\nentry:\n{body}}}\n")
    _, blocks = module.function("k")
    assert {"unknown", "load", "call"} <= {found.op for found in blocks["%entry"]}


SCALARS = "bool,char,short,unsigned,long,float,double,half,__bf16,float3,char4,__int128,Colour"


def test_a_random_signature_has_the_compilers_own_sizes(seed=1):
    rng, types = random.Random(seed), SCALARS.split(",")
    source = "enum class Colour : char { red };\n"
    for n in range(20):
        endings = ["", "", "[3]", "[2][2]", "[0]"]
        fields = [
            f"{rng.choice(types)} f{i}{rng.choice(endings)};" for i in range(rng.randint(0, 3))
        ]
        fields += rng.sample(["int bits : 3;", "static int count;", "void f();", "", "", ""], 1)
        kind = rng.choice(["struct", "struct", "union", "struct __attribute__((packed))"])
        source += f"{kind} S{n} {{ {' '.join(fields)} }};\n"
        types.append(f"S{n}")
        element, value = rng.choice(types[-4:]), rng.choice(types)
        source += f"__global__ void k{n}(int* y, const {element}* p, {value} v)"
        source += "{ *y = sizeof *p; }\n"
    ran = 0
    for name in program(source).kernel_names:
        with suppress(DrillroofError):
            kernel, size = program(source).kernel(name), np.zeros(1, "i4")
            rest = [1] * len(kernel.parameters[2:])
            kernel.launch([1], [1], [size, Seeded(), *rest], count=False)
            assert kernel.parameters[1].element_bytes == max(size[0], 1)
            ran += 1
    assert ran > 5


def expression(rng, depth):
    """Arithmetic on the unsigned a, b and c that has no undefined result."""
    if not depth:
        return rng.choice(["a", "b", "c", "own[a % 4]", f"{rng.getrandbits(rng.choice([3, 32]))}u"])
    x, y = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    narrow = rng.choice(["int8_t", "uint8_t", "short", "int"])
    forms = [f"{x} {op} {y}" for op in ("+", "-", "*", "&", "|", "^", "<", "==")]
    forms += [f"{x} << {y} % 32", f"({narrow}){x} >> {y} % 32", f"{x} % ({y} | 1)"]
    forms += [f"({narrow}){x} {op} (long)(int)({y} | 1)" for op in ("/", "%", "<")]
    forms += [f"{x} > {y} ? {x} : c", f"(uint64_t){x} * {y} >> 29", f"__builtin_popcount({x})"]
    forms += [f"(int)((short){x} / 7.0f)", f"{x} << 5 | {x} >> 27"]
    return f"(unsigned)({rng.choice(forms)})"


def statements(rng, depth, jumps=("return a;",)):
    said = []
    for _ in range(rng.randint(1, 3)):
        value, place = expression(rng, 2), rng.choice(["a", "b", "c", "own[b % 4]"])
        in_loop = statements(rng, depth - 1, ("break;", "continue;", "return b;")) if depth else ""
        one, other = (statements(rng, depth - 1, jumps) if depth else "" for _ in range(2))
        forms = [f"{place} += {value};", f"if ({value} % 7 == 0) {rng.choice(jumps)}"]
        forms += [
            f"if ({value} & 1) {{ {one} }} else {{ {other} }}",
            f"for (unsigned i = 0, n = {value} % 4; i < n; i++) {{ c += i; {in_loop} }}",
            f"switch ({value} % 4) {{ case 0: {one} case 1: b++; break; case 2: {other} }}",
        ] * depth
        said.append(rng.choice(forms))
    return " ".join(said)


def test_a_random_program_gives_what_clang_works_out_while_compiling(seed=1):
    rng, source = random.Random(seed), ""
    for n in range(6):
        source += f"""constexpr unsigned f{n}(unsigned t) {{
            unsigned a = t * 2654435761u, b = ~t, c = t / 3, own[4] = {{t, 1, 2, 3}};
            {statements(rng, 2)} return a ^ b * 3 ^ c * 5 ^ own[t % 4]; }}
        __device__ constexpr unsigned key{n}[] = {{ {",".join(f"f{n}({t})" for t in range(40))} }};
        __global__ void k{n}(unsigned* y) {{
            y[threadIdx.x] = f{n}(threadIdx.x), y[40 + threadIdx.x] = key{n}[threadIdx.x]; }}
        """
    for n in range(6):
        kernel = program(source).kernel(f"k{n}")
        # Only the literal build writes buffers, so the other takes its place in turn.
        for kernel._literal in (kernel._literal, kernel._optimised[0]):  # noqa: B020
            y = np.zeros((2, 40), "u4")
            assert not kernel.launch([1], [40], [y], count=False).faults
            assert y[0].tolist() == y[1].tolist()


def test_a_random_launch_runs_or_is_refused(run, monkeypatch, seed=1):
    source = """__global__ void k(float* y, char n, unsigned long m, half a, bool b) {
        extern __shared__ int s[];
        y[threadIdx.x * m] = s[n] = a + b; }"""

    def in_this_process(launch, card, **_):
        run_bare(launch, source, card.rules)
        raise DrillroofError("It ran.")

    monkeypatch.setattr(inspect, "inspect_source", in_this_process)
    rng, outcomes = random.Random(seed), set()
    odd = ["", "0", "-1", "1.5", "2,2", "1x2x3", "1,1,1,1", "1e400", "1e300", "nan", "inf", "2^64"]
    odd += ["2^63", "0x7f", "9" * 400, "9" * 5000, "true", "1/0", "4 KiB", "٣", "=", "1e-400"]
    for _ in range(120):
        given = dict.fromkeys(["--grid=", "--block=", "--shared="], "8")
        given |= {f"--arg={name}=": "1" for name in "ynmab"}
        given |= {key: rng.choice(odd) for key in rng.sample(sorted(given), rng.randint(1, 2))}
        result = run("inspect", "k.cu", "--gpu", "h100", *map("".join, given.items()))
        outcomes.add((result.exit_code, "It ran." in result.stderr))
    assert outcomes == {(1, True), (2, False)}
