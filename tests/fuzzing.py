"""Damage a JSON or TOML document at random, for tests that it is read or clearly refused."""

import copy
import json
import math

ODD_VALUES = [0, -1, 0.5, 3, 10**9, 10**30, 1e308, 1e-320, math.nan, math.inf, True, False]
ODD_VALUES += ["", "x", "{", "[/]", "\x1b", "İ", [], {}, [1], [0, 0], [{}], [[1]], ["a", "a"]]


def damaged(document, generator, odd_values=(), changes=2):
    """A copy in which a few values are removed, made odd, or replaced by others of its own."""
    document = copy.deepcopy(document)
    for _ in range(generator.randint(1, changes)):
        places = list(_places(document))
        (parent, key), (donor, given) = generator.choices(places, k=2)
        if generator.random() < 0.15:
            del parent[key]
        else:
            values = generator.choice([ODD_VALUES, odd_values or ODD_VALUES, [donor[given]]])
            parent[key] = copy.deepcopy(generator.choice(values))
    return document


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def as_toml(document):
    return "\n".join(f"{json.dumps(key)} = {_inline(value)}" for key, value in document.items())


def _inline(value):
    if isinstance(value, dict):
        return "{" + as_toml(value).replace("\n", ", ") + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
