"""Whole models, against Transformers and PyTorch (scripts/model_figures.py) and worked cases."""

import json
import math
import random
from contextlib import suppress
from pathlib import Path

import pytest

import drillroof
from drillroof.operators.model_step import STEPS
from drillroof.operators.models import models
from tests.fuzzing import damaged

FIGURES = json.loads(Path(__file__).with_name("model_figures.json").read_text())
CASES = pytest.mark.parametrize(("name", "case"), FIGURES["models"].items(), ids=FIGURES["models"])
SIZES = {"batch": FIGURES["batch"], "context": FIGURES["context"]}
LLAMA = FIGURES["models"]["Llama 2 7B"]["config"]


@pytest.fixture
def config_file(tmp_path):
    def write(config, encoding="utf-8"):
        path = tmp_path / "config.json"
        path.write_text(config if isinstance(config, str) else json.dumps(config), encoding)
        return path

    return write


@pytest.fixture
def calc(run):
    def figures(line):
        result = run("calc", *line.split(), "--json")
        assert result.exit_code == 0, result.stderr
        found = json.loads(result.stdout)
        return found | {"rows": {row["name"]: row for row in found["operators"]}}

    return figures


@CASES
def test_parameters_and_cache_are_those_that_transformers_builds(config_file, name, case):
    for model in (config_file(case["config"]), *([name] if name in models() else [])):
        step = drillroof.count_model("llm-decode", model, **SIZES)
        assert step.parameters == case["parameters"]
        assert step.memory_bytes == 2 * (case["parameters"] + case["cache_elements"])


@CASES
@pytest.mark.parametrize("step", ["llm-decode", "llm-prefill", "llm-train"])
def test_flops_are_within_one_percent_of_pytorchs_counter(config_file, name, case, step):
    if step == "llm-decode" and "deepseek" in case["config"]["model_type"]:
        return  # Transformers expands the whole latent cache at every step. See the test below.
    # The counter saw eager attention, which works out every score.
    eager = {} if step == "llm-decode" else {"fused": 0}
    work = drillroof.count_model(step, config_file(case["config"]), **SIZES, **eager)
    assert work.flops == pytest.approx(case["flops"][step], rel=0.01)


def test_latent_attention_reads_its_cache_once_for_all_heads(calc):
    found = calc("llm-decode --model deepseek-v3 batch=4 context=1000 tp=8")
    cache_bytes = 61 * 4 * 1000 * 576 * 2
    assert found["memory"]["kv_cache"] == cache_bytes
    attention = found["rows"]["attention"]
    assert attention["bytes"] == pytest.approx(cache_bytes + 61 * 4 * 16 * (576 + 512) * 2)
    assert attention["flops"] == 61 * 4 * 16 * 1000 * (2 * 576 + 2 * 512 + 5)


@pytest.mark.parametrize(("batch", "experts_read"), [(1, 2), (2, 3.5), (4, 5.46875), (100, 8)])
def test_a_step_reads_the_experts_that_its_tokens_pick(calc, batch, experts_read):
    down = calc(f"llm-decode --model mixtral-8x7b batch={batch}")["rows"]["experts down"]
    elements = experts_read * 14336 * 4096 + 2 * batch * (14336 + 4096)
    assert down["bytes"] == pytest.approx(32 * 2 * elements)


def test_a_window_cuts_the_pairs_of_a_prefill(calc):
    rows = calc("llm-prefill --model gemma-2-9b context=8192")["rows"]
    a_pair = 21 * 16 * (4 * 256 + 5)
    assert rows["attention"]["flops"] == a_pair * 8192**2 / 2
    assert rows["windowed attention"]["flops"] == a_pair * (8192 * 4096 - 4096**2 / 2)


@pytest.mark.parametrize("model", models().values(), ids=list(models()))
def test_every_named_model_counts_and_has_its_quoted_size(model):
    step = drillroof.count_model("llm-train", model.name)
    assert 6 * 0.6 < step.flops / step.tokens / step.active_parameters < 6 * 1.5
    if model.quoted_parameters:
        assert step.parameters == pytest.approx(model.quoted_parameters, rel=0.01)
    if model.quoted_active:
        assert step.active_parameters == pytest.approx(model.quoted_active, rel=0.02)


def test_decode_gives_tokens_a_second_and_says_that_it_does_not_fit(run, calc):
    sizes = "layers=80 d_model=8192 d_ff=28672 heads=64 kv_heads=8 head_dim=128 vocab=128256"
    for model in ("--model meta-llama/Llama-3.1-70B-Instruct", f"{sizes} --dtype bf16"):
        line = f"llm-decode {model} batch=32 context=4096 --gpu h100"
        found = calc(line)
        # 139 GB of weights and 42.9 GB of cache, at 3.35 TB/s.
        assert found["tokens_per_s"] == pytest.approx(32 / 0.0543, rel=0.01)
        assert found["memory_bytes"] == 2 * 70_553_706_496 + 32 * 4096 * 327_680
        assert (found["fits"], found["bound"]) == (False, "memory")
        assert "does not fit" in found["warnings"][0]
        assert "Fits        no: 230% of 80 GB" in run("calc", *line.split()).stdout
    assert calc(line.replace("h100", "mi300x"))["fits"] is True
    assert calc(line.replace("--gpu h100", ""))["fits"] is None


def test_tensor_parallelism_splits_the_work_and_adds_all_reduces(calc):
    line = "llm-prefill --model llama-3.1-70b context=4096 --gpu h100"
    whole, split = calc(line), calc(f"{line} tp=8")
    assert split["parameters"] == whole["parameters"]
    assert split["flops"] == pytest.approx(whole["flops"] / 8, rel=0.001)
    assert split["memory_bytes"] == pytest.approx(whole["memory_bytes"] / 8, rel=0.001)
    sent_bytes = 2 * 80 * 2 * 7 / 8 * 4096 * 8192 * 2
    reduce = split["rows"]["all-reduce"]
    assert (reduce["link_bytes"], reduce["bound"]) == (sent_bytes, "link")
    assert reduce["least_time_s"] == pytest.approx(sent_bytes / 450e9)
    slow = calc(f"{line} tp=8 --link 32GB/s --time 1s")
    assert slow["rows"]["all-reduce"]["least_time_s"] == pytest.approx(sent_bytes / 32e9)
    assert slow["bound"] == "link"
    # With more GPUs than KV heads, each holds a whole head.
    assert calc(f"{line} tp=16")["memory"]["kv_cache"] == split["memory"]["kv_cache"]


def test_training_holds_sixteen_bytes_a_parameter_and_its_activations(calc):
    memory = calc("llm-train --model gpt2 batch=8")["memory"]
    assert memory["weights"] + memory["gradients"] + memory["adam"] == 16 * 124_439_808
    # A layer keeps 16 values of d_model for a token, and the loss keeps the logits.
    assert memory["activations"] == 2 * 8192 * (12 * 16 * 768 + 50257)
    plain, again = (calc(f"llm-train --model gpt2 batch=8 recompute={n}") for n in (0, 1))
    assert again["memory"]["activations"] == 2 * 8192 * ((12 + 16) * 768 + 50257)
    assert again["rows"]["MLP up"]["flops"] / plain["rows"]["MLP up"]["flops"] == pytest.approx(
        4 / 3, rel=0.001
    )


def test_sizes_and_types_by_hand_override_the_models(calc):
    found = calc("llm-decode --model llama3-8b layers=2 context=100 weight_bytes=int4 kv_bytes=fp8")
    assert found["parameters"] == 2 * 218_112_000 + 2 * 128256 * 4096 + 4096
    assert found["memory"] == {"weights": found["parameters"] / 2, "kv_cache": 100 * 2 * 2 * 1024}


def test_a_window_given_by_hand_is_on_every_layer(calc, config_file):
    path = config_file(FIGURES["models"]["Qwen2.5-7B"]["config"])
    memory = calc(f"llm-decode --model {path} context=9000 window=100")["memory"]
    assert memory["kv_cache"] == 28 * 100 * 2 * 4 * 128 * 2


@pytest.mark.parametrize(
    ("keys", "option", "dtype"),
    [
        ({}, "", "bf16"),
        ({"torch_dtype": "float16"}, "", "fp16"),
        ({"dtype": "float32"}, "", "fp32"),
        ({"dtype": "float32"}, "--dtype fp8", "fp8"),
    ],
)
def test_the_type_is_the_configs_unless_given(calc, config_file, keys, option, dtype):
    folder = config_file(LLAMA | keys, "utf-8-sig").parent
    assert calc(f"llm-decode --model {folder} {option}")["dtype"] == dtype


def test_what_a_count_leaves_out_is_said(calc, config_file):
    gemma = FIGURES["models"]["Gemma 3 27B"]
    config = {
        "model_type": "gemma3",
        "text_config": gemma["config"],
        "quantization_config": {"a": 1},
    }
    found = calc(f"llm-decode --model {config_file(config)}")
    assert found["parameters"] == gemma["parameters"]
    assert all(word in " ".join(found["warnings"]) for word in ("vision", "weight_bytes"))
    assert "up to 1,024 tokens" in calc("llm-decode --model gpt2 context=2k")["warnings"][0]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "mamba", "architectures": ["MambaForCausalLM"]}, '"mamba" (MambaFor'),
        (LLAMA | {"model_type": "llama4"}, '"llama4" cannot be counted'),
        ({"hidden_size": 8}, 'no "model_type"'),
        ([1], 'no "model_type"'),
        ('{"model_type": "llama", "hid', "not valid JSON"),
        ({"model_type": "llama", "num_attention_heads": 8}, '"num_hidden_layers" is missing'),
        (LLAMA | {"hidden_size": "4096"}, '"hidden_size" must be a whole number'),
        (LLAMA | {"hidden_size": float("nan")}, '"hidden_size" must be a whole number'),
        (LLAMA | {"hidden_size": -1}, '"hidden_size" must be a whole number'),
        (LLAMA | {"num_attention_heads": 0}, '"num_attention_heads" must be above zero'),
        (LLAMA | {"num_hidden_layers": None}, '"num_hidden_layers" must be above zero'),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(run, config_file, config, cause):
    result = run("calc", "llm-decode", "--model", config_file(config))
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("llm-decode --model llama-9", "give the path of its config.json"),
        ("gemm --model gpt2", "llm-decode, llm-prefill, llm-train"),
        ("llm-trian --model gpt2", 'Did you mean "llm-train"'),
        ("llm-trian", 'Did you mean "llm-train"'),
        ("llm-train", "needs --model"),
        ("llm-train layers=2", "needs d_model"),
        ("llm-train --model gpt2 seq=5", 'no size "seq"'),
        ("llm-train --model gpt2 tp=5", "tp must divide"),
        ("llm-train --model gpt2 experts=4", "give active_experts"),
        ("llm-train --model gpt2 batch=1e18 context=1e18", "over the limit"),
        ("llm-decode --model gpt2 tp=2 --peak 1e12 --bandwidth 1e12", "--link"),
    ],
)
def test_bad_input_is_a_usage_error_that_names_the_cause(run, line, cause):
    result = run("calc", *line.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in " ".join(result.stderr.split())


def test_the_table_by_operator_fits_the_terminal(run):
    line = "llm-train --model deepseek-v3 batch=64 context=4096 tp=8 --gpu mi300x --time 100s"
    lines = run("calc", *line.split()).stdout.splitlines()
    assert max(map(len, lines)) < 80
    assert [each.split()[:2] for each in lines if each.startswith("all-reduce")] == [
        ["all-reduce", "244"]
    ]


def test_a_fuzzed_config_is_counted_or_refused(config_file):
    generator, counted = random.Random(1), 0
    for case in generator.choices(list(FIGURES["models"].values()), k=250):
        path = config_file(damaged(case["config"], generator, [None, 1, 2, 7], changes=3))
        with suppress(drillroof.DrillroofError):
            step = drillroof.count_model(generator.choice(list(STEPS)), path)
            assert 0 < step.active_parameters <= step.parameters
            assert all(0 < each < math.inf for each in (step.flops, step.bytes, step.memory_bytes))
            counted += 1
    assert 25 < counted < 250
