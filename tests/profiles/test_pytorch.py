"""PyTorch traces: counts against PyTorch's own FLOP counter, and against sums worked here."""

import gzip
import json

import pytest

from drillroof.profiles.findings import findings

BF16 = "c10::BFloat16"


def flops_of(profile, name):
    return sum(row.flops for row in profile.rows if row.name == f"aten::{name}")


# What torch.utils.flop_counter gave for the same steps.
@pytest.mark.parametrize(
    ("recording", "operator", "flops", "within"),
    [
        ("bert-fp32", "addmm", 1391588278272, 0.001),
        ("bert-fp32", "_scaled_dot_product_efficient_attention", 154618822656, 0.03),
        ("gpt2-train", "mm", 2360994693120, 0),
        ("gpt2-train", "addmm", 231928233984, 0.001),
        ("layers", "convolution", 2105311232, 0),
        ("layers", "mm", 34674311168, 0),
        ("layers", "_scaled_mm", 17179869184, 0),
    ],
)
def test_flops_are_those_of_pytorchs_counter(recorded, recording, operator, flops, within):
    assert flops_of(recorded(recording), operator) == pytest.approx(flops, rel=within)


def test_a_convolutions_two_gradients_cost_two_forward_passes(recorded):
    # PyTorch's counter forgets groups in the weights' gradient, so it is no key for this.
    assert flops_of(recorded("layers"), "convolution_backward") == 2 * 2105311232


@pytest.mark.parametrize("backend", ["flash", "efficient", "cudnn"])
@pytest.mark.parametrize(("suffix", "flops"), [("", 4294967296), ("_backward", 10737418240)])
def test_each_attention_backend_finds_its_causal_flag(recorded, backend, suffix, flops):
    name = f"aten::_scaled_dot_product_{backend}_attention{suffix}"
    found = sorted(row.flops for row in recorded("attentions").rows if row.name == name)
    assert found == pytest.approx([flops / 2, flops], rel=0.03)


@pytest.mark.parametrize("name", ["bert-fp32", "llama-prefill", "gpt2-train", "llama-train-fused"])
def test_dense_models_are_counted_and_none_is_above_its_roof(recorded, recorded_path, name):
    profile = recorded(name)
    events = json.loads(gzip.decompress(recorded_path(name).read_bytes()))["traceEvents"]
    total_us = sum(event["dur"] for event in events if event.get("cat") == "kernel")
    assert profile.kernel_time_s == pytest.approx(total_us / 1e6)
    assert profile.roof.name == "H200 SXM"
    assert profile.counted_share > 0.98
    assert max(row.share_of_roof or 0 for row in profile.rows) < 1.05
    lost = [row.lost_s for row in profile.rows if row.lost_s is not None]
    assert lost == sorted(lost, reverse=True)


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("launch-bound", "idle", "between launches"),
        ("block-eager", "fuse", "silu → mul → add: by their shapes each reads"),
        ("block-eager", "fuse", "up to 537 MB"),  # Two intermediates of 134 MB, written and read.
        ("bert-fp32", "matrix-units", "off the matrix units"),
        ("gpt2-train", "unaligned", "Pad that size to 50,304"),
        ("bert-one-graph", "uncounted", "no counts"),
    ],
)
def test_the_leading_finding(recorded, name, kind, words):
    first = findings(recorded(name))[0]
    assert first.kind == kind
    assert words in first.text


def test_a_compiled_block_is_near_its_roof_with_bytes_and_no_flops(recorded):
    profile = recorded("block-compiled")
    (fused,) = [row for row in profile.rows if "poi" in row.name]
    assert (fused.flops, fused.bytes, fused.ceiling) == (None, 2 * 2 * 16384 * 4096, None)
    assert "near-roof" in [each.kind for each in findings(profile)]


def test_types_and_units_choose_the_ceiling(recorded):
    square = [row for row in recorded("layers").rows if row.shapes == [[2048, 2048]] * 2]
    assert {(row.ceiling, row.bytes / 2048**2) for row in square} == {
        ("fp32", 12),
        ("tf32_matrix", 12),
        ("fp8_matrix", 4),
    }


def test_a_replayed_graph_is_uncounted_and_says_how_to_record_it(recorded):
    profile = recorded("bert-one-graph")
    assert profile.counted_share == 0
    assert "graphs off" in profile.notes[0]


X = (BF16, [100, 50])
IMAGE, MAX_POOL = (BF16, [1, 1, 6, 6]), "max_pool2d_with_indices"
CAT = "void CatArrayBatchedCopy<at::native::(anonymous namespace)::OpaqueType<2u>, unsigned int>"
FOREACH = "multi_tensor_apply_kernel<ScalarListMetadata<float, 1>, OpFunctor<c10::BFloat16, 1>>"
LIST = ("TensorList", [[100, 50], [1000]])


@pytest.mark.parametrize(
    ("name", "args", "kernel", "kind", "moved"),
    [
        ("add", [X, (BF16, [50]), "1"], "k", "elementwise", 20100),
        ("add", [X, (BF16, [100, 50], [0, 1]), "1"], "k", "elementwise", 20100),
        ("mul", [X, ("double", [])], "k", "elementwise", 20000),
        ("mul", [X, ("float", [100, 50])], "k", "elementwise", 50000),
        ("mul_", [X, ("float", [100, 50])], "k", "elementwise", 40000),
        ("gt", [X, "0"], "k", "elementwise", 15000),
        ("abs", [X, (BF16, [0])], "k", "elementwise", 20000),
        ("where", [("bool", [100, 50]), X, X], "k", "elementwise", 35000),
        ("copy_", [("float", [100, 50]), X, "False"], "k", "copy", 30000),
        ("fill_", [X, "0"], "k", "copy", 10000),
        ("cat", [LIST, "0"], CAT, "copy", 24000),
        ("_foreach_mul_", [LIST, "2"], FOREACH, "elementwise", 24000),
        ("index_select", [X, "0", ("long int", [3])], "k", "copy", 600),
        ("sum", [X, "[-1]", "True", ""], "k", "reduction", 10200),
        ("sum", [X, ""], "k", "reduction", 10002),
        ("_softmax", [X, "-1", "False"], "k", "reduction", 20000),
        ("native_layer_norm", [X, "[50]", (BF16, [50]), (BF16, [50]), "0"], "k", "norm", 20200),
        ("addmm", [(BF16, [20]), X, (BF16, [50, 20]), "1", "1"], "k", "gemm", 16040),
        ("addmm", [(BF16, [100, 20]), X, (BF16, [50, 20]), "1", "1"], "k", "gemm", 20000),
        ("addmm", [(BF16, [100, 20]), X, (BF16, [50, 20]), "0", "1"], "k", "gemm", 16000),
        ("bmm", [(BF16, [3, 100, 50]), (BF16, [3, 50, 20])], "k", "gemm", 48000),
        # 6 x 6 pixels in windows of 3 at a stride of 2: 2 x 2, or 3 x 3 rounded up.
        ("avg_pool2d", [IMAGE, "[3]", "[2]", "[0]", "False"], "k", "reduction", 80),
        ("avg_pool2d", [IMAGE, "[3]", "[2]", "[0]", "True"], "k", "reduction", 90),
        (MAX_POOL, [IMAGE, "[3]", "[1]", "[0]", "[2]", "False"], "k", "reduction", 80),
        ("mv", [X, (BF16, [50])], "k", "gemm", 10300),
    ],
)
def test_least_bytes(trace, name, args, kernel, kind, moved):
    (row,) = trace.call(f"aten::{name}", *args, kernels=[(kernel, 5)]).read().rows
    assert (row.kind, row.counted_by) == (kind, "shapes")
    assert row.bytes == pytest.approx(moved)


@pytest.mark.parametrize(
    ("name", "args", "words"),
    [
        ("aten::mm", [], "record_shapes=True"),
        ("vllm::moe_forward", [X], "no count for"),
        ("aten::mm", [X, X], "no count for"),
        ("aten::mm", [("c10::complex<float>", [4, 4])] * 2, "no count for"),
        ("aten::index", [X, ""], "depends on their data"),
        ("aten::_flash_attention_forward", [(BF16, [99, 8, 64])] * 3, "ragged"),
        ("aten::_foreach_add_", [("TensorList", []), "1"], "over 30 tensors"),
    ],
)
def test_what_shapes_do_not_settle_is_not_guessed(trace, name, args, words):
    profile = trace.call(name, *args).read()
    (row,) = profile.rows
    assert (row.flops, row.bytes, row.counted_by, row.bound) == (None,) * 4
    assert words in profile.notes[0]


def test_an_operator_counts_once_however_many_kernels_it_launches(trace):
    square = (BF16, [64, 64])
    trace.call("aten::mm", square, square, kernels=[("split", 3), ("reduce", 1)], gap_us=12)
    trace.call("aten::mm", square, square, kernels=[("split", 4)])
    profile = trace.call("aten::mm", square, square, kernels=[]).read()
    (row,) = profile.rows
    assert (row.calls, row.flops, row.kernels) == (2, 4 * 64**3, ("split", "reduce"))
    assert (row.time_s, profile.idle_share) == pytest.approx((8e-6, 0.6))


def test_rows_with_the_same_title_say_in_which_size_they_differ(trace, run):
    options = ["", "[1, 1]", "[0, 0]", "[1, 1]", "False", "[0, 0]"]
    for filters, groups in ([64, 1, 3, 3], "64"), ([32, 64, 1, 1], "1"):
        trace.call("aten::convolution", (BF16, [8, 64, 56, 56]), (BF16, filters), *options, groups)
    titles = {row.title for row in trace.read().rows}
    assert titles == {f"convolution 8×64×56×56 bf16 k={k}" for k in (32, 64)}
    narrow = run("profile", trace.path).output
    assert "… k=32" in narrow and "… k=64" in narrow
    asked = run("profile", trace.path, "--drill", "--seed", 1, input="skip\n" * 6).output
    assert " ".join(asked.split()).count("each filter sees c / groups") == 1


def test_kernels_that_overlap_leave_no_idle_time(trace):
    for start_us, dur_us in [(0, 10), (2, 3), (9, 1)]:
        trace.event("kernel", "k", start_us, dur_us, {})
    trace.event("gpu_memcpy", "Memcpy HtoD", 10, 10, {})
    profile = trace.read()
    assert (profile.idle_share, profile.kernel_time_s) == pytest.approx((0, 14e-6))


def test_a_kernel_numbered_apart_from_its_operator_is_joined_by_the_clock(trace):
    trace.call("aten::relu", X, kernels=[("first", 5)]).call("aten::neg", X, kernels=[("next", 5)])
    for event in trace.events[1:3]:
        event["args"]["External id"] = trace.events[3]["args"]["External id"]
    assert {row.name: row.kernels for row in trace.read().rows} == {
        "aten::relu": ("first",),
        "aten::neg": ("next",),
    }


def amd(name, minor, units, gigabytes):
    known = {"computeMajor": 9, "computeMinor": minor, "numSms": units}
    return {"name": name, "totalGlobalMem": gigabytes * 2**30, **known}


@pytest.mark.parametrize(
    ("devices", "card"),
    [
        ([amd("AMD Instinct MI300X VF", 4, 304, 192)], "MI300X"),
        ([amd("", 4, 304, 192)] * 8, "MI300X"),
        ([amd("AMD Radeon Graphics", 4, 304, 256)], "MI325X"),
        ([amd("AMD Radeon Graphics", 0, 104, 64)], "MI210 or MI250, one die"),
        ([amd("AMD Radeon Graphics", 5, 256, 288)], None),  # An MI350X, or an MI355X.
        ([amd("AMD Instinct MI300X", 4, 38, 24)], None),  # One partition of eight.
        ([amd("AMD Instinct MI308X", 4, 304, 192)], None),
        ([amd("AMD Instinct MI300X", 4, 304, 192), amd("AMD Instinct MI210", 0, 104, 64)], None),
        ([{}], None),
    ],
)
def test_a_card_is_named_only_if_the_trace_settles_it(trace, devices, card):
    profile = trace.call("aten::relu", X).read(*devices)
    assert (profile.roof and profile.roof.name) == card
    assert profile.rows[0].bytes == 20000
    assert card or "--gpu" in profile.notes[0]
