"""How people word an answer, reduced to what the grammar reads, or refused where it is unclear.

That covers numbers in words, turns of phrase, and the symbols that the question gave values.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from drillroof.expr.syntax import ARITY, ExprError
from drillroof.expr.units import (
    BYTE,
    FLOP,
    MULTIPLIER_PATTERN,
    MULTIPLIERS,
    PER_S,
    PLAIN,
    Unit,
    unit_word,
)

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL)}
NUMBER_WORDS |= {w: 10 * n for n, w in enumerate(_TENS, 2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_PARTS |= {"tenth": 10, "twelfth": 12, "sixteenth": 16}
_TIMES = {"once": 1, "twice": 2, "double": 2, "triple": 3, "quadruple": 4}

_DIGIT = "|".join(_SMALL[:10])
_UNDER_100 = rf"(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)}"
_SPELT = re.compile(
    rf"(?i)\b(?:(?:(?P<hundreds>{_UNDER_100}|a|(?<![.,])[0-9]{{1,3}}) )?(?P<hundred>hundred)"
    rf"(?: and)?(?: (?P<rest>{_UNDER_100}))?|(?P<small>{_UNDER_100}))"
    rf"(?: point(?P<decimals>(?: (?:{_DIGIT}))+))?(?:\b|(?=fold))"
)
_FRACTION = re.compile(
    rf"(?i)(?<![\w.])(?:(?P<whole>[0-9]+) and )?(?:(?:(?P<count>[0-9]+)|an?)[- ])?"
    rf"(?P<part>{'|'.join(_PARTS)})(?P<plural>s)?\b(?: (?:of )?an?\b)?"
)
_STATED = re.compile(
    r"(?<![\w.])(?P<symbols>(?:[A-Za-z][A-Za-z_]{0,11} = ){1,8})"
    r"(?P<number>[0-9]++(?:,[0-9]{3})*+(?:\.[0-9]+)?+(?:[e^]-?[0-9]+)?+)(?! ?[-+*/x] ?[0-9(])"
    r"(?P<after> ?(?P<word>%|[^\W\d]+)(?:/[sB]\b)?)?"
)
_SCALE_WORDS = "thousand|million|billion|trillion"
_PREFIX_WORDS = "kilo|mega|giga|tera|peta|exa|kibi|mebi|gibi|tebi|nano|micro|milli"

# Each is applied in turn, whatever the case. None may change what number is meant.
_REWRITES = (
    (r"(?: or so|(?: in)? total|-?ish)$", ""),
    # Not `30% faster`, which is 1.3x.
    (r"([0-9x×]|times) (?:faster|speed-?up)$", r"\1"),
    (r"\bper ?cent\b", "%"),
    (r"% of (?:the |its )?(?:peak|roof)$", "%"),
    (r"^[x×]\s*([0-9.]+)$|^([0-9.]+)[- ]?(?:fold|way)$", r"\1\2x"),
    (r"^\$\s*([0-9.,]+[a-z]*)", r"\1 $"),
    (r" (?:over|divided by|per(?= [0-9])) ", " / "),
    (r"(?<=[a-z]) an? (?=[a-z])", " per "),
    (r"(?<=[a-z])[ *]([a-z]+)\^-1$", r"/\1"),
    (r"(?<=[0-9][kmgtb])x(?=[0-9])", " * "),
    (rf"\b({_PREFIX_WORDS})[- ](?=[a-z])", r"\1"),
    (r"\bfloating[- ]point op(?:eration)?s\b", "FLOP"),
    (r"\b(?:work|thread|cache)[- ](?=group|item|block|line)", ""),
)


def plain_wording(text: str, wanted: Unit) -> str:
    """The text in the grammar's words: `1.3 peta flops or so` becomes `1.3 petaflops`."""
    text = numbers_in_digits(text)
    for pattern, plain in _REWRITES:
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    if PER_S in wanted.dimensions:
        text = re.sub(r"(?<![a-zA-Z])[tT]/s$", "tokens/s", text)
    return re.sub(_SCALE_WORDS, lambda word: word[0].lower(), text, flags=re.IGNORECASE)


def refuse_lookalikes(text: str) -> None:
    """Refuse text that reads as arithmetic but was probably meant otherwise, such as `3-4`."""
    ends = re.fullmatch(r"([0-9]*\.?[0-9]+)-([0-9]*\.?[0-9]+)[^0-9]*", text)
    if ends and float(ends[1]) < float(ends[2]) and not re.fullmatch("1-[0-9.]+%", text):
        raise ExprError("That looks like a range. Give one number.")
    if re.search(r"[0-9]\s*[xX×*]\s*10-[0-9]+[^0-9]*$", text):
        raise ExprError("A power of ten seems to have lost its ^. Write it like 1.4x10^-4.")
    if re.match(rf"[1-9]\s*/\s*[1-9]{MULTIPLIER_PATTERN}", text):
        raise ExprError("That could be read two ways. Write it like 0.5 million, or 1/(2 million).")


def as_billions(text: str, wanted: Unit) -> str | None:
    """The text with `70B` as billions, if it has one that can be."""
    if PLAIN in wanted.dimensions and wanted.scale >= 1:
        # `70 B` with a space is billions only at the end. In arithmetic it must be `70B`.
        billions, count = re.subn(r"(?<=[0-9])(?:[Bb]\b|\sB(?=(?:\s+[a-z]+)?$))", "bn", text)
        return billions if count else None
    # For FLOPs or bytes, B is billions only beside small factors. In `4096 * 2B` it is bytes.
    billions, count = re.subn(r"(?<=[0-9])[Bb]\b", "bn", text)
    is_factor = count == 1 and not re.search("[-+/^]|[0-9,]{4}", text)
    return billions if is_factor and wanted.dimensions & {FLOP, BYTE} else None


def numbers_in_digits(text: str) -> str:
    """`twenty-four` as `24`, `two thirds` as `0.666…`, `half a million` as `0.5 million`."""
    text = _FRACTION.sub(_decimal, _SPELT.sub(_digits, text))
    text = re.sub(r"(?i)\ba (?=thousand|[mb]illion|trillion)", "1 ", text)
    return f"{_TIMES[text.lower()]}x" if text.lower() in _TIMES else text


def _digits(found: re.Match[str]) -> str:
    def worth(words: str | None) -> list[int]:
        each = re.findall(r"\w+", (words or "").casefold())
        return [int(word) if word.isdigit() else NUMBER_WORDS.get(word, 1) for word in each]

    hundreds = sum(worth(found["hundreds"] or "one")) if found["hundred"] else 0
    whole = 100 * hundreds + sum(worth(found["rest"] or found["small"]))
    return f"{whole}.{''.join(map(str, worth(found['decimals'])))}".rstrip(".")


def _decimal(found: re.Match[str]) -> str:
    parts = _PARTS.get(found["part"].casefold())
    # A sixty-fourth is not sixty fourths.
    if not parts or (float(found["count"] or 0) >= 20 and not found["plural"]):
        return found[0]
    return f"{float(found['whole'] or 0) + float(found['count'] or 1) / parts:.15g}"


@lru_cache(maxsize=256)
def stated_symbols(text: str) -> Mapping[str, str]:
    """The symbols to which a question gives one value, as in `M = N = 4096`, with that value."""
    values: dict[str, set[str]] = {}
    for found in _STATED.finditer(text):
        unit = unit_word(found["word"] or "")
        is_scaled = found["word"] in MULTIPLIERS or (
            unit and (unit.scale != 1 or PLAIN not in unit.dimensions)
        )
        value = found["number"].replace(",", "") + (found["after"] if is_scaled else "")
        for symbol in found["symbols"].split(" = ")[:-1]:
            values.setdefault(symbol, set()).add(value)
    return {symbol: min(given) for symbol, given in values.items() if len(given) == 1}


def with_symbols(text: str, symbols: Mapping[str, str]) -> str:
    """The text with each symbol's value in its place: `2MN` becomes `2(8)(64)`."""
    values = {name.swapcase(): value for name, value in symbols.items()} | dict(symbols)
    any_symbol = "|".join(sorted(values, key=len, reverse=True))

    def replace(found: re.Match[str]) -> str:
        word, before = found[0], text[: found.start()]
        # `2 MB` and the s of `TB/s` are units, even where M, B and s are symbols.
        above = re.search(r"([^\W\d]{2,})/$", before)
        is_unit = unit_word(word) and (
            (above and unit_word(above[1])) or (len(word) > 1 and re.search(r"[\w)] $", before))
        )
        if is_unit or word in ARITY or not re.fullmatch(rf"(?:{any_symbol}|x)++", word):
            return word
        return re.sub(any_symbol, lambda symbol: f"({values[symbol[0]]})", word)

    return re.sub(r"[^\W\d]+", replace, text) if symbols else text
