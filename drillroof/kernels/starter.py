"""Writes a correct, naive kernel for a user to start from."""

import os
import re
from pathlib import Path

from drillroof.errors import DrillroofError, UsageError, suggest
from drillroof.files import read_text, read_toml, write_whole
from drillroof.kernels.ladder import Ladder, ladder_for
from drillroof.kernels.manifest import FORMAT, MANIFEST_NAME, RUNTIME_HEADERS
from drillroof.kernels.problem import built_in_problems

_SUFFIXES = {"opencl": ".cl", "hip": ".hip", "cuda": ".cu"}
STARTER_LANGUAGES = tuple(_SUFFIXES)


def write_starter_kernel(
    problem: str, folder: Path, *, own_problem: bool = False, language: str = "opencl"
) -> list[Path]:
    """Write a manifest and its source, and a copy of the problem if asked. Nothing is replaced."""
    known = built_in_problems()
    ladder = ladder_for(known[problem]) if problem in known else None
    if not ladder:
        raise UsageError(f'There is no problem "{problem}". {suggest(problem, known)}')
    keys, source = _in_opencl(ladder) if language == "opencl" else _in_cpp(problem, language)
    source_name, solves = problem + _SUFFIXES[language], "problem.py" if own_problem else problem
    keys = re.sub(r"(?m)^source = .*", f'source = "{source_name}"', keys)
    keys = re.sub(r"(?m)^problem = .*", f'name = "my {problem}"\nproblem = "{solves}"', keys)
    files = {folder / MANIFEST_NAME: keys, folder / source_name: source}
    if own_problem:
        files[folder / solves] = read_text(known[problem])
    for path in files:
        if os.path.lexists(path):
            raise DrillroofError(f"{path} already exists, and is untouched. Name another folder.")
    for path, text in files.items():
        write_whole(path, text)
    return list(files)


def _in_opencl(ladder: Ladder) -> tuple[str, str]:
    """The manifest and source of a ladder's simplest rung."""
    rung = next((each for each in ladder.rungs if each.starter), ladder.rungs[0])
    keys = re.sub(r"(?m)^name = .*\n", "", read_text(rung.manifest.path))
    # What a rung changed means nothing away from its ladder.
    return keys, re.sub(r"(?m)^// Changed:.*\n(//.*\n)*", "", rung.source, count=1)


def _in_cpp(problem: str, language: str) -> tuple[str, str]:
    starters = read_toml(Path(__file__).with_name("hip_starters.toml"), 1)
    if problem not in starters:
        raise UsageError(f"{problem} has a starter only in OpenCL. Drop --language.")
    keys = f'format = {FORMAT}\nproblem = ""\nsource = ""\n\n{starters[problem]["launches"]}'
    return keys, f"#include <{RUNTIME_HEADERS[language]}>\n\n{starters[problem]['source']}"
