import asyncio
import gc
import random
import re
import shutil
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from textual.events import Key, Paste
from textual.keys import _character_to_key

from drillroof.roofs.lookup import find_roof
from drillroof.roofs.store import load_measurement, save_measurement
from drillroof.study.sitting import Choices
from drillroof.study.study import open_study
from drillroof.tui.app import DrillroofApp
from drillroof.tui.widgets.panel import Panel
from drillroof.tui.workarounds import GC_THRESHOLDS


class Clock:
    def __init__(self):
        self.now = datetime(2027, 1, 4, 9, tzinfo=UTC)

    def __call__(self):
        return self.now


class User:
    """Presses keys and reads what is on the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        """The screen's rows, then each panel's own, so that a wrapped sentence reads whole."""
        lines, panels = self.lines, []
        for panel in self.app.screen.query(Panel):
            x, y, width, height = panel.content_region
            panels += [line[x : x + width] for line in lines[y : y + height]]
        return " ".join(re.sub("[│▁▂▃▄▅▆▇]", " ", " ".join([*lines, *panels])).split())

    async def press(self, *keys):
        """All at once, as the hardest case."""
        for key in keys:
            character = {"space": " "}.get(key, key if len(key) == 1 else None)
            self.app.post_message(Key(_character_to_key(key) if len(key) == 1 else key, character))
        await self.app.keys_handled()

    async def answer(self, text):
        """Pasted, which costs one key and not one for each letter."""
        self.app.post_message(Paste(text))
        await self.press("enter")

    async def go(self, title):
        """By the palette."""
        await self.press("ctrl+p")
        await self.answer(title)

    async def sees(self, *phrases, within_s=20):
        for tries in range(14 + within_s * 4):
            text = self.text
            if all(phrase in text for phrase in phrases):
                return
            assert self.app.is_running and not self.app._exception, self.app._exception
            await asyncio.sleep(min(0.02 * (1 + tries), 0.25))
        pytest.fail(f"{phrases} never showed on:\n" + "\n".join(self.lines))

    async def click(self, phrase):
        await self.sees(phrase)
        row = next(at for at, line in enumerate(self.lines) if phrase in line)
        await self.pilot.click(offset=(self.lines[row].index(phrase) + 1, row))


@pytest.fixture(autouse=True)
def collected_as_in_the_app():
    usual = gc.get_threshold()
    gc.set_threshold(*GC_THRESHOLDS)
    yield
    gc.set_threshold(*usual)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def h200():
    """A saved measurement from a real GPU."""
    save_measurement(load_measurement(Path(__file__).parents[1] / "data" / "h200.json"))


@pytest.fixture
def launch(home, sample_deck, clock, decks_read_once):
    """Open the app on Home, or on some drills, with the sample deck among the user's own."""
    (home / "drills").mkdir(parents=True)
    shutil.copy(sample_deck, home / "drills")

    @asynccontextmanager
    async def open_app(drills=None, size=(80, 24), welcomed=True):
        study = open_study(clock, random.Random(0))
        if welcomed:
            study.choose(welcomed=True)
        choices = Choices(seed=0, roof=find_roof("device-r"))
        practice = drills and study.chosen(study.library.find(drills)[1], choices)
        async with DrillroofApp(study, practice=practice).run_test(
            size=size, notifications=True
        ) as pilot:
            user = User(pilot)
            await user.sees("1 of" if drills else "Readiness" if welcomed else "drillroof")
            yield user

    return open_app
