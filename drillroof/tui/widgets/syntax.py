"""Source code in the app's tones, so that it looks the same in a listing and in the editor."""

from collections.abc import Mapping
from functools import lru_cache

from rich.syntax import Syntax

from drillroof.views.document import Span, Tone
from drillroof.views.layout import TextLine

# By Pygments' kind of token. One that is not here takes its parent's tone.
_TONES: Mapping[tuple[str, ...], Tone] = {
    ("Comment",): "muted",
    ("Comment", "Preproc"): "accent",
    ("Keyword",): "accent",
    ("Keyword", "Type"): "memory",
    ("Name", "Builtin"): "memory",
    ("Name", "Function"): "strong",
    ("Literal",): "compute",
    ("Generic", "Inserted"): "good",
    ("Generic", "Deleted"): "bad",
    ("Generic", "Subheading"): "muted",
}
# The editor highlights all of its text at each key, which past this is too slow to type.
_MOST_CHARACTERS = 10_000


@lru_cache(maxsize=64)
def highlighted(text: str, language: str) -> list[TextLine]:
    """Each line of the text, unchanged. A language that is not known gives plain lines."""
    language = "cuda" if language in ("c", "cpp") else language
    syntax = Syntax("", language if len(text) <= _MOST_CHARACTERS else "text")
    lines: list[TextLine] = [[]]
    for _, kind, piece in (syntax.lexer or syntax.default_lexer).get_tokens_unprocessed(
        f"{text}\n"
    ):
        tone = _TONES.get(kind[:2]) or _TONES.get(kind[:1], "plain")
        first, *rest = piece.split("\n")
        lines[-1].append(Span(first, tone))
        lines += ([Span(each, tone)] for each in rest)
    return lines[:-1]
