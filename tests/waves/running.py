"""Runs a few lines of a kernel in the engine."""

from functools import cache
from pathlib import Path

from drillroof.waves.lanes.engine import LaneProgram
from drillroof.waves.rules import phase_passes, rules_for


@cache
def program(source, architecture="sm_90", file="kernel.cu"):
    return LaneProgram(source, Path(file), rules_for(architecture))


def line_of(source, mark):
    """The number of the one line that holds this text."""
    (number,) = (n for n, line in enumerate(source.split("\n"), 1) if mark in line)
    return number


def bank_passes(*request):
    return sum(phase_passes(*request))
