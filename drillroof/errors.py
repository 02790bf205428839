"""The errors a user can cause. Their messages name the cause and the fix."""

import signal
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from itertools import islice

# A file can define any number of names. These keep a search among them quick, and its answer short.
_MOST_SEARCHED, _MOST_COMPARED, _MOST_LISTED = 1000, 20, 80

# The signals that would end the process with no chance to stop a child or restore the terminal.
ENDING_SIGNALS = [
    number
    for name in ["TERM", "HUP", "QUIT", "USR1", "USR2", "ALRM", "VTALRM", "PROF", "XCPU"]
    if (number := getattr(signal, f"SIG{name}", None))
]


class DrillroofError(Exception):
    """A check failed, a file is bad or no device works. Exit status 1."""


class UsageError(DrillroofError):
    """A name or value the user typed is wrong. Exit status 2."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known one, or else all of them."""
    names = list(islice(known, _MOST_SEARCHED))
    alike = sorted(names, key=lambda name: -SequenceMatcher(None, typed[:200], name).quick_ratio())
    if close := get_close_matches(typed[:200], alike[:_MOST_COMPARED], n=1, cutoff=0.7):
        return f'Did you mean "{close[0]}"?'
    listed = ", ".join(names[:_MOST_LISTED]) + " and more" * (len(names) > _MOST_LISTED)
    return f"Use one of: {listed}." if names else "None are defined."
