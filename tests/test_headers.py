import pytest

from drillroof.errors import DrillroofError
from drillroof.headers import with_headers


def chain(folder, levels, times=1, last=""):
    """Headers that each include the next. Returns the source that includes the first."""
    for level in range(levels):
        (folder / f"{level}.h").write_text(f'#include "{level + 1}.h"\n' * times)
    (folder / f"{levels}.h").write_text(last)
    return folder / "0.h"


@pytest.mark.parametrize(
    ("levels", "times", "last"),
    [(51, 1, ""), (40, 2, ""), (1, 3, " " * 3_000_000)],
    ids=["levels", "includes", "size"],
)
def test_headers_past_a_limit_are_refused(tmp_path, levels, times, last):
    with pytest.raises(DrillroofError, match="8 MB, 2,000 includes or 50 levels"):
        with_headers(chain(tmp_path, levels, times, last), [])


def test_headers_just_inside_the_limit_are_pasted(tmp_path):
    whole, headers = with_headers(chain(tmp_path, 50, last="the end"), [])
    assert ("the end" in whole, len(headers)) == (True, 50)


@pytest.mark.parametrize("opened", ["/* ", '\\"', "\\'"])
def test_what_is_never_closed_is_left_to_the_compiler(tmp_path, opened):
    text = opened * 200_000  # hours of work, if each were scanned to the end
    assert with_headers(tmp_path / "k.cl", [], text) == (f'#line 1 "k.cl"\n{text}', [])
