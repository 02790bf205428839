from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from drillroof.bench.child import Child
from drillroof.cli.main import cli
from drillroof.decks.load import library
from drillroof.locations import bundled

_read_afresh = library._load_deck
_read_once = cache(_read_afresh)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets its own empty data folder."""
    folder = tmp_path / "home"
    monkeypatch.setenv("DRILLROOF_HOME", str(folder))
    return folder


@pytest.fixture
def run():
    """Run a command in this process. Any exception that would be a traceback fails the test."""

    def invoke(*arguments, input=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(cli, words, input=input, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def child():
    with Child() as process:
        yield process


@pytest.fixture
def one_child(child, monkeypatch):
    """Commands borrow the session's child process, since starting one takes most of a run.

    It keeps the environment that it started in, so a test that changes that needs its own.
    """

    def borrow(borrower):
        borrower._worker, child._worker = child._worker, None
        return borrower

    def give_back(borrower, *_):
        child.stop()
        child._worker, borrower._worker = borrower._worker, None

    monkeypatch.setattr(Child, "__enter__", borrow)
    monkeypatch.setattr(Child, "__exit__", give_back)


@pytest.fixture
def decks_read_once(monkeypatch):
    """Commands share the shipped decks, since reading them takes most of a short run."""

    def read(path):
        return (_read_once if path.parent == bundled("drills") else _read_afresh)(path)

    monkeypatch.setattr(library, "_load_deck", read)


@pytest.fixture
def sample_deck():
    """A deck with every kind of step, and figures that a test can know."""
    return Path(__file__).parent / "decks" / "sample.toml"
