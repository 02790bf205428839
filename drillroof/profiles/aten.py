"""Which operator of the library a PyTorch call is, and at which sizes.

No formula is here. A call whose arguments do not settle its work is left uncounted, with a reason.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

from drillroof.errors import DrillroofError
from drillroof.operators.library import count_work
from drillroof.profiles.kernel_names import kind_of_kernel, uses_tf32
from drillroof.profiles.recording import OperatorCall
from drillroof.profiles.row import ProfileRow
from drillroof.profiles.tensors import TYPE_BYTES, Arguments, Tensor, UncountableError

_NO_SHAPES = "the trace has no shapes. Record with `record_shapes=True`"
_UNKNOWN = (
    "they belong to operators that drillroof has no count for. Hardware counters cover every "
    "kernel: record with rocprof-compute or Nsight Compute"
)
_DATA_DEPENDENT = "their work depends on their data, as with indices, masks and ragged batches"
# What arguments raise that are not those of the PyTorch releases known here.
_UNEXPECTED_ARGUMENTS = (ArithmeticError, LookupError, TypeError, ValueError)

# Elementwise operators, by how many inputs they have. A tensor after those is the output.
_ELEMENTWISE = {
    1: "abs neg sign sgn exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tan "
    "tanh atan sigmoid logit erf erfc erfinv floor ceil round trunc frac relu gelu silu mish elu "
    "leaky_relu hardtanh hardswish hardsigmoid softplus threshold nan_to_num isnan logical_not "
    "bitwise_not cumsum cumprod tril triu native_dropout",
    2: "add sub rsub mul div floor_divide remainder fmod pow atan2 maximum minimum clamp_min "
    "clamp_max eq ne lt le gt ge logical_and logical_or bitwise_and bitwise_or bitwise_xor "
    "masked_fill mse_loss _prelu_kernel threshold_backward gelu_backward silu_backward "
    "tanh_backward sigmoid_backward leaky_relu_backward hardtanh_backward hardswish_backward "
    "hardsigmoid_backward softplus_backward mish_backward native_dropout_backward",
    3: "where clamp lerp addcmul addcdiv mse_loss_backward",
}
_INPUTS = {name: count for count, names in _ELEMENTWISE.items() for name in names.split()}
_COMPARES = re.compile(r"eq|ne|[lg][te]|isnan|logical_\w+")
# An attention operator's first query, its causal flag, and its arguments that must be absent:
# ragged batches and windows. Only the outer operators put heads before tokens.
_ATTENTION: dict[str, tuple[int, int, tuple[int, ...]]] = {
    "_scaled_dot_product_flash_attention": (0, 4, ()),
    "_scaled_dot_product_flash_attention_backward": (1, 11, (6,)),
    "_scaled_dot_product_efficient_attention": (0, 6, ()),
    "_scaled_dot_product_efficient_attention_backward": (1, 11, ()),
    "_scaled_dot_product_cudnn_attention": (0, 6, ()),
    "_scaled_dot_product_cudnn_attention_backward": (1, 14, (9,)),
    "_flash_attention_forward": (0, 8, (3, 11, 13)),
    "_flash_attention_backward": (1, 11, (6, 15)),
    "flash_attn::_flash_attn_forward": (0, 5, (6,)),
    "flash_attn::_flash_attn_backward": (1, 11, (12,)),
}


def count_call(call: OperatorCall, kernel: str) -> ProfileRow:
    """The row of one call. Its main kernel's name gives types that the trace leaves out."""
    name = call.name.removeprefix("aten::")
    try:
        if not call.dims:
            raise UncountableError(_NO_SHAPES)
        rule = next((rule for pattern, rule in _RULES if re.fullmatch(pattern, name)), None)
        if rule is None:
            raise UncountableError(_UNKNOWN)
        args = Arguments(call, kernel)
        return replace(rule(name, args), name=call.name, inputs=str(args), shapes=args.shapes())
    except (UncountableError, DrillroofError, *_UNEXPECTED_ARGUMENTS) as error:
        reason = str(error) if isinstance(error, UncountableError) else _UNKNOWN
        is_telling = "::" in call.name and not name.startswith("autograd::")
        name = call.name if is_telling else kernel
        return ProfileRow(name=name, kind=kind_of_kernel(kernel), why_uncounted=reason)


def _library(operator: str, dtype: str, **sizes: float) -> ProfileRow:
    work = count_work(operator, sizes, dtype)
    row = ProfileRow(kind=work.kind, dtype=dtype, work=work, counted_by="shapes")
    return replace(row, flops=work.flops, bytes=work.bytes)


def _product_type(tensor: Tensor, args: Arguments) -> str:
    return "tf32" if tensor.dtype == "fp32" and uses_tf32(args.kernel) else tensor.dtype


def _gemm(name: str, args: Arguments) -> ProfileRow:
    has_addend = "add" in name
    a, b = args.tensor(has_addend), args.tensor(has_addend + 1)
    sizes: dict[str, float] = {"m": a.dims[-2], "k": a.dims[-1]}
    sizes["n"] = b.dims[-1] if len(b.dims) > 1 else 1
    if len(a.dims) > 2:
        sizes["batch"] = math.prod(a.dims[:-2])
    if b.dims[-min(2, len(b.dims))] != sizes["k"] or a.dims[:-2] != b.dims[:-2]:
        raise UncountableError(_UNKNOWN)
    if has_addend and args.numbers(3) != [0]:  # With a beta of 0, the addend is not read.
        is_whole = args.tensor(0).stored >= math.prod(a.dims[:-1]) * sizes["n"] > sizes["n"]
        sizes["read_c" if is_whole else "bias"] = 1
    if name == "_int_mm":
        sizes["out_bytes"] = 4
    elif name == "_scaled_mm":
        sizes["out_bytes"] = TYPE_BYTES[args.named_type(6) or a.dtype]
    return _library("gemm", _product_type(a, args), **sizes)


def _convolution(name: str, args: Arguments) -> ProfileRow:
    """A transposed convolution has the work of the plain one that undoes its shape."""
    first = int(name.endswith("backward"))
    image, filters = args.tensor(first), args.tensor(first + 1)
    taps, small = filters.dims[2:], image.dims[2:]
    stride, padding, dilation, extra = (
        (args.numbers(first + at) * len(taps))[: len(taps)] for at in (3, 4, 5, 7)
    )
    groups, large = args.numbers(first + 8)[0], small
    axes = list(zip(small, taps, stride, padding, dilation, extra or [0] * len(taps), strict=True))
    if args.numbers(first + 6) == [1]:
        large = tuple((x - 1) * s - 2 * p + d * (r - 1) + e + 1 for x, r, s, p, d, e in axes)
    else:
        small = tuple((x + 2 * p - d * (r - 1) - 1) // s + 1 for x, r, s, p, d, _ in axes)
    sizes: dict[str, float] = {"n": image.dims[0], "k": filters.dims[0]}
    sizes["c"] = filters.dims[1] * groups
    # Depth folds into height, and one dimension is an image of height 1.
    for (down, across), dims in (("hw", large), ("pq", small), ("rs", taps)):
        sizes |= {down: math.prod(dims[:-1]), across: dims[-1]}
    if groups > 1:
        sizes["groups"] = groups
    if first:
        sizes |= {"backward": 1, "grads": sum(args.numbers(10)[:2])}
    return _library("conv2d", _product_type(image, args), **sizes)


def _attention(name: str, args: Arguments) -> ProfileRow:
    first, causal_at, absent = _ATTENTION[name]
    q, k, v = (args.tensor(first + at) for at in range(3))
    if len(q.dims) != 4 or any(args.is_given(at) for at in absent):
        raise UncountableError(_DATA_DEPENDENT)
    heads_at, tokens_at = (1, 2) if name.startswith("_scaled") else (2, 1)
    sizes = {"batch": q.dims[0], "heads": q.dims[heads_at], "kv_heads": k.dims[heads_at]}
    sizes |= {"q": q.dims[tokens_at], "s": k.dims[tokens_at], "d": q.dims[3]}
    (sizes["causal"],) = args.numbers(causal_at)
    if sizes["causal"] and heads_at == 1 and "flash" not in name:
        sizes["s"] = min(sizes["s"], sizes["q"])  # These mask from the top left.
    if v.dims[3] != q.dims[3]:
        sizes["d_v"] = v.dims[3]
    return _library("attention", q.dtype, **sizes, **({"backward": 1} if first else {}))


def _norm(name: str, args: Arguments) -> ProfileRow:
    """Softmax too. Forward or backward, the first argument has the input's shape."""
    x, sizes = args.tensor(0), {"backward": 1} if "backward" in name else {}
    if "softmax" in name:
        operator, cols = "softmax", x.dims[args.numbers(1 + len(sizes))[0]]
    elif "batch" in name or "group" in name:
        # Both scale each channel, whichever values they take their statistics over.
        operator, cols = "batchnorm", x.dims[1]
        if "batch" in name and not sizes:
            (sizes["training"],) = args.numbers(5)
    else:
        operator = "rmsnorm" if "rms" in name else "layernorm"
        is_vllm = name.startswith("_C::")
        cols = x.dims[-1] if is_vllm else math.prod(args.numbers(1 + len(sizes)) or x.dims[-1:])
    count = _library(operator, x.dtype, rows=x.elements // cols, cols=cols, **sizes)
    return replace(count, read=frozenset([x.size]), written=x.size)


def _reduction(name: str, args: Arguments) -> ProfileRow:
    x = args.tensor(0)
    axes = args.numbers(2 if "norm" in name else 1) or range(len(x.dims))
    cols = math.prod(x.dims[axis] for axis in axes)
    out = Tensor((x.elements // cols,), x.dtype)
    if not x.is_float or x.stored < x.elements:
        return _streaming("reduction", [x], out, ops=x.elements / out.elements)
    count = _library("reduce", x.dtype, rows=out.elements, cols=cols)
    return replace(count, read=frozenset([x.size]), written=out.size)


def _streaming(kind: str, inputs: Sequence[Tensor], out: Tensor, ops: float = 0) -> ProfileRow:
    """Each input is read once and the output written once, with `ops` FLOPs an output element."""
    read_bytes = sum(each.size[1] for each in inputs)
    main = max(inputs, key=lambda each: each.size[1], default=out)
    if not (main.is_float and out.is_float):  # The library knows no such type.
        count = _library("custom", "fp32", flops=0, bytes=read_bytes + out.size[1])
    else:
        sizes: dict[str, float] = {"n": out.elements}
        if out.dtype != main.dtype:
            sizes["out_bytes"] = TYPE_BYTES[out.dtype]
        reads = read_bytes / TYPE_BYTES[main.dtype] / out.elements
        if reads == 1 and not ops:
            count = _library("copy", main.dtype, **sizes)
        else:
            count = _library("elementwise", main.dtype, **sizes, ops=ops, reads=reads)
    read = frozenset(each.size for each in inputs)
    return replace(count, kind=kind, dtype=main.dtype, read=read, written=out.size)


def _elementwise(name: str, args: Arguments) -> ProfileRow:
    base = name.removesuffix("_")
    inputs = args.tensors(_INPUTS[base])
    shapes = zip_longest(*(reversed(each.dims) for each in inputs), fillvalue=1)
    dims = tuple(map(max, shapes))
    # A tensor with no dimensions is a Python number, and leaves the type as it is.
    widest = max(inputs, key=lambda each: (each.is_float, bool(each.dims), TYPE_BYTES[each.dtype]))
    dtype = "bool" if _COMPARES.fullmatch(base) else widest.dtype
    if name != base:
        dtype = inputs[0].dtype
    elif dtype == "fp64" and not widest.dims:
        dtype = "fp32"
    return _streaming("elementwise", [each for each in inputs if each.dims], Tensor(dims, dtype), 1)


def _for_each(name: str, args: Arguments) -> ProfileRow:
    """An optimiser's operator over lists of tensors, each list taken as one long tensor."""
    lists = [args.joined(at) for at, kind in enumerate(args.types[:4]) if kind == "TensorList"]
    if "adam" in name:  # It writes the weights and both moments.
        (is_amsgrad,) = args.numbers(11)
        sizes = {"n": lists[0].elements, "reads": 4 + is_amsgrad, "writes": 3 + is_amsgrad}
        return replace(_library("elementwise", lists[0].dtype, **sizes, ops=0), flops=None)
    base = name.removeprefix("_foreach_").removesuffix("_")
    if base == "norm":
        return _library("reduce", lists[0].dtype, rows=1, cols=lists[0].elements)
    if base not in _INPUTS:
        raise UncountableError(_UNKNOWN)
    # Optimisers give addcmul the gradients twice, and they are read once.
    return _streaming("elementwise", lists[: 2 if base == "addcmul" else 3], lists[0], 1)


def _copy(name: str, args: Arguments) -> ProfileRow:
    if name == "copy_":
        return _streaming("copy", [args.tensor(1)], args.tensor(0))
    if name in ("fill_", "zero_"):
        return replace(_streaming("copy", [], args.tensor(0)), written=None)
    if name == "cat":
        source = out = args.joined(0)
    elif name in ("gather", "index_select"):  # Only what is picked is read.
        table, picks = args.tensor(0), args.tensor(2)
        each = 1 if name == "gather" else table.elements // table.dims[args.numbers(1)[0]]
        out = Tensor((picks.elements * each,), table.dtype)
        source = Tensor((min(out.elements, table.stored),), table.dtype)
    else:  # Upsampling is given the size of its output, and its gradient that of the input too.
        source = args.tensor(0)
        dims = args.numbers(2) if "backward" in name else (*source.dims[:2], *args.numbers(1))
        out = Tensor(tuple(dims), source.dtype)
    return replace(_streaming("copy", [source], out), read=frozenset(), written=None)


def _pooling(name: str, args: Arguments) -> ProfileRow:
    x = args.tensor(0)
    if "backward" in name:
        count = _streaming("reduction", [x], args.tensor(1), 1)
    else:
        is_max = name.startswith("max")  # Only that takes a dilation.
        window, stride, padding, dilation = ((args.numbers(at) * 2)[:2] for at in (1, 2, 3, 4))
        rounds_up = args.numbers(5 if is_max else 4) == [1]
        settings = window, stride or window, padding, dilation if is_max else [1, 1]
        sides = []
        for size, r, s, p, d in zip(x.dims[-2:], *settings, strict=True):
            steps = (size + 2 * p - d * (r - 1) - 1 + rounds_up * (s - 1)) // s
            sides.append(steps + (steps * s < size + p))  # No window starts in the last padding.
        count = _streaming(
            "reduction", [x], Tensor((*x.dims[:-2], *sides), x.dtype), math.prod(window)
        )
    return replace(count, written=None)


def _fused(name: str, args: Arguments) -> ProfileRow:
    """A compiled kernel's arguments are its inputs and outputs. Its arithmetic is not recorded."""
    if re.search("embedding|index|gather|scatter|select|slice|cat|nll", name):
        raise UncountableError(_DATA_DEPENDENT)
    tensors = args.tensors(len(args.types))
    main = max(tensors, key=lambda each: each.size[1])
    count = _library("custom", "fp32", flops=0, bytes=sum(each.size[1] for each in tensors))
    kind = "elementwise" if "_poi_" in name else "reduction"
    return replace(count, kind=kind, dtype=main.dtype, flops=None)


def _data_dependent(name: str, args: Arguments) -> ProfileRow:
    raise UncountableError(_DATA_DEPENDENT)


_RULES: Sequence[tuple[str, Callable[[str, Arguments], ProfileRow]]] = (
    (r"mm|bmm|mv|(addmm|baddbmm|addmv)_?|_addmm_activation|_scaled_mm|_int_mm", _gemm),
    (r"convolution(_backward)?", _convolution),
    ("|".join(_ATTENTION), _attention),
    (
        r"(native_(layer|group)|_fused_rms|(native|cudnn|miopen)_batch)_norm(_backward)?"
        r"|_C::rms_norm|_(log_)?softmax(_backward_data)?",
        _norm,
    ),
    (r"sum|mean|prod|a?max|a?min|argm(ax|in)|all|any|var|std|(linalg_vector_)?norm", _reduction),
    (f"({'|'.join(_INPUTS)})_?", _elementwise),
    (r"_foreach_\w+|_fused_adamw?_", _for_each),
    (r"copy_|fill_|zero_|cat|gather|index_select|upsample_\w+", _copy),
    (r"(max_pool2d_with_indices|avg_pool2d)(_backward)?", _pooling),
    (r"triton_(poi|red|per)_\w+", _fused),
    (r"_?(index|scatter|embedding|nll_loss|grouped_mm|sort|topk|nonzero)\w*", _data_dependent),
)
