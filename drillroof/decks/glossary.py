"""The words of the subject: what each means, where a text uses it, and each vendor's name."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Literal, TypeAlias

import msgspec

from drillroof.errors import UsageError
from drillroof.files import read_toml
from drillroof.locations import bundled

Vendor: TypeAlias = Literal["amd", "nvidia"]

_HARDWARE: Mapping[Vendor, re.Pattern[str]] = {
    "amd": re.compile(r"\b(?:AMD|Instinct|Radeon|MI\d{2,3}|RX \d|R9700|[CR]DNA|gfx\d|rocprof)"),
    "nvidia": re.compile(
        r"\b(?:NVIDIA|Nsight|RTX|Hopper|Ampere|Blackwell|(?:G?[ABHV]\d00|T4|L4|L40S?|A10)s?\b)"
    ),
}
_SENTENCE = re.compile(r".+?(?:[.?!](?=\s)|$)", re.MULTILINE)
_MOST_TERM_WORDS = 3
_CODE = r"`[^`\n]+`"


class Term(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of the glossary. Its file describes each key."""

    word: str
    means: str
    lesson: str
    nvidia: str = ""
    swap: tuple[tuple[str, str], ...] = ()
    also: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()

    @property
    def forms(self) -> tuple[str, ...]:
        """The wordings that count as a use of it."""
        swapped = (form for pair in self.swap for form in pair if not re.match("an? ", form))
        return tuple(filter(None, (self.word, self.nvidia, *self.also, *swapped)))


@cache
def terms() -> tuple[Term, ...]:
    """Every term, in the order of the lessons."""
    document = read_toml(bundled("drills") / "common" / "glossary.toml", 1)
    del document["format"]
    rows = [row | {"lesson": lesson} for lesson, own in document.items() for row in own]
    return msgspec.convert(rows, tuple[Term, ...])


def find_term(typed: str) -> Term:
    """The term that a user means: by either vendor's word, in any case or number."""
    known = {_key(form): (form, term) for term in terms() for form in (*term.asked, *term.forms)}
    key = _key(typed)
    for singular in (key, key.removesuffix("s"), key.removesuffix("es"), key[:-3] + "y"):
        if singular in known and key in (singular, *_plurals(singular)):
            return known[singular][1]
    near = ", ".join(known[each][0] for each in get_close_matches(key, known, n=4, cutoff=0.5))
    fix = f"Near words: {near}." if near else "`drillroof define` alone lists the words."
    raise UsageError(f'The glossary has no "{typed[:60]}". {fix}')


def terms_in(text: str) -> list[Term]:
    """The terms that a text uses, in the order that it first does."""
    by_form, pattern = _forms()
    return list(dict.fromkeys(by_form[_key(found[1])] for found in pattern.finditer(text)))


def is_term(text: str) -> bool:
    """Whether a text is a term and no more, but for an article or an owner."""
    return bool(terms_in(text)) and len(text.split()) <= _MOST_TERM_WORDS


def vendors_in(text: str) -> list[Vendor]:
    """The vendors whose cards, designs or tools a text names."""
    return [vendor for vendor, pattern in _HARDWARE.items() if pattern.search(text)]


@lru_cache(maxsize=1024)
def in_words_of(vendor: Vendor, text: str) -> str:
    """A text with this vendor's words in place of the other's.

    Code stays as it is. So does a sentence about the other vendor, or one that gives both words.
    """
    swaps, pattern = _swaps(vendor)

    @cache
    def says(sentence: str, word: str) -> bool:
        return bool(re.search(rf"(?i)\b{re.sub('^an? ', '', word)}s?\b", sentence))

    def swapped(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        sentence, (own, other) = found.string, swaps[found[1].lower()]
        if says(sentence, own):
            return found[0]
        opens = found[1][0].isupper() and not sentence[: found.start()].strip(" -")
        is_capital = opens and (other.islower() or " " in other or sentence[-1] in ".?!")
        return (own[0].upper() + own[1:] if is_capital else own) + found[2]

    def sentence(found: re.Match[str]) -> str:
        stays = any(each != vendor for each in vendors_in(found[0]))
        return found[0] if stays else pattern.sub(swapped, found[0])

    return _SENTENCE.sub(sentence, text) if pattern.search(text) else text


@cache
def _swaps(vendor: Vendor) -> tuple[dict[str, tuple[str, str]], re.Pattern[str]]:
    """The vendor's word and the other's, by the other's in lower case, and a search for those."""
    swaps: dict[str, tuple[str, str]] = {}
    for term in terms():
        for amd, nvidia in term.swap:
            own, other = (amd, nvidia) if vendor == "amd" else (nvidia, amd)
            # A heading that both vendors use, such as "register", is never swapped away.
            if term.nvidia or other != term.word:
                swaps.setdefault(other.lower(), (own, other))
    return swaps, re.compile(rf"{_CODE}|\b({_any_of([each for _, each in swaps.values()])})(s?)\b")


@cache
def _forms() -> tuple[dict[str, Term], re.Pattern[str]]:
    forms = {form: term for term in terms() for form in term.forms}
    pattern = re.compile(rf"(?<!\w)({_any_of(list(forms))})(?:e?s)?(?!\w)")
    return {_key(form): term for form, term in forms.items()}, pattern


def _any_of(forms: list[str]) -> str:
    """A pattern for the longest of these forms, each of which may open with a capital."""
    longest_first = sorted(forms, key=len, reverse=True)
    return "|".join(f"[{form[0]}{form[0].upper()}]{re.escape(form[1:])}" for form in longest_first)


def _key(word: str) -> str:
    return re.sub(r"[\W_]", "", word.casefold()).replace("z", "s")


def _plurals(key: str) -> tuple[str, ...]:
    return f"{key}s", f"{key}es", f"{key.removesuffix('y')}ies"
