from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from drillroof.bench.child import Child
from drillroof.cli.main import cli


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


@pytest.fixture(scope="module")
def one_child():
    """A module's commands share one real child process, since starting it takes most of a run."""
    with Child() as child, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Child, "call", staticmethod(partial(Child.call, child)))
        yield


@pytest.fixture
def sample_deck():
    """A deck with every kind of step, and figures that a test can know."""
    return Path(__file__).parent / "decks" / "sample.toml"
