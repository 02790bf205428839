"""Reads the LLVM IR that clang prints: types, instructions, globals and debug records."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from typing import TypeVar
from urllib.parse import unquote_to_bytes

_TOKEN = re.compile(r'[%@c]?"[^"]*"|[%@!#]?[-+\w.$]+|\S')
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
_NARROW_SPACES = (3, 5)  # shared and private pointers take 32 bits
_TYPE_START = re.compile(r"i\d+$|ptr$|void$|half$|bfloat$|float$|double$|[<\[{%]|metadata$")
_VALUE_START = re.compile(
    r'[-%@<\[{\d!]|c"|(true|false|null|undef|poison|zeroinitializer|splat|getelementptr'
    r"|addrspacecast|bitcast|ptrtoint|inttoptr|trunc|add|sub|xor|asm)$"
)
CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"}
)
# These name the type of each operand. Any other operation names one type for both.
_EACH_TYPED = frozenset(
    {"store", "select", "atomicrmw", "cmpxchg", "extractelement", "insertelement", "fneg"}
    | {"shufflevector", "extractvalue", "insertvalue", "freeze", "va_arg"}
)

_T = TypeVar("_T")


@dataclass(frozen=True)
class IrType:
    """A number, pointer, vector, array or struct, and its layout in memory."""

    kind: str  # int, ptr, half, bfloat, float, double, vector, array, struct or void
    bits: int = 0
    parts: tuple["IrType", ...] = ()  # a struct's fields, or the one element of a vector or array
    count: int = 1
    size: int = 0
    align: int = 1
    offsets: tuple[int, ...] = ()

    @cached_property
    def scalar(self) -> "IrType":
        return self.parts[0] if self.kind == "vector" else self

    @cached_property
    def dtype(self) -> str:
        """NumPy's code for how its numbers are held: integers unsigned, and bfloat16 as float32."""
        kind, bits, size = self.scalar.kind, self.scalar.bits, self.scalar.size
        if kind in _FLOAT_BITS:
            return "f4" if kind == "bfloat" else f"f{size}"
        return "u8" if kind != "int" else "?" if bits == 1 else f"u{size}"

    @cached_property
    def width_bytes(self) -> int:
        """The bytes that a load or store of it touches, which leaves out padding."""
        return -(-self.scalar.bits // 8) * self.count


def number(kind: str, bits: int) -> IrType:
    size = 1 << (-(-bits // 8) - 1).bit_length()
    return IrType(kind, bits, size=size, align=size)


def vector(element: IrType, count: int) -> IrType:
    size = 1 << (element.size * count - 1).bit_length()
    return IrType("vector", element.bits * count, (element,), count, size, size)


def _struct(parts: list[IrType], packed: bool) -> IrType:
    offsets, end, align = [], 0, 1 if packed else max((p.align for p in parts), default=1)
    for part in parts:
        offsets.append(end if packed else end + -end % part.align)
        end = offsets[-1] + part.size
    return IrType("struct", 0, tuple(parts), 1, end + -end % align, align, tuple(offsets))


VOID, BOOL, POINTER = IrType("void"), number("int", 1), number("ptr", 64)


@dataclass(slots=True, eq=False)
class Instruction:
    """One instruction or constant. Its operands are the names of others."""

    op: str  # for a call, `call`
    type: IrType
    operands: list[str] = field(default_factory=list)
    name: str = ""
    words: list[str] = field(default_factory=list)  # such as `nsw`, `volatile`, `slt` or a callee
    numbers: list[int] = field(default_factory=list)  # a GEP's offset and strides, or indices
    labels: list[str] = field(default_factory=list)  # where a branch goes or a phi comes from
    value: float | bytes = 0  # of a literal
    align: int = 1
    place: str = ""  # its debug location
    line: int = 0

    @property
    def pointer(self) -> str:
        """Where a load, store or atomic goes."""
        return self.operands[self.op == "store"]

    @property
    def accessed_type(self) -> IrType:
        """What a load, store or atomic moves."""
        return self.type.parts[0] if self.op == "cmpxchg" else self.type


@dataclass(frozen=True, slots=True)
class IrGlobal:
    """A variable outside any function, or a shared array."""

    type: IrType
    address_space: int
    constant: bool
    initial: str | None  # the name of a constant; None if it is external
    record: str


class IrModule:
    """A compiled file. A function is parsed when it is asked for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.constants: dict[str, Instruction] = {}
        self._structs = dict(re.findall(r'^(%"[^"]*"|%\S+) = type (.*)', text, re.MULTILINE))
        self._types: dict[str, IrType] = {}
        self._globals = dict(re.findall(r'^(@"[^"]*"|@\S+) = (.*)', text, re.MULTILINE))
        self._records = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))
        self.record = cache(self._record)
        self.functions = set(re.findall(r"^define [^@]*(@[^(]+)", text, re.MULTILINE))

    @cached_property
    def kernels(self) -> dict[str, str]:
        """Each kernel's `define` line, by its symbol."""
        pattern = r'^(define .*\bamdgpu_kernel void @("[^"]*"|[^(]+)\(.*)'
        return {symbol: line for line, symbol in re.findall(pattern, self.text, re.MULTILINE)}

    def _record(self, reference: str) -> dict[str, str]:
        """A debug record's fields."""
        found = _FIELD.findall(self._records.get(reference, ""))
        return {key: plain_text(value) for key, value in found}

    def listed(self, reference: str) -> list[str]:
        """The items of a debug list."""
        return re.findall(r"!\d+|(?<=i32 )\d+", self._records.get(reference, ""))

    def attached(self, symbol: str, key: str) -> str:
        """The record that a kernel has under a key such as `dbg`, or nothing."""
        found = re.search(rf"!{key} (!\d+)", self.kernels[symbol])
        return found[1] if found else ""

    def most_block_lanes(self, symbol: str) -> int:
        """The largest block that a kernel was compiled for."""
        group = re.findall(r" #\d+", self.kernels[symbol])[0]
        found = re.search(
            rf'^attributes{group} .*flat-work-group-size"="\d+,(\d+)', self.text, re.M
        )
        return int(found[1]) if found else 1024

    def named_type(self, name: str) -> IrType:
        if name not in self._types:
            self._types[name] = _Tokens(self, self._structs[name]).type()
        return self._types[name]

    def variable(self, name: str) -> IrGlobal | None:
        """The global of this name, or None if it is a function."""
        if name not in self._globals:
            return None
        tokens = _Tokens(self, self._globals[name])
        words = tokens.words()
        space = re.search(r"addrspace\((\d)\)", self._globals[name])
        type_ = tokens.type()
        initial = None if "external" in words else tokens.value(type_)
        record = self.record(tokens.after("!dbg")).get("var", "")
        return IrGlobal(type_, int(space[1]) if space else 1, "constant" in words, initial, record)

    def function(self, symbol: str) -> tuple[list[Instruction], dict[str, list[Instruction]]]:
        """A kernel's parameters, and its basic blocks by label, the entry first."""
        header = self.kernels[symbol]
        start = self.text.index(header) + len(header)
        body = self.text[start : self.text.index("\n}\n", start)]
        body = re.sub(r"\n    (?=i\d)|\n  (?=\])", " ", body)  # a switch takes many lines
        blocks: dict[str, list[Instruction]] = {}
        block: list[Instruction] = []
        for line in body.splitlines():
            if label := re.match(r'("[^"]*"|[^ :]+):', line):
                block = blocks["%" + label[1]] = []
            elif line and not line.startswith("    #dbg_"):
                block.append(_Tokens(self, line).instruction())
        tokens = _Tokens(self, header.partition(f"@{symbol}(")[2])
        return tokens.until(")", tokens.parameter), blocks


class _Tokens:
    """A reader of one line of IR."""

    def __init__(self, module: IrModule, line: str) -> None:
        self._module = module
        self._tokens = [*_TOKEN.findall(line), ""]
        self._at = 0

    def _peek(self) -> str:
        return self._tokens[self._at]

    def _take(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1]

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        self._at += found
        return found

    def after(self, token: str) -> str:
        """The token that follows the last of these in the line."""
        places = [at for at, found in enumerate(self._tokens) if found == token]
        return self._tokens[places[-1] + 1] if places else ""

    def until(self, closer: str, read: Callable[[], _T]) -> list[_T]:
        items = []
        while not self._accept(closer):
            items.append(read())
            self._accept(",")
        return items

    def words(self, stop: re.Pattern[str] = _TYPE_START) -> list[str]:
        """Flags and attributes, up to the next type or value."""
        words = []
        while self._peek() and not stop.match(self._peek()):
            words.append(self._take())
            self._at += words[-1] == "align"
            nesting = int(self._accept("("))
            while nesting:
                nesting += {"(": 1, ")": -1}.get(self._take(), 0)
        return words

    def type(self) -> IrType:
        token = self._take()
        if token == "{" or (token == "<" and self._accept("{")):
            parts = self.until("}", self.type)
            return _struct(parts, packed=token == "<" and self._accept(">"))
        if token in ("<", "["):
            count, _, element, _ = int(self._take()), self._take(), self.type(), self._take()
            if token == "<":
                return vector(element, count)
            return IrType("array", 0, (element,), count, element.size * count, element.align)
        if token == "ptr" and self._accept("addrspace"):
            self._at += 3
            return number("ptr", 32 if int(self._tokens[self._at - 2]) in _NARROW_SPACES else 64)
        if token[0] == "%":
            return self._module.named_type(token)
        if token in _FLOAT_BITS:
            return number(token, _FLOAT_BITS[token])
        if token[0] == "i":
            return number("int", int(token[1:]))
        return POINTER if token == "ptr" else VOID

    def parameter(self) -> Instruction:
        type_ = self.type()
        words = self.words(_VALUE_START)
        return Instruction("parameter", type_, name=self._take(), words=words)

    def _typed(self) -> tuple[IrType, str]:
        type_ = self.type()
        self.words(_VALUE_START)
        return type_, self.value(type_)

    def _operand(self) -> str:
        return self._typed()[1]

    def _operands(self) -> list[tuple[IrType, str]]:
        operands = [self._typed()]
        while self._peek() == "," and _TYPE_START.match(self._tokens[self._at + 1]):
            self._at += 1
            operands.append(self._typed())
        return operands

    def value(self, type_: IrType) -> str:
        """The name of the next value. A constant is named by its text, and kept in the module."""
        start = self._at
        if self._peek()[0] == "%":
            return self._take()
        constant = self._constant(self._take(), type_)
        text = " ".join(self._tokens[start : self._at])
        constant.name = text if constant.op == "global" else f"{hash(type_)} {text}"
        self._module.constants.setdefault(constant.name, constant)
        return constant.name

    def _constant(self, token: str, type_: IrType) -> Instruction:
        if token[0] == "@":
            return Instruction("global", type_)
        if token in ("undef", "poison", "zeroinitializer", "null") or token[0] == "!":
            return Instruction("zero", type_)
        if token == "<" and self._accept("{"):
            operands = self.until("}", self._operand)
            self._take()
            return Instruction("aggregate", type_, operands)
        if closer := {"<": ">", "[": "]", "{": "}"}.get(token):
            return Instruction("aggregate", type_, self.until(closer, self._operand))
        if token == "splat":
            self._take()
            return Instruction("aggregate", type_, self.until(")", self._operand) * type_.count)
        if token.isalpha() and token not in ("true", "false"):
            while self._peek() != "(":  # flags, of which `inrange` has brackets of its own
                self._at += 6 if self._peek() == "inrange" else 1
            self._take()
            expression = self._operation(token)
            self._take()
            return expression
        return Instruction("literal", type_, value=_literal(token, type_))

    def instruction(self) -> Instruction:
        """The line's instruction. One that cannot be read is `unknown`, to be refused."""
        name = self._take() if self._tokens[1:2] == ["="] else ""
        self._accept("=")
        op = self._take()
        try:
            found = self._operation(self._take() if op in ("tail", "notail", "musttail") else op)
            found.align = 1 if found.op == "call" else int(self.after("align") or 1)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            found = Instruction("unknown", VOID, words=[op])
        found.name, found.place = name, self.after("!dbg")
        return found

    def _operation(self, op: str) -> Instruction:
        if op in ("ret", "unreachable", "fence"):
            return Instruction(op, VOID, words=self._tokens[self._at :])
        if op in ("indirectbr", "callbr", "invoke"):
            raise ValueError(op)
        if op in ("br", "switch"):
            return self._branch(op)
        words = self.words()
        if op in ("call", "phi", "getelementptr"):
            found = {"call": self._call, "phi": self._phi, "getelementptr": self._address}[op]()
            found.words += words
            return found
        if op in ("alloca", "load"):
            type_ = self.type()
            counted = self._accept(",") and (op == "load" or _TYPE_START.match(self._peek()))
            return Instruction(op, type_, [self._operand()] if counted else [], words=words)
        typed = self._operands_of(op)
        found = Instruction(op, typed[0][0], [name for _, name in typed], words=words)
        while self._accept(",") and self._peek().isdigit():
            found.numbers.append(int(self._take()))
        if op in CASTS:
            self._take()
            found.type = self.type()
        else:
            found.type = _result_type(found, [type_ for type_, _ in typed])
        return found

    def _operands_of(self, op: str) -> list[tuple[IrType, str]]:
        if op in CASTS or op in _EACH_TYPED or self._tokens[self._at - 1] == "(":
            return self._operands()
        type_, first = self._typed()
        return [(type_, first), *([(type_, self.value(type_))] if self._accept(",") else [])]

    def _branch(self, op: str) -> Instruction:
        found = Instruction(op, VOID)
        while self._peek() and self._peek()[0] != "!":
            if self._accept("label"):
                found.labels.append(self._take())
            elif self._peek() in ",[]":
                self._take()
            else:
                found.operands.append(self._operand())
        return found

    def _phi(self) -> Instruction:
        found = Instruction("phi", self.type())
        while self._accept("["):
            found.operands.append(self.value(found.type))
            self._take()
            found.labels.append(self._take())
            self._take()
            self._accept(",")
        return found

    def _call(self) -> Instruction:
        found = Instruction("call", self.type())
        while self._peek() != "asm" and self._peek()[0] not in "@%":
            self._take()
        found.words = [self._take()]
        if found.words[0][0] == "@" and self._accept("(") and "metadata" not in self._tokens:
            found.operands = self.until(")", self._operand)
            aligns = [self._tokens[at + 1] for at, t in enumerate(self._tokens) if t == "align"]
            found.numbers = [int(align) for align in aligns]
        return found

    def _address(self) -> Instruction:
        """A GEP, as its base, a fixed offset, and a stride for each index that varies."""
        type_ = self.type()
        self._take()
        (pointer, base), *indices = self._operands()
        found = Instruction("getelementptr", pointer, [base], numbers=[0])
        for depth, (_, name) in enumerate(indices):
            constant = self._module.constants.get(name)
            fixed = constant.value if constant and constant.op == "literal" else None
            if depth and type_.kind == "struct":
                member = int(self._module.constants[name].value)
                found.numbers[0] += type_.offsets[member]
                type_ = type_.parts[member]
                continue
            type_ = type_.parts[0] if depth else type_
            if isinstance(fixed, int):
                found.numbers[0] += fixed * type_.size
            else:
                found.operands.append(name)
                found.numbers.append(type_.size)
        return found


def _result_type(found: Instruction, types: list[IrType]) -> IrType:
    match found.op:
        case "icmp" | "fcmp":
            return vector(BOOL, types[0].count) if types[0].kind == "vector" else BOOL
        case "select" | "atomicrmw":
            return types[1]
        case "cmpxchg":
            return _struct([types[1], BOOL], packed=False)
        case "extractelement":
            return types[0].scalar
        case "shufflevector":
            return vector(types[0].scalar, types[2].count)
        case "extractvalue":
            path = accumulate(
                found.numbers, lambda t, i: t.parts[i % len(t.parts)], initial=types[0]
            )
            return list(path)[-1]
    return types[0]


def _literal(token: str, type_: IrType) -> float | bytes:
    if token[:2] == 'c"':
        return _unescaped(token[2:-1])
    if type_.kind == "int":
        return int({"true": "1", "false": "0"}.get(token, token))
    if not token.startswith("0x"):
        return float(token)
    layout = {"H": (">e", token[3:]), "R": (">f", token[3:] + "0000")}
    code, digits = layout.get(token[2], (">d", token[2:].zfill(16)))
    return float(struct.unpack(code, bytes.fromhex(digits))[0])


def plain_text(quoted: str) -> str:
    """A name as the source spells it."""
    text = quoted.strip('"')
    return _unescaped(text).decode(errors="replace") if "\\" in text else text


def _unescaped(text: str) -> bytes:
    """The IR writes a backslash twice, and any unusual byte as a backslash and two hex digits."""
    return unquote_to_bytes(text.replace("%", "%25").replace("\\\\", "%5C").replace("\\", "%"))
