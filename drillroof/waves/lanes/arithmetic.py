"""What each instruction computes, for many lanes at once.

A value's last axis is its lanes, and has length 1 if they all agree. A vector has an axis before
that, and a struct is a tuple. `IrType.dtype` says how its numbers are held.
"""

import math
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drillroof.waves.build.ir import CASTS, Instruction, IrType

Array = NDArray[Any]
Value = Any  # an Array, or a tuple of values
Operation = Callable[..., Value]

_FLOATS = {"half", "bfloat", "float", "double"}
_SIGNED_TYPES = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
# Integer operations that need no sign, and then those that do.
_WRAPPING: dict[str, Operation] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "shl": np.left_shift,
    "lshr": np.right_shift,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "udiv": np.floor_divide,
    "urem": lambda a, b: a - a // b * b,
    "umin": np.minimum,
    "umax": np.maximum,
    "ctpop": lambda a: np.bitwise_count(a).astype(a.dtype),
    "bswap": lambda a: a.byteswap(),
    "usub.sat": lambda a, b: a - np.minimum(a, b),
    "uadd.sat": lambda a, b: a + np.minimum(~a, b),
    "ucmp": lambda a, b: (a > b).astype("i1") - (a < b),
}
_SIGNED: dict[str, Operation] = {
    "sdiv": lambda a, b: a // b if min(a.min(), b.min()) >= 0 else (a - np.fmod(a, b)) // b,
    "srem": lambda a, b: a - a // b * b if min(a.min(), b.min()) >= 0 else np.fmod(a, b),
    "ashr": np.right_shift,
    "smin": np.minimum,
    "smax": np.maximum,
    "abs": lambda a, _: np.abs(a),
    "scmp": _WRAPPING["ucmp"],
    "sadd.sat": lambda a, b: _saturated(a.astype("i8") + b, a.dtype),
    "ssub.sat": lambda a, b: _saturated(a.astype("i8") - b, a.dtype),
}
_COMPARISONS: dict[str, Operation] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def _each(function: Callable[[float], float]) -> Operation:
    """A function that NumPy lacks, a lane at a time."""

    def guarded(x: float) -> float:
        try:
            return function(x)
        except (ValueError, OverflowError):
            return math.inf

    return np.vectorize(guarded, otypes=[float])


def _fused(a: Array, b: Array, c: Array) -> Value:
    return np.multiply(a, b, dtype="f8") + c


def _dot(a: Array, b: Array) -> Value:
    return np.atleast_2d(a * b).sum(axis=0)


_RENAMED = {"fadd": "add", "fsub": "subtract", "fmul": "multiply", "fdiv": "divide", "frem": "fmod"}
_RENAMED |= {"powr": "pow", "pown": "pow", "powi": "pow", "rcp": "reciprocal"}
_SAME_NAME = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh
    cosh tanh asinh acosh atanh pow hypot fmod degrees radians"""
# Each of these is one FLOP, but for those in `_FLOPS`.
_COUNTED: dict[str, Operation] = {
    **{name: getattr(np, name) for name in _SAME_NAME.split()},
    **{name: getattr(np, known) for name, known in _RENAMED.items()},
    **dict.fromkeys(("fma", "fmuladd"), _fused),
    **dict.fromkeys(("rsq", "rsqrt"), lambda x: 1 / np.sqrt(x)),
    "exp10": lambda x: 10.0**x,
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "normcdf": _each(lambda x: math.erfc(-x / math.sqrt(2)) / 2),
    "tgamma": _each(math.gamma),
    "lgamma": _each(math.lgamma),
    "sinpi": lambda x: np.sin(np.pi * x.astype("f8")),
    "cospi": lambda x: np.cos(np.pi * x.astype("f8")),
    "remainder": lambda a, b: a - np.rint(a / b) * b,
    "fdim": lambda a, b: np.maximum(a - b, 0),
    "ldexp": np.ldexp,
    "mix": lambda a, b, share: a + (b - a) * share,
    "dot": _dot,
    "length": lambda a: np.sqrt(_dot(a, a)),
    "distance": lambda a, b: np.sqrt(_dot(a - b, a - b)),
    "normalize": lambda a: a / np.sqrt(_dot(a, a)),
}
_FLOPS = {"fma": 2, "fmuladd": 2, "dot": 2, "length": 2, "mix": 3, "distance": 3, "normalize": 3}
# These count as no FLOP.
_FREE: dict[str, Operation] = {
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "fabs", "copysign", "sign")},
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), np.rint),
    **dict.fromkeys(("minnum", "minimumnum"), np.fmin),
    **dict.fromkeys(("maxnum", "maximumnum"), np.fmax),
    "minimum": np.minimum,
    "maximum": np.maximum,
    "fneg": np.negative,
    "canonicalize": np.positive,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x.astype("f8"))),
    "step": lambda edge, x: x >= edge,
}
_TAKE_AN_INTEGER = ("ldexp", "powi", "pown")
_HALVES = (1, 2, 4, 8, 16, 32)  # the shifts that spread a bit over all below it


def fitted(value: Array, type_: IrType) -> Array:
    """A result rounded or wrapped to its type."""
    kind, bits = type_.scalar.kind, type_.scalar.bits
    if kind == "int" and bits == 1 and value.dtype != bool:
        value = value & 1
    value = value.astype(type_.dtype, copy=False)
    if kind == "bfloat":
        return rounded_to_bfloat(value)
    return value & (1 << bits) - 1 if kind == "int" and 1 < bits < 8 * value.itemsize else value


def rounded_to_bfloat(value: Array) -> Array:
    """Each float32 as the nearest bfloat16, or the even one of two."""
    raw = value.view("u4")
    rounded = ((raw + 0x7FFF + (raw >> 16 & 1)) & 0xFFFF0000).view("f4")
    return np.where(np.isnan(value), np.float32("nan"), rounded)


def signed(value: Array, bits: int | None = None) -> Array:
    raw = value.view(_SIGNED_TYPES[value.itemsize])
    spare = bits and 8 * value.itemsize - bits
    return raw << spare >> spare if spare else raw


def to_words(value: Array, type_: IrType, word_bytes: int) -> Array:
    """A value as it lies in memory: one row for each word."""
    size = type_.scalar.size
    raw = value.view(f"u{value.itemsize}").reshape(-1, value.shape[-1])
    raw = (raw >> 16 if type_.scalar.kind == "bfloat" else raw).astype(f"u{size}", copy=False)
    if size == word_bytes:
        return raw
    return np.ascontiguousarray(raw.T).view(f"u{word_bytes}").T[: type_.width_bytes // word_bytes]


def from_words(words: Array, type_: IrType) -> Array:
    scalar = type_.scalar
    if scalar.size != words.itemsize:
        whole = np.zeros((words.shape[1], type_.count * scalar.size // words.itemsize), words.dtype)
        whole[:, : len(words)] = words.T
        words = whole.view(f"u{scalar.size}").T
    raw = words if type_.kind == "vector" else words[0]
    if scalar.kind == "bfloat":
        return (raw.astype("u4") << 16).view("f4")
    return raw.view(type_.dtype) if scalar.kind in _FLOATS else fitted(raw, type_)


def name_of(found: Instruction) -> str:
    """An instruction's name, or the plain name of the function that it calls."""
    if found.op != "call":
        return found.op
    callee = found.words[0].removeprefix("@")
    if mangled := re.match(r"_ZL?(\d+)", callee):
        callee = callee[mangled.end() :][: int(mangled[1])]
        return re.sub("^(__library|native|half|fast)_", "", callee)
    callee = re.sub(r"^llvm\.|(\.(v\d+)?(bf|[fip])\d+)+$", "", callee)
    return {"amdgcn.log": "log2"}.get(callee, re.sub(r"amdgcn\.(?=rcp|rsq|sqrt|exp2)", "", callee))


def flops_of(found: Instruction, types: list[IrType]) -> int:
    """The FLOPs of one lane's turn at an instruction."""
    name = found.words[-1] if found.op == "atomicrmw" else name_of(found)
    if name not in _COUNTED or found.type.scalar.kind not in _FLOATS:
        return 0
    return _FLOPS.get(name, 1) * max(type_.count for type_ in types)


def operation(found: Instruction, types: list[IrType]) -> Operation | None:
    """The function of its operands that an instruction computes, or None if it is not one."""
    name, type_ = name_of(found), found.type
    if any(t.scalar.kind == "int" and t.scalar.bits > 64 for t in (type_, *types)):
        return None
    if name in CASTS:
        return _cast(name, types[0], type_)
    if name in ("icmp", "fcmp"):
        return _comparison(name, found.words[-1], types[0].scalar.bits)
    if real := type_.scalar.kind in _FLOATS and (_COUNTED.get(name) or _FREE.get(name)):
        if name in _TAKE_AN_INTEGER:
            return lambda a, n: fitted(real(a, signed(n)), type_)
        native = isinstance(real, np.ufunc) and type_.scalar.kind != "bfloat"
        return real if native else lambda *values: fitted(real(*values), type_)
    return _structural(found, name, types) or (_integer(name, type_, types[0]) if types else None)


def _integer(name: str, type_: IrType, operand: IrType) -> Operation | None:
    bits = operand.scalar.bits
    if function := _SIGNED.get(name):
        return lambda *values: fitted(function(*(signed(v, bits) for v in values)), type_)
    if name.startswith("vector.reduce.") and (step := _integer(name[14:], type_, operand)):
        return lambda value: reduce(step, value)
    if name[1:] in ("add.with.overflow", "sub.with.overflow", "mul.with.overflow"):
        return lambda a, b: _with_overflow(name, a, b, operand)
    others: dict[str, Operation] = {
        "ctlz": lambda a, _: bits - np.bitwise_count(reduce(lambda v, s: v | v >> s, _HALVES, a)),
        "cttz": lambda a, _: np.minimum(np.bitwise_count(~a & a - 1), bits),
        "bitreverse": lambda a: sum((a >> bit & 1) << bits - 1 - bit for bit in range(bits)),
        "fshl": lambda a, b, by: a << by % bits | b >> bits - by % bits,
        "fshr": lambda a, b, by: a << bits - by % bits | b >> by % bits,
        "is.fpclass": _is_class,
    }
    others["clz"] = lambda a: others["ctlz"](a, None)
    if bits == 1:
        others |= dict.fromkeys(("add", "sub"), np.bitwise_xor)
    plain = others.get(name) or _WRAPPING.get(name)
    if plain is None or (isinstance(plain, np.ufunc) and bits in (1, 8, 16, 32, 64)):
        return plain
    return lambda *values: fitted(plain(*values), type_)


def _saturated(value: Array, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    return np.clip(value, limits.min, limits.max).astype(dtype)


def _with_overflow(name: str, a: Array, b: Array, type_: IrType) -> Value:
    step, read = _WRAPPING[name[1:4]], signed if name[0] == "s" else np.asarray
    wrapped = fitted(step(a, b), type_)
    return wrapped, step(read(a).astype(object), read(b).astype(object)) != read(wrapped)


def _is_class(x: Array, classes: Array) -> Value:
    """LLVM's classes are bits: two kinds of NaN, then from minus infinity up to infinity."""
    size = (x != 0).astype(int) + (np.abs(x) >= np.finfo(x.dtype).tiny) + np.isinf(x)
    bit = np.where(np.isnan(x), 1, np.where(np.signbit(x), 5 - size, 6 + size))
    return int(classes[0]) >> bit & 1


def _comparison(name: str, test: str, bits: int) -> Operation:
    compare = _COMPARISONS.get(test[-2:], np.equal)
    if name == "icmp":
        return (
            (lambda a, b: compare(signed(a, bits), signed(b, bits))) if test[0] == "s" else compare
        )
    if test in ("oeq", "olt", "ole", "ogt", "oge", "une"):
        return compare
    if test in ("ord", "uno"):
        return lambda a, b: (np.isnan(a) | np.isnan(b)) == (test == "uno")
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), test[0] == "u", compare(a, b))


def _cast(name: str, source: IrType, type_: IrType) -> Operation:
    if name in ("sext", "sitofp"):
        return lambda a: fitted(signed(a, source.scalar.bits), type_)
    if name in ("fptosi", "fptoui"):
        whole = np.dtype(f"{'i' if name == 'fptosi' else 'u'}{max(type_.scalar.size, 4)}")
        return lambda a: fitted(_saturated(np.nan_to_num(a.astype("f8")), whole), type_)
    if name != "bitcast":
        return lambda a: fitted(a, type_)
    if source.scalar.bits == 1:
        return lambda a: fitted(np.left_shift(a.T, np.arange(len(a))).sum(axis=1), type_)
    if type_.scalar.bits == 1:
        return lambda a: fitted(a >> np.arange(type_.count, dtype=a.dtype)[:, None], type_)
    word_bytes = math.gcd(source.scalar.width_bytes, type_.scalar.width_bytes, 8)
    return lambda a: from_words(to_words(a, source, word_bytes), type_)


def _structural(found: Instruction, name: str, types: list[IrType]) -> Operation | None:
    """Instructions that build values, take them apart or choose between them."""
    type_, path = found.type, found.numbers
    table: dict[str, Operation] = {
        "zero": lambda: _zero(type_),
        "literal": lambda: _literal(found.value, type_),
        "aggregate": lambda *parts: _stacked(parts) if type_.kind == "vector" else parts,
        "getelementptr": lambda base, *indices: _address(base, indices, path),
        "select": _select,
        "freeze": lambda a: a,
        "expect": lambda a, _: a,
        "ptrmask": np.bitwise_and,
        "extractvalue": lambda a: reduce(lambda whole, index: whole[index], path, a),
        "insertvalue": lambda a, part: _inserted(a, part, path),
        "extractelement": _element,
        "insertelement": lambda a, x, at: np.where(np.arange(len(a))[:, None] == at, x, a),
        "shufflevector": lambda a, b, order: np.concatenate(np.broadcast_arrays(a, b))[order[:, 0]],
    }
    return table.get(name)


def _zero(type_: IrType) -> Value:
    if type_.kind in ("struct", "array"):
        return tuple(map(_zero, type_.parts)) * type_.count
    return np.zeros((type_.count, 1) if type_.kind == "vector" else 1, type_.dtype)


def _literal(value: float | bytes, type_: IrType) -> Value:
    if isinstance(value, bytes):
        return tuple(np.frombuffer(value, "u1")[:, None])
    return fitted(
        np.array([value % 2**64], "u8") if type_.kind == "int" else np.array([value]), type_
    )


def _stacked(parts: tuple[Array, ...]) -> Array:
    return np.stack(np.broadcast_arrays(*parts))


def _address(base: Array, indices: tuple[Array, ...], numbers: list[int]) -> Array:
    address = base.view(np.int64) + numbers[0] if numbers[0] else base.view(np.int64)
    for index, stride in zip(indices, numbers[1:], strict=True):
        address = address + signed(index).astype(np.int64, copy=False) * stride
    return address.view(np.uint64)


def _select(chosen: Array, a: Value, b: Value) -> Value:
    if isinstance(a, tuple):
        return tuple(_select(chosen, *pair) for pair in zip(a, b, strict=True))
    return np.where(chosen, a, b)


def _inserted(whole: Value, part: Value, path: list[int]) -> Value:
    if not path:
        return part
    at = path[0]
    return (*whole[:at], _inserted(whole[at], part, path[1:]), *whole[at + 1 :])


def _element(a: Array, at: Array) -> Value:
    at = at % len(a)
    return a[at[0]] if len(at) == 1 else a[at, np.arange(len(at)) % a.shape[1]]
