"""Reading a model's shape from a Hugging Face config.json, by the rules in hf_config.toml."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import tomli

from drillroof.errors import DrillroofError, UsageError
from drillroof.expr.formula import Formula
from drillroof.files import parse_json, read_text
from drillroof.operators.models import SWITCHES, Model

_TYPES = {"float64": "fp64", "float32": "fp32", "float16": "fp16", "bfloat16": "bf16"}
_LARGEST_SIZE = 10**9


def read_config(path: Path) -> Model:
    """The model that a config.json describes. `path` may be the folder that holds it."""
    path = path / "config.json" if path.is_dir() else path
    config = parse_json(read_text(path), path, "Give a whole config.json.")
    if not isinstance(config, dict) or "model_type" not in config:
        raise DrillroofError(f'{path}: it has no "model_type". Give a Hugging Face config.json.')
    caveats = []
    if config["model_type"] == "gemma3" and isinstance(config.get("text_config"), dict):
        config |= config["text_config"] | {"model_type": "gemma3_text"}
        caveats.append("Only its language model is counted, and not its vision encoder.")
    if config.get("quantization_config"):
        caveats.append(
            "Its config says that the weights are quantised. Give their type as weight_bytes, "
            "such as weight_bytes=fp8 or weight_bytes=int4."
        )
    try:
        model = _shape(config)
    except UsageError as error:
        raise DrillroofError(f"{path}: {error}") from None
    stored = str(config.get("dtype") or config.get("torch_dtype")).removeprefix("torch.")
    name = f"{path} ({config['model_type']})"
    return replace(model, name=name, dtype=_TYPES.get(stored, "bf16"), caveats=tuple(caveats))


@cache
def _architectures() -> Mapping[str, Mapping[str, Mapping[str, Any]]]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    found: dict[str, dict[str, dict[str, Any]]] = {}
    for name, table in tomli.loads(text).items():
        like = found.get(table.get("like"), {})
        found[name] = {key: like.get(key, {}) | table.get(key, {}) for key in ("sizes", "defaults")}
    return found


def _shape(config: Mapping[str, Any]) -> Model:
    kind = str(config["model_type"])
    if kind not in _architectures():
        classes = config.get("architectures")
        named = f" ({classes[0]})" if isinstance(classes, list) and classes else ""
        raise UsageError(
            f'the architecture "{kind}"{named} cannot be counted. '
            f"These can: {', '.join(_architectures())}."
        )
    rules = _architectures()[kind]
    keys = {**rules["defaults"], **config}

    def number(key: str) -> float:
        if key not in keys:
            raise UsageError(f'"{key}" is missing. Give the whole config.json.')
        value = 0 if keys[key] is None else keys[key]
        if not isinstance(value, int | float) or value % 1 or not 0 <= value <= _LARGEST_SIZE:
            raise UsageError(f'"{key}" must be a whole number from 0 to {_LARGEST_SIZE:,}.')
        return float(value)

    for key in (rules["sizes"][size] for size in ("heads", "layers", "d_model", "vocab")):
        if not number(key):
            raise UsageError(f'"{key}" must be above zero.')
    sizes: dict[str, Any] = {
        name: int(Formula(formula).value(number)) for name, formula in rules["sizes"].items()
    }
    sizes |= {name: int(bool(sizes[name])) for name in SWITCHES if name in sizes}
    # Two keys list layers one by one.
    if isinstance(layer_types := config.get("layer_types"), list):
        sizes["full_layers"] = sizes["layers"] - layer_types[: sizes["layers"]].count(
            "sliding_attention"
        )
    dense = config.get("mlp_only_layers")
    if isinstance(dense, list) and "decoder_sparse_step" in rules["defaults"]:
        step = int(number("decoder_sparse_step"))
        sparse = range(step - 1, sizes["layers"], step)
        sizes["dense_layers"] += len({at for at in dense if isinstance(at, int) and at in sparse})
    return Model(name="", **sizes)
