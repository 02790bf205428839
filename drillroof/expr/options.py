"""Which of a list of options an answer picks, by their letters or in their own words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, dropwhile
from typing import cast

from drillroof.expr.syntax import ExprError, checked_length
from drillroof.expr.wording import NUMBER_WORDS

LETTERS = "abcdefghij"

_SEPARATOR = r"\b(?:and|then)\b|->|[,;<>&+→]"
_ARTICLES = ("a", "an", "the")
_NEGATIONS = {"no", "not", "never", "neither", "nor", "without", "t", "cannot", "nothing", "none"}
_FILLERS = {"it", "its", "is", "are", "of", "to", "in", "on", "at", "by", "for", "and", "or", "s"}
# What follows these in an option is a reason or an aside, and does not name it.
_ASIDE = re.compile(r"[,;] | (?:since|because|so|but|than|while|though) ")


def read_options(text: str, options: Sequence[str]) -> list[int]:
    """Positions in a lettered list, from `a c`, `a and c`, `ac`, or the options' own words."""
    letters = without_separators(checked_length(text))
    own_letters = LETTERS[: len(options)]
    # One word such as `cab` may be both letters and an option's name.
    is_word = re.fullmatch(r"\s*\w\w+\s*", text)
    if is_word and (at := _named_option(text, options, whole=True)) is not None:
        return [at]
    if letters and set(letters) <= set(own_letters) and len(set(letters)) == len(letters):
        return [LETTERS.index(letter) for letter in letters]
    for found in _ways_to_read(text, options):
        if found and None not in found and len(set(found)) == len(found):
            return cast(list[int], found)
    raise ExprError(
        f"Use the letters a to {own_letters[-1]}, or words that name one option, each at most once."
    )


def _ways_to_read(text: str, options: Sequence[str]) -> Iterator[list[int | None]]:
    """The text as one name, as names with separators between them, and as a word for each."""
    yield [_option(text.strip(), options)]
    yield [_option(name.strip(), options) for name in re.split(_SEPARATOR, text) if name.strip()]
    # A part of a name will do only in a list of them all, lest one phrase be taken for two.
    words = re.sub(_SEPARATOR, " ", text).split()
    yield [_named_option(word, options, whole=len(words) < len(options)) for word in words]


def _option(name: str, options: Sequence[str]) -> int | None:
    """The option that `b`, `option b`, `b) Registers` or `registers` means."""
    lettered = re.fullmatch(r"(?is)(?:option )?\(?([a-j])(?:[).:]\s*(.*))?", name)
    if lettered and (at := LETTERS.find(lettered[1].lower())) in range(len(options)):
        return at if not lettered[2] or _named_option(lettered[2], options) == at else None
    return _named_option(name, options)


def without_separators(text: str) -> str:
    """A typed list of letters or digits, with nothing between them."""
    return re.sub(r"\b(?:and|then)\b|->|[\s,;<>.()&→]", "", text.lower())


def write_letters(positions: Iterable[int]) -> str:
    """`a c`."""
    return " ".join(LETTERS[position] for position in positions)


def _named_option(text: str, options: Sequence[str], *, whole: bool = False) -> int | None:
    """The position of the only option that the text spells out, begins, or names a part of.

    With `whole`, it must spell it out. Case, spaces, articles and plurals do not matter.
    """
    typed = _plain_words(text)
    # `In a register` and `it is the grid` name an option with or without their first words.
    bare = list(dropwhile(_FILLERS.__contains__, typed))
    if not bare:
        return None
    fits = [max(_fit(_joined(each), option) for each in (typed, bare)) for option in options]
    best = max(fits)
    return fits.index(best) if best >= (3 if whole else 1) and fits.count(best) == 1 else None


def _fit(name: str, option: str) -> int:
    """3 if the name is all of the option, 2 if it begins it, 1 if it is in its first clause."""
    words, clause = _plain_words(option), _plain_words(_ASIDE.split(option)[0])
    spelt = [_joined([word]) for word in words]
    whole, starts = "".join(spelt), [0, *accumulate(map(len, spelt))]
    if name == whole:
        return 3
    for at, start in enumerate(starts[: max(len(clause), 1)]):
        if whole.startswith(name, start) and start + len(name) in starts:
            # "Fuse" does not name "Do not fuse".
            return 0 if _NEGATIONS.intersection(words[:at]) else 1 if at else 2
    return 0


def _plain_words(text: str) -> list[str]:
    words = re.findall(r"\d+(?:[.,/]\d+)*|[^\W\d_]+", text.casefold())
    return [str(NUMBER_WORDS.get(word, word)) for word in words if word not in _ARTICLES] or words


def _joined(words: Sequence[str]) -> str:
    spelt = (f"<{word}>" if word[0].isdigit() else word for word in words)
    return "".join(word.removesuffix("s") or word for word in spelt)
