from pathlib import Path

import numpy as np
import pytest

from drillroof.bench.worker.case import make_case
from drillroof.bench.worker.problem_module import load_module
from drillroof.errors import DrillroofError
from drillroof.kernels.problem import INTEGERS, RANDOM, ProblemFile, Recipe, built_in_problems

MODULE = """\
FORMAT = 1
SIZES = {"n": 8}
INPUTS = {"x": ["n"]}
OUTPUTS = {"y": ["n"]}
FLOPS = "n"
BYTES = "8*n"
def reference(x):
    return {"y": x * x}
"""


def built_in(name):
    path = built_in_problems()[name]
    return ProblemFile(path, path.read_text())


@pytest.mark.parametrize(
    ("added", "says"),
    [
        ("FORMAT = 3", "FORMAT 3 is newer"),
        ("del FORMAT", "FORMAT is missing"),
        ("del BYTES", "missing required field `BYTES`"),
        ("del reference", '"reference" is not a function'),
        ("SIZES = {'n': 0}", "SIZES"),
        ("TOLERENCE = 1e-3", 'Did you mean "TOLERANCE"'),
        ("TOLERANCE = 2", "TOLERANCE"),
        ("FLOPS = '2*m'", 'FLOPS: "m" is not defined'),
        ("FLOPS = '2*'", "FLOPS: cannot read"),
        ("BYTES = 0", "BYTES at least 1"),
        ("GROW = {'m': 9}", 'GROW names "m"'),
        ("SCALARS = {'x': 1.0}", '"x" names two things'),
        ("INPUTS = {'y': [3]}", "one shape in INPUTS"),
        ("REPEATS = {'n': 3}; OUTPUTS = {'y': [1]}", "not an axis"),
        ("TYPES = {'x': 'fp16'}", "TYPES needs format 2"),
        ("FORMAT = 2; TYPES = {'x': 'fp61'}", '"fp61", which is not a type'),
        ("FORMAT = 2; TYPES = {'z': 'fp16'}", "not a buffer or a scalar"),
        ("FORMAT = 2; TYPES = {'y': 'uint8'}", "uint8 cannot hold"),
        ("FORMAT = 2; CEILING = 'fp16-matrix'", 'Did you mean "fp16_matrix"'),
        ("FORMAT = 2; SIGNED = ['x']", "not in SCALARS"),
        ("FORMAT = 2; SCALARS = {'s': 300}; TYPES = {'s': 'int8'}", "s does not fit int8"),
        ("FORMAT = 2; make_inputs = lambda: {'y': 0}", "a dict with some of x"),
        ("FORMAT = 2; make_inputs = lambda: {'x': [1]}", "shape (1,), and INPUTS says (8,)"),
        ("x = (", "mine.py:9: SyntaxError"),
        ("x = '\0'", "null bytes"),
        ("import no_such_thing", "mine.py:9: ModuleNotFoundError"),
        ("raise SystemExit", "mine.py:9: SystemExit"),
        ("def reference(x): return 1 / 0", "mine.py:9: ZeroDivisionError"),
        ("def reference(z): pass", "'z'"),
        ("def reference(x): return x", "Return a dict with the keys y"),
        ("def reference(x): return {'y': x[1:]}", "shape (7,), and OUTPUTS says (8,)"),
        ("def reference(x): return {'y': x + float('nan')}", "a NaN"),
    ],
)
def test_a_faulty_module_is_named_with_its_fault(added, says):
    with pytest.raises(DrillroofError, match=r"^mine\.py") as caught:
        make_case(ProblemFile(Path("mine.py"), MODULE + added), {"n": 8}, Recipe(RANDOM))
    assert says in str(caught.value)


@pytest.mark.parametrize(
    ("name", "sizes", "flops", "bytes_moved"),
    [
        ("saxpy", {"n": 10}, 20, 120),
        ("sum", {"n": 10}, 10, 44),
        ("transpose", {"rows": 3, "cols": 5}, 0, 120),
        ("points", {"n": 10}, 180, 240),
        ("chain", {"n": 10}, 50, 80),
        ("softmax", {"rows": 3, "cols": 5}, 75, 120),
        ("gemm", {"m": 2, "n": 3, "k": 5}, 60, 124),
        ("attention", {"heads": 2, "s": 10}, 26_600, 10_240),
        ("divergence", {"n": 10, "steps": 7}, 140, 80),
        ("occupancy", {"n": 10}, 10, 80),
    ],
)
def test_a_built_in_problem_has_the_textbook_counts(name, sizes, flops, bytes_moved):
    problem = load_module(built_in(name)).problem
    assert (problem.flops.value(sizes), problem.bytes.value(sizes)) == (flops, bytes_moved)
    assert "drillroof" not in problem.file.text


@pytest.mark.parametrize("name", sorted(built_in_problems()))
def test_a_repeated_answer_is_the_answer_to_the_repeated_inputs(name):
    file = built_in(name)
    module = load_module(file)
    problem = module.problem
    sizes = {k: 2 * problem.repeats[k] + 1 if k in problem.repeats else 5 for k in problem.sizes}
    case = make_case(file, sizes, Recipe(RANDOM))

    def repeated(buffer, block):
        lacking = zip(problem.shape(buffer, sizes), block.shape, strict=True)
        return np.pad(block, [(0, a - b) for a, b in lacking], "wrap").astype(np.float64)

    inputs = {k: repeated(k, v) for k, v in case.inputs.items()}
    for buffer, whole in module.call(module.reference, sizes | case.scalars | inputs).items():
        np.testing.assert_allclose(repeated(buffer, case.expected[buffer]), whole, 1e-6, 1e-12)


def test_a_long_sum_of_integers_is_exact_and_far_from_overflowing_a_mantissa():
    case = make_case(built_in("sum"), {"n": 2**28}, Recipe(INTEGERS))
    assert case.allowed["total"] == 0
    assert abs(case.expected["total"]) < 2**22


def test_the_closed_form_of_divergence_is_its_loop():
    case = make_case(built_in("divergence"), {"n": 8, "steps": 2048}, Recipe(RANDOM))
    a, b = case.scalars["a"], case.scalars["b"]
    slopes, shifts = np.array([a, a, -a, -a] * 2), np.array([b, -b, b, -b] * 2)
    value = case.inputs["x"].astype(np.float64)
    for _ in range(2048):
        before, value = value, slopes * value + shifts
    np.testing.assert_allclose(case.expected["y"], value, rtol=1e-6)
    assert (abs(before - case.expected["y"]) > case.allowed["y"]).any()


def test_format_1_may_use_the_names_of_format_2_for_its_own_ends():
    text = MODULE + "TYPES = [float]; CEILING = 6.0; make_inputs = lambda: 1 / 0"
    case = make_case(ProblemFile(Path("mine.py"), text), {"n": 8}, Recipe())
    assert case.inputs["x"].dtype == np.float32
