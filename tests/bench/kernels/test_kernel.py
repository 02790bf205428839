from pathlib import Path

import pytest

from drillroof.bench.gate.domain import SizeDomain
from drillroof.errors import DrillroofError
from drillroof.kernels.ladder import rung_named
from drillroof.kernels.manifest import load_manifest


def test_a_plan_works_out_every_formula(kernel_of, manifest):
    keys = 'define = { G = 64 }\nscratch = { part = "n/G" }\nlocal_memory = { tile = "2*G" }'
    launch = {"global": '["n", "compute_units"]', "local": '["G", 8]'}
    args = '["x", "part", "tile", "alpha", "n", "ceil(n/G)", 7]'
    plan = kernel_of(manifest(keys, args=args, **launch)).plan({"n": 130})
    assert plan.build.options == ("-DG=64",)
    assert (plan.scratch_elements, plan.local_elements) == ({"part": 3}, {"tile": 128})
    assert plan.launches[0].args == ("x", "part", "tile", "alpha", 130, 3, 7)
    assert plan.launches[0].grid.global_size == (192, 104)


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ({"problem": "sofmax"}, 'Did you mean "softmax"?'),
        ({"keys": "sauce = 1"}, "unknown field `sauce`"),
        ({"keys": "options = 3"}, "Expected `array`, got `int` - at `options`"),
        ({"keys": "define = { n = 1 }"}, 'the name "n" is taken'),
        ({"keys": 'column_major = ["z"]'}, 'no buffer "z"'),
        ({"keys": 'requires = "m > 1"'}, 'requires: "m" is not defined'),
        ({"keys": 'bytes = "4*n"'}, "under the problem's minimum"),
        ({"args": '["alfa"]'}, '"alfa" is not defined'),
        ({"args": '["n/4"]'}, "2.5, which is not an int"),
        ({"global": "[]"}, "launch[0].global"),
        ({"global": '["n +"]'}, "launch 1: global: cannot read"),
        ({"global": '["1/(n-10)"]'}, "with n=10: That divides by zero"),
        ({"global": '["n^10"]'}, "under 2^32"),
        ({"local": "[8, 8]"}, "global has 1 entries and local has 2"),
        ({"grid": "[1]"}, "`global` or `grid`, and not both"),
        ({"shared_bytes": "64"}, "not for OpenCL"),
        ({"args": str([1] * 257)}, "length <= 256 - at `launch[0].args`"),
        ({"kernel": '"my kernel"'}, "Not a valid name - at `launch[0].kernel`. Mend that key."),
        ({"keys": "define = { a-b = 1 }"}, "Not a valid name"),
        ({"local": "[0]"}, "launch[0].local"),
    ],
)
def test_a_faulty_manifest_is_named_with_its_fault(kernel_of, manifest, fault, says):
    with pytest.raises(DrillroofError, match=r"kernel\.toml") as caught:
        kernel = kernel_of(manifest(**fault))
        kernel.plan({"n": 10}), kernel.bytes_moved({"n": 10})
    assert says in str(caught.value)


def test_a_cuda_grid_counts_blocks_and_keeps_to_cudas_limit(kernel_of):
    path = Path(__file__).parents[1] / "as_written" / "kernel.toml"
    kernel = kernel_of(path, platform="NVIDIA CUDA")
    (grid,) = kernel.grids({"rows": 33, "cols": 65})
    assert (kernel.backend, grid.global_size, grid.shared_bytes) == ("cuda", (96, 16), 4224)
    assert [kernel.can_run({"rows": 32 * n, "cols": 1}) for n in (65535, 65536)] == [True, False]
    assert kernel_of(path, platform="rusticl").backend == ""


def test_no_path_makes_a_users_kernel_a_shipped_one():
    rung = rung_named("saxpy/tiny").manifest
    assert rung.shipped and not load_manifest(rung.path).shipped


def test_a_newer_manifest_is_refused(manifest):
    path = manifest()
    path.write_text(path.read_text().replace("format = 1", "format = 3"))
    with pytest.raises(DrillroofError, match="newer"):
        load_manifest(path)


def test_the_test_sizes_are_tiny_ragged_and_long_in_every_direction(kernel_of):
    shapes = [tuple(each.values()) for each in SizeDomain(kernel_of("gemm/naive")).test_sizes()]
    assert shapes[0] == (1, 1, 1)
    assert any(len(set(shape)) == 3 and min(shape) > 16 for shape in shapes)
    assert all(any(shape[axis] > 4096 for shape in shapes) for axis in range(3))


@pytest.mark.parametrize(
    ("problem", "requires", "holds"),
    [
        ("saxpy", "mod(n, 65536) == 0", lambda n: n % 65536 == 0),
        ("saxpy", "mod(n, 7) == 0 and n > 50", lambda n: n % 7 == 0 and n > 50),
        ("softmax", "cols == 777", lambda rows, cols: cols == 777),
        ("softmax", "cols == 2^floor(log2(cols))", lambda rows, cols: cols.bit_count() == 1),
        ("gemm", "m == n and n == k", lambda m, n, k: m == n == k),
        (
            "gemm",
            "mod(m, 128) == 0 and mod(n, 128) == 0 and mod(k, 16) == 0",
            lambda m, n, k: not (m % 128 or n % 128 or k % 16),
        ),
    ],
)
def test_a_narrow_domain_still_gets_many_sizes(kernel_of, manifest, problem, requires, holds):
    kernel = kernel_of(manifest(f'requires = "{requires}"', problem))
    domain = SizeDomain(kernel)
    sizes = domain.test_sizes()
    assert len(sizes) >= 8
    assert all(holds(**each) for each in [*sizes, domain.nearest(kernel.problem.sizes)])
