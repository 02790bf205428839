import json
import random
import re
import shlex
import subprocess
import sys

import pytest

from drillroof.operators.library import operators
from drillroof.operators.model_step import STEPS
from drillroof.operators.models import models

LLAMA_70B = (
    "llm-decode layers=80 d_model=8192 d_ff=28672 heads=64 kv_heads=8 head_dim=128 vocab=128256"
)
TINY_LLM = (
    "llm-decode layers=2 d_model=8 d_ff=16 heads=4 kv_heads=2 head_dim=3 vocab=10 batch=5 context=7"
)


@pytest.fixture
def figures(run):
    def calc(line):
        result = run("calc", *shlex.split(line), "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return calc


@pytest.fixture
def text(run):
    return lambda line: " ".join(run("calc", *shlex.split(line)).stdout.split())


@pytest.mark.parametrize(
    ("line", "flops", "moved"),
    [
        ("relu n=10", 10, 80),
        ("add n=10 --dtype fp64", 10, 240),
        ("saxpy n=10 --dtype fp16", 20, 60),
        ("sum n=10", 10, 44),
        ("dot n=10 --dtype int8", 20, 21),
        ("chain n=10 ops=3", 30, 80),
        ("chain n=10 ops=3 fused=0", 30, 240),
        ("softmax rows=2 cols=3", 30, 48),
        ("softmax rows=2 cols=3 fused=0", 30, 120),
        ("gemm m=2 n=3 k=5", 60, 124),
        ("GEMM M=2 N=3 K=5 batch=7 read_c=1 --dtype FP8", 420, 259),
        ("conv2d n=2 h=3 w=5 c=7 k=11 r=3 --dtype bf16", 41580, 2466),
        ("attention s=10 d=4", 2100, 640),
        ("attention s=10 d=4 causal=1", 1050, 640),
        ("attention s=10 d=4 causal=1 fused=0", 2100, 2240),
        ("attention s=10 d=4 causal=1 q=3 heads=6 kv_heads=2 batch=5", 16065, 6080),
        ("attention s=4096 q=2048 d=128 heads=32 causal=1", 104_085_848_064, 201_326_592),
        ("attention s=10 d=4 d_v=2 kv_bytes=fp8", 1700, 300),
        ("attention s=10 d=4 backward=1", 4500, 1280),
        ("attention s=10 d=4 backward=1 fused=0", 3700, 4080),
        ("attention s=10 d=4 q=2 causal=1 window=3", 126, 192),
        ("gemm m=2 n=3 k=5 bias=1", 66, 136),
        ("gemm m=2 n=3 k=5 weight_bytes=int4 out_bytes=4 --dtype bf16", 60, 51.5),
        ("gemm m=2 n=3 k=5 backward=1 --dtype tf32", 120, 248),
        ("gemm m=2 n=3 k=5 backward=1 grads=1 --dtype fp6", 60, 23.25),
        ("conv2d n=1 h=8 w=8 c=4 k=6 r=3 s=1 stride=2 groups=2", 1152, 1552),
        ("elementwise n=10 ops=3 reads=2.5 writes=2", 30, 180),
        ("elementwise n=10 ops=0 reads=0 out_bytes=bf16", 0, 20),
        ("copy n=10 out_bytes=fp4", 0, 45),
        ("reduce rows=2 cols=3 ops=2", 12, 32),
        ("softmax rows=2 cols=3 backward=1", 24, 72),
        ("layernorm rows=2 cols=3", 48, 72),
        ("layernorm rows=2 cols=3 backward=1", 78, 108),
        ("rmsnorm rows=2 cols=3", 24, 60),
        ("rmsnorm rows=2 cols=3 backward=1", 54, 96),
        ("batchnorm rows=2 cols=3 training=0", 12, 96),
        ("batchnorm rows=2 cols=3 backward=1", 54, 132),
        (TINY_LLM, 14240 + 3360, 5696 + 3360),
        (f"{TINY_LLM} weight_bytes=0.5 kv_bytes=1 read_embedding=1", 15040 + 3360, 752 + 840),
        ("custom 'flops=17 GFLOP' bytes=2MiB", 17e9, 2097152),
        ("custom flops=0 bytes=8", 0, 8),
        ("relu n=1.1k", 1100, 8800),
    ],
)
def test_each_operators_counts(figures, line, flops, moved):
    expected = {
        "flops": flops,
        "bytes": moved,
        "intensity": flops / moved,
        "gpu": None,
        "ceiling": None,
        "ridge": None,
        "bound": None,
        "attainable_flops_per_s": None,
        "least_time_s": None,
        "warnings": [],
    }
    assert figures(line).items() >= expected.items()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("saxpy n=2^28", {"intensity": 0.167, "ridge": 15, "bound": "memory"}),
        ("relu n=2^28", {"intensity": 0.125}),
        ("sum n=2^28", {"intensity": 0.25}),
        ("chain n=2^28 ops=5 fused=0", {"intensity": 0.125, "attainable_flops_per_s": 500e9}),
        ("chain n=2^28 ops=5", {"intensity": 0.625, "attainable_flops_per_s": 2500e9}),
        ("softmax rows=8192 cols=8192 fused=0", {"intensity": 0.25}),
        ("softmax rows=8192 cols=8192", {"intensity": 0.625}),
        ("gemm m=8192 n=8192 k=8192", {"intensity": 1365, "ridge": 15, "bound": "compute"}),
        ("gemm m=8192 n=8192 k=8192 --dtype bf16", {"intensity": 2731, "ridge": 300}),
        (
            "gemm m=8192 n=8192 k=128 --dtype bf16",
            {"intensity": 124, "attainable_flops_per_s": 496e12, "bound": "memory"},
        ),
        ("gemm m=8192 n=8192 k=128 --dtype bf16 --ceiling fp32", {"bound": "compute"}),
        ("add n=4096", {"least_time_s": 12.3e-9}),
        ("add n=4096 --level l2", {"least_time_s": 4.096e-9, "ridge": 5}),
        ("custom flops=40e9 bytes=1e9 --time 5ms", {"share_of_roof": 0.1333, "bound": "neither"}),
        ("attention s=512 d=128 fused=0 --dtype bf16", {"intensity": 51.7}),
        (
            "attention s=8192 d=128 fused=0 --dtype bf16",
            {"intensity": 63.6, "least_time_s": 136e-6},
        ),
        ("attention s=2^30 d=128 fused=0 --dtype bf16", {"intensity": 64.6, "bound": "memory"}),
        ("attention s=512 d=128 --dtype bf16", {"intensity": 258}),
        ("attention s=8192 d=128 --dtype bf16", {"intensity": 4136, "least_time_s": 28.9e-6}),
        ("attention s=594 d=128 --dtype bf16", {"bound": "memory"}),
        ("attention s=595 d=128 --dtype bf16", {"bound": "compute"}),
        ("attention s=1188 d=128 causal=1 --dtype bf16", {"bound": "memory"}),
        ("attention s=1189 d=128 causal=1 --dtype bf16", {"bound": "compute"}),
        ("attention s=2^20 d=128 q=1 --dtype bf16", {"intensity": 1.01}),
        ("attention s=2^20 d=128 q=1 heads=64 kv_heads=8 --dtype bf16", {"intensity": 8.08}),
    ],
)
def test_the_core_cases_on_device_r(figures, line, expected):
    found = figures(f"{line} --gpu device-r")
    for key, value in expected.items():
        assert found[key] == (value if key == "bound" else pytest.approx(value, rel=0.003))


def test_llama_70b_has_its_published_parameter_count(text):
    # Meta's 70,553,706,496 includes 161 norms of 8,192, which are not counted.
    assert "= 70,552,387,584" in text(f"{LLAMA_70B} batch=1 context=1 read_embedding=1")


@pytest.mark.parametrize(
    ("context", "attention_s", "bound"), [(100, 0.008389, "compute"), (4096, 0.3436, "memory")]
)
def test_decode_adds_its_parts_and_takes_the_bound_of_the_longer(
    figures, context, attention_s, bound
):
    found = figures(f"{LLAMA_70B} batch=1024 context={context} --dtype bf16 --gpu device-r")
    assert found["least_time_s"] == pytest.approx(0.11862 + attention_s, rel=1e-3)
    assert found["bound"] == bound


@pytest.mark.parametrize(
    ("line", "ceiling", "stands_in"),
    [
        ("gemm m=8 n=8 k=8 --dtype fp8 --gpu h100", "fp8 matrix 1.98 PFLOP/s", False),
        ("gemm m=8 n=8 k=8 --dtype fp64 --gpu h100", "fp64 matrix 66.9 TFLOP/s", False),
        ("gemm m=8 n=8 k=8 --dtype fp64 --gpu v100", "fp64 7.8 TFLOP/s", False),
        ("gemm m=8 n=8 k=8 --dtype tf32 --gpu a100", "tf32 matrix 156 TFLOP/s", False),
        ("gemm m=8 n=8 k=8 --dtype fp4 --gpu b200", "fp4 matrix 9 PFLOP/s", False),
        ("gemm m=8 n=8 k=8 --dtype fp4 --gpu h100", "fp8 matrix 1.98 PFLOP/s", True),
        ("gemm m=8 n=8 k=8 --dtype int4 --gpu a100", "int8 matrix 624 TFLOP/s", True),
        ("relu n=8 --dtype fp64 --gpu h100", "fp64 33.5 TFLOP/s", False),
        ("gemm m=8 n=8 k=8 --gpu h100", "fp32 66.9 TFLOP/s", False),
        ("gemm m=8 n=8 k=8 --dtype fp16 --gpu 6900", "fp16 46.1 TFLOP/s", True),
        ("gemm m=8 n=8 k=8 --dtype fp8 --gpu a100", "fp32 19.5 TFLOP/s", True),
        ("relu n=8 --dtype fp16 --gpu a100", "fp16 78 TFLOP/s", False),
        ("relu n=8 --dtype bf16 --gpu a100", "fp32 19.5 TFLOP/s", True),
    ],
)
def test_the_ceiling_suits_the_operator_and_is_named(text, line, ceiling, stands_in):
    shown = text(line)
    assert f"(datasheet): {ceiling}" in shown
    assert ("stands in" in shown) == stands_in


def test_the_working_gives_formula_numbers_and_result(text):
    shown = text("gemm m=8192 n=8192 k=100 --dtype bf16 --gpu device-r")
    assert "FLOPs 2*batch*m*n*k = 2*1*8192*8192*100 = 13.4 GFLOP" in shown
    assert "Ridge 1.2 PFLOP/s / 4 TB/s = 300 FLOP/B" in shown
    assert "memory-bound: 97.6 < 300 FLOP/B" in shown
    assert not any(word in shown for word in ("launch", "cache", "near the ridge"))


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("add n=4096 --gpu device-r", "A launch (4 µs) takes 326 times as long"),
        ("add n=4096 --gpu h100", "A launch (taken as 5 µs)"),
        ("add n=2^22 --gpu device-r", "fit in the 64 MB last-level cache"),
        ("custom flops=20e9 bytes=1e9 --gpu device-r", "compute-bound, near the ridge"),
        ("custom flops=40e9 bytes=1e9 --gpu device-r --time 5ms", "- Occupancy:"),
        ("add n=2^22 --gpu device-r --time 6us", "DRAM is the wrong roof"),
        ("gemm m=4096 n=4096 k=4096 --gpu device-r --time 1ms", "ran on other units"),
        ("relu n=1e9 --gpu device-r --time 2ms", "Verdict memory-bound, at 4 TB/s"),
        ("attention s=512 d=128", "same ceiling as the products"),
    ],
)
def test_remarks(text, line, phrase):
    assert phrase in text(line)


def test_a_timing_adds_its_figures_with_or_without_a_roof(figures):
    line = "custom flops=0 bytes=8GB --time 4ms"
    timed = {"time_s": 4e-3, "flops_per_s": 0, "bytes_per_s": 2e12, "share_of_roof": None}
    assert figures(line).items() >= timed.items()
    placed = figures(f"{line} --peak '60 TFLOP/s' --bandwidth 2.5TB/s")
    assert (placed["share_of_roof"], placed["bound"]) == (pytest.approx(0.8), "memory")


def test_fp64_products_are_placed_under_the_matrix_peak(figures):
    found = figures("gemm m=8192 n=8192 k=8192 --dtype fp64 --gpu h200 --time 19ms")
    assert (found["gpu"], found["ceiling"]) == ("H200 SXM", "fp64_matrix")
    assert found["share_of_roof"] == pytest.approx(0.86, abs=0.01)


@pytest.mark.parametrize(
    ("line", "ceiling", "warning"),
    [
        ("custom flops=1e12 bytes=1e9 --dtype bf16 --gpu mi300x", "fp32", "bf16_matrix"),
        ("custom flops=1e12 bytes=1e9 --dtype fp64 --gpu h100", "fp64", "fp64_matrix"),
        ("gemm m=8k n=8k k=8k --dtype fp8 --gpu a100", "fp32", "no figure for fp8 matrix"),
        ("custom flops=1e12 bytes=1e9 --dtype bf16 --gpu mi300x --ceiling fp32", "fp32", None),
        ("custom flops=1e12 bytes=1e9 --gpu mi300x", "fp32", None),
    ],
)
def test_a_doubtful_ceiling_is_never_silent(run, figures, text, line, ceiling, warning):
    found, complaint = figures(line), run("calc", *line.split(), "--json").stderr
    assert found["ceiling"] == ceiling
    if warning:
        assert all(warning in said for said in (found["warnings"][0], complaint, text(line)))
    else:
        assert (found["warnings"], complaint) == ([], "")


def test_a_verdict_mentions_the_achievable_rate_and_the_bound_keeps_its_meaning(figures, text):
    line = "gemm m=8944 n=1024 k=2816 --dtype bf16 --gpu mi300x --time 98.9us"
    assert "73.7% of the 708 TFLOP/s published as achievable" in text(line)
    assert "Clocks and power" in text(line)
    assert "Occupancy" not in text(line)
    assert figures(line)["bound"] == "neither"
    assert figures(line)["share_of_achievable"] == pytest.approx(0.737, abs=0.001)


def test_an_achievable_rate_is_no_cap(text):
    shown = text("gemm m=8192 n=8192 k=8192 --dtype bf16 --gpu mi300x --time 1.3ms")
    assert "compute-bound, at 846 TFLOP/s. It reaches 119% of the 708" in shown
    assert "above its roof" not in shown


@pytest.mark.parametrize(
    ("line", "above", "blames_the_roof"),
    [
        ("relu n=1e9 --time 1.92ms", False, False),
        ("relu n=1e9 --time 1.85ms", True, True),
        ("relu n=1e9 --time 1ms", True, False),
        ("relu n=4e6 --time 0.2us", True, False),
        ("gemm m=8k n=8k k=8k --dtype bf16 --time 0.2ms", True, False),
    ],
)
def test_a_rate_far_over_a_roof_is_never_blamed_on_the_roof(text, line, above, blames_the_roof):
    shown = text(f"{line} --gpu device-r")
    assert ("above its roof" in shown) == above
    excuses = ("clocks ran higher", "wrong roof", "other units")
    assert any(excuse in shown for excuse in excuses) == blames_the_roof


def test_with_json_the_launch_warning_goes_to_standard_error(run):
    assert "launch" in run("calc", "add", "n=4096", "--gpu", "device-r", "--json").stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gem m=1", 'Did you mean "gemm"'),
        ("gemm m=1 n=1", "gemm needs k"),
        ("relu n=1 w=2", 'no size "w"'),
        ("relu 4096", "Write NAME=VALUE"),
        ("relu n=1 n=2", "given twice"),
        ("relu n=0", "above zero"),
        ("relu n=-4", "above zero"),
        ("relu n=2.5", "whole number"),
        ("relu n=", "n: "),
        ("relu n=nan", "n: "),
        ("relu n=9^9^9", "n: "),
        ("relu n=1e19", "over the limit"),
        ("gemm m=1e18 n=1e18 k=1e18", "over the limit"),
        ("chain n=1 ops=1 fused=2", "0 or 1"),
        ("attention s=1 d=1 heads=2 kv_heads=4", "more than heads"),
        ("attention s=8 d=1 window=2", "Add causal=1"),
        ("conv2d n=1 h=2 w=2 c=1 k=1 r=3 padding=0", "larger than the padded image"),
        ("conv2d n=1 h=2 w=2 c=3 k=4 r=1 groups=2", "groups must divide"),
        ("gemm m=1 n=1 k=1 weight_bytes=fp5", "weight_bytes: "),
        ("elementwise n=1 reads=0 writes=0", "neither reads nor writes"),
        ("custom flops=1 bytes=0", "above zero"),
        ("custom flops=1 bytes=1e-300", "out of range"),
        ("relu n=1 --time 0", "above zero"),
        ("relu n=1 --time 3GB", "--time: "),
        ("relu n=1 --peak 1e12", "both a peak and a bandwidth"),
        ("relu n=1 --gpu h100 --peak 1 --bandwidth 1", "either a GPU"),
        ("relu n=1 --ceiling fp32", "Add --gpu"),
        ("relu n=1 --link 1GB/s", "Add --gpu"),
        ("relu n=1 --gpu h100 --ceiling fp4", 'no ceiling "fp4"'),
        ("relu n=1 --gpu h100 --level l2", 'no memory level "l2"'),
    ],
)
def test_bad_input_is_a_usage_error_that_names_the_cause(run, line, cause):
    result = run("calc", *shlex.split(line))
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_calc_loads_no_heavy_library():
    script = (
        "import sys; from drillroof.cli.main import cli; import drillroof.cli.commands.plot;"
        "cli(['calc', 'relu', 'n=8', '--gpu', 'h100'], standalone_mode=False);"
        "heavy = {'textual', 'rich', 'numpy', 'pyopencl', 'plotext', 'matplotlib'};"
        "sys.exit(' '.join(heavy & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_fuzzed_sizes_are_counted_or_refused(run):
    generator, counted = random.Random(1), 0
    values = ["1", "2", "8", "4096"] * 6 + [
        "0",
        "-1",
        "0.5",
        "1e18",
        "1e-30",
        "1e30",
        "fp8",
        "",
        "x",
    ]
    roofs = ["", "--gpu mi300x", "--gpu t4 --time 1e-30", "--peak 1e-30 --bandwidth 1e30 --time 1"]
    for _ in range(120):
        if generator.random() < 0.3:
            name, model = generator.choice(list(STEPS)), generator.choice(list(models().values()))
            words, sizes, rare = ["--model", model.name], [], [*STEPS[name], *model.sizes()]
        else:
            name, each = generator.choice(list(operators().items()))
            words, sizes = [], list(each.required)
            rare = [*each.defaults, *each.extras, *each.derived]
        sizes += generator.sample(rare, min(len(rare), generator.randint(0, 4)))
        words += [f"{size}={generator.choice(values)}" for size in sizes]
        words += [*generator.choice(roofs).split(), *generator.choice([[], ["--json"]])]
        result = run("calc", name, *words)
        assert result.exit_code in (0, 2), words
        assert not re.search(r"(?i)\b(nan|inf|infinity)\b|[ :]-\d", result.stdout), (name, words)
        counted += result.exit_code == 0
    assert counted > 20
