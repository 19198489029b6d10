"""Reads Fashion-MNIST's gzipped IDX files."""

import gzip
import zlib
from pathlib import Path

import torch
from torch.utils.data import TensorDataset

DEFAULT_FOLDER = Path("/usr/share/datasets/fashion-mnist")
"""Where Debian's `dataset-fashion-mnist` puts the files."""


def read_idx(path: Path, header: int, shape: tuple[int, ...]) -> torch.Tensor:
    """The bytes that follow the file's header."""
    try:
        content = bytearray(gzip.decompress(path.read_bytes()))
        return torch.frombuffer(content, dtype=torch.uint8, offset=header).view(shape)
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error):
        raise SystemExit(
            f"{path} is missing or damaged. Run `sudo apt install dataset-fashion-mnist`, or pass "
            "--data DIR for a folder with the four .gz files from "
            "https://github.com/zalandoresearch/fashion-mnist"
        ) from None


def load(folder: Path, part: str) -> TensorDataset:
    """The flattened images, from 0 to 1, and labels of the `train` or `t10k` part."""
    count = 60_000 if part == "train" else 10_000
    images = read_idx(folder / f"{part}-images-idx3-ubyte.gz", 16, (count, 784))
    labels = read_idx(folder / f"{part}-labels-idx1-ubyte.gz", 8, (count,))
    return TensorDataset(images.float() / 255, labels.long())
