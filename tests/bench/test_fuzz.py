"""Every file that a kernel's author writes, damaged at random: a result, or drillroof's own error.

Set FUZZ_SEEDS to a range such as 100-200 for a longer run.
"""

import os
import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from drillroof.bench import ladder_run
from drillroof.bench.counting import device_like
from drillroof.bench.messages import BuildError
from drillroof.bench.worker.case import make_case
from drillroof.bench.worker.cpp import build_device_code
from drillroof.bench.worker.problem_module import load_module
from drillroof.errors import DrillroofError
from drillroof.headers import with_headers
from drillroof.kernels.kernel import BuildOrder, Kernel
from drillroof.kernels.ladder import list_ladders
from drillroof.kernels.manifest import files_of, load_manifest
from drillroof.kernels.problem import ProblemFile, Recipe
from drillroof.waves.cards import flagship

pytestmark = pytest.mark.parametrize(
    "seed", range(*map(int, os.environ.get("FUZZ_SEEDS", "0-1").split("-")))
)

AS_WRITTEN = Path(__file__).with_name("as_written")
TOKEN = re.compile(r"\w+|.", re.DOTALL)
VALUES = (
    *("0", "-1", "1.5", "1e400", "2147483648", "9" * 30, "nan", "true", "[]", "[[1]]", "{}", '""'),
    *('"n"', '"x"', '"n/0"', '"-n"', '"n^n^n"', '"1e308*n"', '"log2(0)"', "\"'n'\"", '"é\\u0000"'),
    *('"n > 1"', '"x.y"', '".."', '"."', '"-I"', '"-I ."', '"own.py"', '"1e-320"'),
)
DECLARED = {
    "FORMAT": "2",
    "SIZES": '{"n": 8, "k": 3}',
    "GROW": '{"n": 64}',
    "INPUTS": '{"x": ["n", "k"]}',
    "OUTPUTS": '{"y": ["n"]}',
    "SCALARS": '{"a": (1, 2)}',
    "SIGNED": '["a"]',
    "TYPES": '{"x": "fp16", "a": "int32"}',
    "CEILING": '"fp16"',
    "FLOPS": '"n*k"',
    "BYTES": '"4*n*k"',
    "REQUIRES": '"n > 0"',
    "REPEATS": '{"n": 5, "k": 2}',
    "SUMS_OVER": '"k"',
    "TOLERANCE": "1e-3",
    "AWKWARD": '{"zeros": lambda x: x.fill(0)}',
    "make_inputs": 'lambda x: {"x": x / 2}',
    "error_scale": 'lambda x: {"y": 1}',
    "reference": 'lambda x, a: {"y": a * x.sum(axis=1)}',
    "__doc__": '"A sum."',
}
PYTHON_VALUES = (*VALUES, "None", "True", "(1, 1e400)", "print", "1j", '"uint64"', '"bf16"', '"k"')


def damaged(rng, text, insertions):
    """The text with one to three tokens dropped, doubled or replaced."""
    tokens = TOKEN.findall(text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice(["", tokens[at] * 2, rng.choice(tokens), rng.choice(insertions)])
    return "".join(tokens)


def with_another_value(rng, text, values):
    """The text with one number or string replaced, which leaves its syntax sound."""
    found = rng.choice([*re.finditer(r'"[^"\n]*"|\b\d+\b', text)])
    return text[: found.start()] + rng.choice(values) + text[found.end() :]


def test_manifests(seed, tmp_path):
    rng, device, path = random.Random(seed), device_like(flagship()), tmp_path / "kernel.toml"
    rungs = [rung.manifest for ladder in list_ladders() for rung in ladder.rungs]
    (tmp_path / "k.cl").write_text("")
    extra = 'source = "k.cl"\noptions = ["-I a"]\ncolumn_major = []\nrequires = "1 < 2"'
    planned = 0
    for _ in range(200):
        rung = rng.choice([each for each in rungs if not each.table.requires])
        text = re.sub(r"(?m)^column_major.*", "", rung.path.read_text(encoding="utf-8"))
        text = re.sub(r"(?m)^source = .*", extra, text)
        change = rng.choice([damaged, with_another_value, with_another_value])
        path.write_text(change(rng, text, VALUES), encoding="utf-8")
        assert files_of(path)[0] == path
        with suppress(DrillroofError):
            manifest = load_manifest(path)
            kernel = Kernel(manifest, load_module(manifest.problem_file).problem, device)
            sizes = kernel.problem.sizes
            kernel.obstacle(sizes), kernel.working_set_bytes(sizes)
            planned += all(grid.items >= 1 for grid in kernel.grids(sizes))
    assert planned


def test_problem_modules(seed):
    rng, made = random.Random(seed), 0
    for _ in range(200):
        declared = dict(DECLARED)
        key = rng.choice([*declared])
        whole = rng.random() < 0.3
        declared[key] = (
            rng.choice(PYTHON_VALUES)
            if whole
            else with_another_value(rng, declared[key], PYTHON_VALUES)
        )
        file = ProblemFile(Path("own.py"), "\n".join(f"{k} = {v}" for k, v in declared.items()))
        with suppress(DrillroofError):
            problem = load_module(file).problem
            if problem.host_bytes(problem.sizes) < 2**20:
                for recipe in (
                    Recipe(),
                    Recipe(negative=problem.signed),
                    *map(Recipe, problem.awkward),
                ):
                    made += "y" in make_case(file, problem.sizes, recipe).expected
    assert made


def test_headers(seed, tmp_path):
    rng, names = random.Random(seed), ["main.cl", "a.h", "b.h"]
    pieces = [*(f'\n#include "{name}"\n' for name in [*names, ".", "\0", "none.h"]), "\n#endif\n"]
    pieces += ["\n#pragma once\n", "\n#include <a.h>", "/*", "*/", "//", '"', "'", "\\", "\n", "é"]
    for _ in range(100):
        for name in names:
            text = "".join(rng.choices(pieces, k=rng.randrange(10)))
            (tmp_path / name).write_text(f"{text}\nend of {name}", encoding="utf-8")
        with suppress(DrillroofError):
            whole, headers = with_headers(tmp_path / "main.cl", [tmp_path])
            assert all(
                f"end of {name}" in whole for name in ["main.cl", *(h.name for h in headers)]
            )


def test_cpp_sources_and_their_compilers_logs(seed):
    rng, built = random.Random(seed), 0
    source = load_manifest(AS_WRITTEN / "kernel.toml").source

    def build(text):
        line = rng.randrange(60)
        logs = [
            f"device_code:{line}:{rng.randrange(200)}: error: no",
            f"device_code({line}): error: no",
        ]
        if rng.random() < 0.5:
            raise BuildError(rng.choice([*logs, "killed"]))

    for _ in range(100):
        code = damaged(rng, source, [*"{}()<>[];,\"'#\\", "/*", "//", "\n#line 1 x\n"])
        with suppress(DrillroofError):
            order = BuildOrder(AS_WRITTEN / "transpose.cu", code, code, ("transpose<1>",))
            built += "transpose<1>" in build_device_code(order, "", build)[1]
    assert built


def test_kept_sizes(seed, home):
    rng = random.Random(seed)
    ladder_run.remember("key", {"n": 4})
    path = home / "ladder-sizes.json"
    text = path.read_text()
    for _ in range(100):
        path.write_text(rng.choice([damaged, with_another_value])(rng, text, VALUES), "utf-8")
        assert all(size >= 1 for size in (ladder_run.recall("key") or {}).values())
