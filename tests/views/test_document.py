import random
from datetime import date

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from drillroof.chart.trend import Trend
from drillroof.cli.output import show
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import (
    GAP,
    Code,
    Figure,
    Heading,
    Paragraph,
    Picture,
    Span,
    Table,
    bar,
    bullets,
    prose,
)
from drillroof.views.layout import lay_out, text_of
from drillroof.views.markdown import as_markdown


def laid_out(document, width):
    return [text_of(line) for line in lay_out(document, width)]


def in_the_app(document, width=100):
    return [line.plain for line in Prose(document).lines(width)]


def in_markdown(document):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(as_markdown(document))
    inlines = [token.children for token in tokens if token.children]
    return [token.content for token in tokens if token.type == "fence"] + [
        "".join(child.content for child in children if child.type in ("text", "code_inline"))
        for children in inlines
    ]


@pytest.mark.parametrize(
    "text",
    ["2*M*N*K [b]x[/b] <i>y</i>", "a[i](j) __k__ &amp; $x$", "# one", "1. one", "a | b \\", "---"],
)
def test_text_stays_text_in_every_printer(text, capsys):
    document = [
        Heading(text),
        Paragraph(text),
        Paragraph(Span(text, "strong")),
        *bullets([text]),
        Table([[text], [Span(text, "code")]]),
        Code(text),
        Picture([text]),
    ]
    show(document)
    for lines in capsys.readouterr().out.splitlines(), in_the_app(document), in_markdown(document):
        assert sum(text in line for line in lines) == 8


def test_an_escape_code_is_shown_and_not_obeyed(capsys):
    text = "a\x1b[2Jb"
    document = [Heading(text), Paragraph(text), Table([[text]]), Code(text), Picture([text])]
    show(document)
    for output in capsys.readouterr().out, "".join(in_the_app(document)), as_markdown(document):
        assert "\x1b" not in output
        assert output.count("x1b") == 5


def test_a_number_stays_with_its_unit():
    assert laid_out(prose("aaaa bbbb 41 GB/s cc"), 16) == ["aaaa bbbb", "41 GB/s cc"]
    assert laid_out(prose("aaaa bbbb 41 GB/s cc"), 17) == ["aaaa bbbb 41 GB/s", "cc"]


def test_a_list_item_hangs_and_colour_stands_in_for_backticks():
    document = prose("- `2*M*N*K` is all of it")
    assert laid_out(document, 16) == ["- `2*M*N*K` is", "  all of it"]
    assert in_the_app(document, 16) == ["- 2*M*N*K is all", "  of it"]


def test_wrapping_loses_nothing_and_overruns_nothing():
    generator = random.Random(0)
    for _ in range(300):
        words = generator.choices(["a", "roof", "41", "GB/s", "屋根の線", "x" * 30, " "], k=12)
        width = generator.randrange(10, 40)
        lines = laid_out([Paragraph([Span(f"{word} ", "good") for word in words], "- ")], width)
        assert "".join("".join(lines).split()) == "-" + "".join(words).replace(" ", "")
        assert max(cell_len(line.rstrip()) for line in lines) <= width


def test_a_table_aligns_and_wraps_the_column_that_may():
    table = Table([["Name", "N", "Says"], ["屋根", "100", "one two three"]], right=(1,), wraps=2)
    assert laid_out([table], 20) == ["Name    N  Says", "屋根  100  one two", "           three"]


def test_gaps_never_double_and_a_heading_brings_its_own():
    document = [Heading("A"), Paragraph("b"), GAP, GAP, Heading("C"), Heading("D", ruled=True)]
    assert laid_out(document, 20) == ["A", "b", "", "C", "", "== D"]


def test_a_chart_is_drawn_by_every_printer(capsys):
    document = [Figure(Trend("Steps right", "%", ((date(2027, 1, 4), 0.5),)), rows=8)]
    show(document)
    assert len(capsys.readouterr().out.splitlines()) == len(in_the_app(document)) == 8
    assert "Steps right" in in_markdown(document)[0]


@pytest.mark.parametrize(
    ("share", "drawn"), [(0, "····"), (0.01, "■···"), (0.5, "■■··"), (3, "■■■■")]
)
def test_a_bar(share, drawn):
    assert text_of(bar(share, 4)) == drawn
