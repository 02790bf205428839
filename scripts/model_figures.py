"""Rewrites tests/operators/model_figures.json with what Transformers and PyTorch count.

To add a case, put its `config` in that file, and run this where both are installed. Models are
built on the meta device, so nothing is downloaded and no weight is held.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

FILE = Path(__file__).parents[1] / "tests" / "operators" / "model_figures.json"
BATCH, CONTEXT = 2, 512


def flops(call: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        call()
    return int(counter.get_total_flops())


def figures(keys: dict[str, object]) -> dict[str, object]:
    config = transformers.AutoConfig.for_model(**keys)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(
            config, attn_implementation="eager", experts_implementation="batched_mm"
        ).eval()
        tokens = torch.zeros(BATCH, CONTEXT, dtype=torch.long)
        with torch.no_grad():
            prefill = flops(lambda: model(tokens, use_cache=True, logits_to_keep=1))
            cache = model(tokens[:, 1:], use_cache=True).past_key_values
            # Each layer's keys and values, with the one token that the next step adds.
            held = sum(
                each.numel() // each.shape[-2] * (each.shape[-2] + 1)
                for layer in cache.layers
                for each in (layer.keys, layer.values)
            )
            decode = flops(lambda: model(tokens[:, :1], past_key_values=cache))
        train = flops(lambda: model(tokens, use_cache=True).logits.sum().backward())
    return {
        "config": keys,
        "parameters": model.num_parameters(),
        "cache_elements": held,
        "flops": {"llm-decode": decode, "llm-prefill": prefill, "llm-train": train},
    }


if __name__ == "__main__":
    source = f"torch {torch.__version__}, transformers {transformers.__version__}"
    head = json.dumps({"source": source, "batch": BATCH, "context": CONTEXT})
    cases = json.loads(FILE.read_text())["models"]
    lines = (f"{json.dumps(name)}: {json.dumps(figures(cases[name]['config']))}" for name in cases)
    FILE.write_text(head.removesuffix("}") + ', "models": {\n' + ",\n".join(lines) + "\n}}\n")
