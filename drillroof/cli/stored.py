"""The user's study in a command: opening it, playing a practice, and reporting storage trouble."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from drillroof.cli.output import warn
from drillroof.errors import DrillroofError
from drillroof.study.study import Study, open_study

if TYPE_CHECKING:
    from drillroof.study.practice import Practice


@contextmanager
def stored_study() -> Iterator[Study]:
    """The user's study. Storage trouble is an error here, though practice would go on."""
    study = open_study()
    study.log.summary()
    _check(study)
    yield study
    _check(study)


@contextmanager
def study_to_practise() -> Iterator[Study]:
    """The user's study. Storage trouble stops nothing, but unsaved work is an error at the end."""
    study = open_study()
    try:
        yield study
    finally:
        study.log.checkpoint()
        if study.log.unsaved:
            from drillroof.study.record.transfer import rescue_unsaved

            copy = rescue_unsaved(study.log)
            remedy = f"Then run: drillroof import {copy}" if copy else "No copy could be kept."
            raise DrillroofError(f"{study.log.unsaved_words} {remedy}")


def play(practice: "Practice", plain: bool, device: str | None = None) -> None:
    """Play a practice in plain text or in the app. Each is slow to import, so only one is."""
    if plain:
        from drillroof.cli.plain import practise

        practise(practice, device)
    else:
        from drillroof.tui.app import run_app

        run_app(practice.study, practice=practice, device=device)


def _check(study: Study) -> None:
    trouble = study.log.trouble
    for warning in study.take_warnings():
        if not (trouble and warning.startswith(trouble)):
            warn(warning)
    if trouble:
        raise DrillroofError(trouble)
