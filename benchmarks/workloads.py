"""The models and data that `training.py` times."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "examples"))
import fashion_mnist_data  # noqa: E402


def mlp(*widths: int) -> nn.Module:
    pairs = itertools.pairwise(widths)
    return nn.Sequential(*[m for a, b in pairs for m in (nn.ReLU(), nn.Linear(a, b))][1:])


def cnn() -> nn.Module:
    def block(a: int, b: int) -> list[nn.Module]:
        return [nn.Conv2d(a, b, 3, padding=1), nn.BatchNorm2d(b), nn.ReLU(), nn.MaxPool2d(2)]

    return nn.Sequential(
        *block(1, 32), *block(32, 64), nn.Flatten(), *mlp(3136, 128, 10).children()
    )


class Embeddings(nn.Module):
    def __init__(self, vocabulary: int, context: int, width: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, width)
        self.positions = nn.Embedding(context, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.tokens(tokens) + self.positions.weight


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        parts = self.qkv(x).chunk(3, 2)
        q, k, v = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        mixed = scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def gpt() -> nn.Module:
    blocks = [Block(128, 4) for _ in range(4)]
    return nn.Sequential(Embeddings(96, 64, 128), *blocks, nn.LayerNorm(128), nn.Linear(128, 96))


class Pretrained(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        from transformers import AutoModelForCausalLM

        self.model = AutoModelForCausalLM.from_pretrained(name).train()

    def forward(self, tokens: Tensor) -> Tensor:
        return self.model(tokens, use_cache=False).logits


def random_rows(count: int) -> tuple[Tensor, Tensor]:
    return torch.randn(count, 32), torch.randint(4, (count,))


def images(count: int, *shape: int) -> tuple[Tensor, Tensor]:
    x, y = fashion_mnist_data.load(fashion_mnist_data.DEFAULT_FOLDER, "train").tensors
    rows = torch.arange(count) % len(x)
    return x[rows].view(-1, *shape), y[rows]


def random_text(count: int, vocabulary: int, context: int) -> tuple[Tensor, Tensor]:
    tokens = torch.randint(vocabulary, (count, context + 1))
    return tokens[:, :-1].clone(), tokens[:, 1:].clone()


@dataclass(frozen=True)
class Workload:
    network: Callable[[], nn.Module]
    data: Callable[[int], tuple[Tensor, Tensor]]
    batch_size: int
    steps: int
    in_cpp: bool = True
    has_images: bool = False


WORKLOADS = {
    "tiny": Workload(lambda: mlp(32, 64, 64, 4), random_rows, 32, steps=2000),
    "mlp": Workload(lambda: mlp(784, 256, 128, 10), lambda n: images(n, 784), 64, steps=937),
    "cnn": Workload(cnn, lambda n: images(n, 1, 28, 28), 128, steps=20, has_images=True),
    "gpt": Workload(gpt, lambda n: random_text(n, 96, 64), 16, steps=20),
    "distilgpt2": Workload(
        lambda: Pretrained("distilbert/distilgpt2"),
        lambda n: random_text(n, 50257, 128),
        batch_size=2,
        steps=4,
        in_cpp=False,
    ),
}
