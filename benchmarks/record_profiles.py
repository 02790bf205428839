"""Record the traces that the tests and the deck of real timings use.

Needs a GPU, PyTorch and Transformers. Models are built from configs, with random weights. Beside
each trace it saves PyTorch's own count of FLOPs, and the step's time with no profiler running.

    python benchmarks/record_profiles.py FOLDER [NAME]...
"""

import json
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import torch
import transformers as hf
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

BF16 = torch.bfloat16
Step: TypeAlias = Callable[[], object]


def inference(model: nn.Module, *inputs: torch.Tensor) -> Step:
    model.eval()
    step: Step = torch.no_grad()(lambda: model(*inputs))
    return step


def training(model: nn.Module, optimiser: torch.optim.Optimizer, **inputs: torch.Tensor) -> Step:
    def step() -> None:
        model(**inputs).loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def graphed(step: Step) -> Step:
    for _ in range(3):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: (step, graph.replay())


def tokens(batch: int, length: int) -> torch.Tensor:
    return torch.randint(30000, (batch, length))


def bert(dtype: torch.dtype, batch: int = 16, layers: int = 12) -> Step:
    model = hf.BertModel(hf.BertConfig(num_hidden_layers=layers)).to(dtype)
    return inference(model, tokens(batch, 512))


def llama(layers: int) -> nn.Module:
    config = hf.LlamaConfig(
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        vocab_size=32000,
        use_cache=False,
    )
    return hf.LlamaForCausalLM(config).to(BF16)


def llama_prefill(fused_norm: bool) -> Step:
    model = llama(4).model
    for parent in list(model.modules()) if fused_norm else ():
        for name, child in parent.named_children():
            if type(child).__name__ == "LlamaRMSNorm":
                setattr(parent, name, nn.RMSNorm(2048, 1e-6, dtype=BF16))
    return inference(model, tokens(8, 2048))


def llama_train(fused: bool) -> Step:
    model, ids = llama(2), tokens(2, 2048)
    optimiser = torch.optim.AdamW(model.parameters(), fused=fused or None)
    return training(model, optimiser, input_ids=ids, labels=ids)


def gpt2_train(layers: int, vocab: int) -> Step:
    config = hf.GPT2Config(n_layer=layers, vocab_size=vocab)
    model, ids = hf.GPT2LMHeadModel(config).to(BF16), tokens(8, 1024)
    return training(model, torch.optim.AdamW(model.parameters()), input_ids=ids, labels=ids)


def resnet_train() -> Step:
    model = hf.ResNetForImageClassification(hf.ResNetConfig(num_labels=1000)).to(BF16)
    optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    images = torch.randn(64, 3, 224, 224, dtype=BF16)
    return training(model, optimiser, pixel_values=images, labels=torch.randint(1000, (64,)))


def vit() -> Step:
    model = hf.ViTModel(hf.ViTConfig()).to(BF16)
    return inference(model, torch.randn(64, 3, 224, 224, dtype=BF16))


def leaf(*shape: int, dtype: torch.dtype = BF16) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, requires_grad=True)


def attentions() -> Step:
    flash, efficient = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION
    q, k, v = (leaf(2, 8, 1024, 64) for _ in range(3))

    def step() -> None:
        for backend in (flash, efficient, SDPBackend.CUDNN_ATTENTION):
            for causal in (False, True):
                with sdpa_kernel(backend):
                    out = functional.scaled_dot_product_attention(q, k, v, is_causal=causal)
                torch.autograd.grad(out, (q, k, v), out)

    return step


def layers() -> Step:
    cases = [
        (nn.Conv1d(64, 96, 5, stride=2), (8, 64, 1000)),
        (nn.Conv2d(64, 96, (1, 7), padding=(0, 3)), (8, 64, 30, 40)),
        (nn.Conv2d(64, 128, 3, stride=2, padding=2, dilation=2, groups=4), (8, 64, 57, 57)),
        (nn.Conv2d(64, 64, 3, padding=1, groups=64), (8, 64, 56, 56)),
        (nn.ConvTranspose2d(64, 32, 4, stride=2, padding=1), (8, 64, 28, 28)),
        (nn.Conv3d(16, 32, 3, padding=1), (2, 16, 8, 28, 28)),
        (nn.Linear(512, 384), (4, 100, 512)),
        (nn.GroupNorm(8, 64), (8, 64, 56, 56)),
        (nn.RMSNorm(1024), (4096, 1024)),
        (nn.Softmax(-1), (4096, 1024)),
        (nn.AvgPool2d(2), (8, 64, 56, 56)),
        (nn.Upsample(scale_factor=2), (8, 64, 56, 56)),
    ]
    made = [(layer.to(BF16), leaf(*shape)) for layer, shape in cases]
    a, b = (torch.randn(2048, 2048).to(torch.float8_e4m3fn) for _ in range(2))
    one, square = torch.ones(()), torch.randn(2048, 2048)

    def step() -> None:
        for layer, x in made:
            out = layer.forward(x)  # The FLOP counter's hooks cannot follow autograd.grad.
            torch.autograd.grad(out, (x, *layer.parameters()), out)
        torch._scaled_mm(a, b.t(), one, one, out_dtype=BF16)
        for allowed in (True, False):
            torch.backends.cuda.matmul.allow_tf32 = allowed
            square @ square

    return step


STEPS: dict[str, Callable[[], Step]] = {
    "bert-fp32": lambda: bert(torch.float32),
    "bert-bf16": lambda: bert(BF16),
    "bert-one": lambda: bert(BF16, batch=1),
    "llama-prefill": lambda: llama_prefill(False),
    "llama-prefill-fused": lambda: llama_prefill(True),
    "llama-train": lambda: llama_train(False),
    "llama-train-fused": lambda: llama_train(True),
    "attentions": attentions,
    "layers": layers,
    "gpt2-train": lambda: gpt2_train(2, 50257),
    "gpt2-whole": lambda: gpt2_train(12, 50257),
    "gpt2-whole-padded": lambda: gpt2_train(12, 50304),
    "vit": vit,
    "resnet-train": resnet_train,
    "bert-one-graph": lambda: graphed(bert(BF16, batch=1)),
}


def timed_s(step: Step) -> float:
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def record(name: str, folder: Path) -> dict[str, object]:
    with torch.device("cuda"):
        step = STEPS[name]()
    times_s = [timed_s(step) for _ in range(25)][5:]
    with torch.profiler.profile(record_shapes=True) as prof:
        step()
        torch.cuda.synchronize()
    prof.export_chrome_trace(str(folder / f"{name}.json.gz"))
    facts: dict[str, object] = {
        "median_s": statistics.median(times_s),
        "range_s": [min(times_s), max(times_s)],
    }
    try:
        with FlopCounterMode(display=False) as counter:
            step()
        counts = counter.get_flop_counts().get("Global", {})
        facts["flops"] = {str(operator): flops for operator, flops in counts.items()}
    except Exception as error:  # It cannot count every operator.
        facts["flops_error"] = repr(error)
    return facts


def main() -> None:
    folder, results = Path(sys.argv[1]), {}
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or STEPS:
        try:
            results[name] = record(name, folder)
            print(name, results[name]["median_s"], flush=True)
        except Exception:
            traceback.print_exc(limit=-3)
        (folder / "recorded.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
