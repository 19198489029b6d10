"""Pooling, batch norm, GELU and sums agree with torch's, and stand aside when they might not."""

import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F

from kernel_checks import (
    assert_rounds_like_torch,
    assert_same_as_torch,
    inside,
    noise,
    with_gradients,
)

needs_vectors = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability()[:3] != "AVX", reason="needs AVX2"
)
IMAGES = noise(8, 64, 9, 13)
LAST = IMAGES.contiguous(memory_format=torch.channels_last)


def awkward_images():
    images = IMAGES.round()
    images[IMAGES > 1.5] = math.nan
    images[IMAGES < -0.3] = -math.inf
    return images


POOLS = {
    "halving": partial(F.max_pool2d, kernel_size=2),
    "padded": partial(F.max_pool2d, kernel_size=3, stride=2, padding=1),
    "uneven": partial(F.max_pool2d, kernel_size=2, stride=(1, 3), padding=(1, 0)),
    "large": partial(F.max_pool2d, kernel_size=5),
    "oblong": partial(F.max_pool2d, kernel_size=(2, 3)),
    "dilated": partial(F.max_pool2d, kernel_size=2, dilation=2),
    "rounded up": partial(F.max_pool2d, kernel_size=2, ceil_mode=True),
    "too much padding": partial(F.max_pool2d, kernel_size=2, padding=2),
    "no stride": partial(F.max_pool2d, kernel_size=2, stride=0),
    "three strides": partial(F.max_pool2d, kernel_size=2, stride=(1, 1, 1)),
}


@pytest.mark.parametrize("name", POOLS)
def test_max_pooling_picks_the_same_pixels_among_ties_and_nans(name):
    pool, images = POOLS[name], awkward_images()
    assert_same_as_torch(lambda: [pool(images, return_indices=True), with_gradients(pool, images)])


@pytest.mark.parametrize(
    "images",
    [LAST, IMAGES.double(), IMAGES[0], IMAGES[..., ::2], IMAGES[:, :, :1].clone(), IMAGES[:0]],
    ids=["channels last", "float64", "one image", "strided", "too small", "empty"],
)
def test_max_pooling_of_unusual_images(images):
    assert_same_as_torch(lambda: with_gradients(POOLS["halving"], images))


def normalise(x, weight, bias, training=True):
    """The result, followed by the running statistics."""
    mean, variance = torch.full_like(bias.detach(), 0.5), torch.full_like(bias.detach(), 2)
    result = F.batch_norm(x, mean, variance, weight, bias, training, momentum=0.3, eps=1e-3)
    return result, mean, variance


@pytest.mark.parametrize(
    "batch",
    [IMAGES, LAST, noise(1, 64, 3000), noise(3, 2, 4, 5, 64).movedim(4, 1)],
    ids=["images", "channels last", "sequence", "volumes"],
)
def test_batch_norm_far_from_zero(batch):
    inputs = batch + 100, noise(64), noise(64, seed=1)
    assert_rounds_like_torch(lambda *args: normalise(*args)[0], *inputs)
    exact = [part.float() for part in normalise(*(tensor.double() for tensor in inputs))]
    torch.testing.assert_close(inside(lambda: normalise(*inputs))[1:], exact[1:])


@needs_vectors
def test_batch_norm_stays_accurate_over_many_pixels_with_channels_last():
    images = (noise(64, 40, 40, 64).relu() + 0.3).permute(0, 3, 1, 2)
    inputs = images, torch.ones(64), torch.zeros(64)
    exact = normalise(*(tensor.double() for tensor in inputs))[0]
    assert (inside(lambda: normalise(*inputs)[0]) - exact).abs().max() < 1e-5


def trained(layer, images):
    return [with_gradients(layer, images), layer.state_dict()]


UNUSUAL_BATCH_NORM = {
    "evaluation": lambda: with_gradients(
        lambda *args: normalise(*args, training=False)[0], IMAGES, noise(64), noise(64)
    ),
    "strided": lambda: trained(torch.nn.BatchNorm2d(64), IMAGES[..., ::2]),
    "float64": lambda: trained(torch.nn.BatchNorm2d(64).double(), IMAGES.double()),
    "no weights": lambda: trained(torch.nn.BatchNorm2d(64, affine=False), IMAGES),
    "no statistics": lambda: trained(torch.nn.BatchNorm2d(64, track_running_stats=False), IMAGES),
    "rows": lambda: trained(torch.nn.BatchNorm1d(64), noise(32, 64)),
    "strided weights": lambda: normalise(IMAGES, noise(128)[::2], noise(64)),
    "weights of another type": lambda: normalise(IMAGES, noise(64).double(), noise(64)),
}


@pytest.mark.parametrize("name", UNUSUAL_BATCH_NORM)
def test_unusual_batch_norm_is_left_to_torch(name):
    assert_same_as_torch(UNUSUAL_BATCH_NORM[name])


@pytest.mark.parametrize("last", ["neither", "images", "weights"])
@pytest.mark.parametrize(
    "channels, size, stride, padding",
    [(1, (3, 3), 1, 1), (3, (2, 5), (2, 3), (4, 0)), (4, (1, 1), 1, 2)],
)
def test_a_first_convolution(last, channels, size, stride, padding):
    operands = {"images": noise(5, channels, 41, 37), "weights": noise(19, channels, *size)}
    if last in operands:
        operands[last] = operands[last].to(memory_format=torch.channels_last)

    def convolve(weight, bias=None):
        return F.conv2d(operands["images"].to(weight.dtype), weight, bias, stride, padding)

    assert_rounds_like_torch(convolve, operands["weights"], noise(19))
    assert_rounds_like_torch(convolve, operands["weights"])


PHOTOS = noise(8, 4, 9, 13)
OTHER_CONVOLUTIONS = {
    "input with a gradient": (F.conv2d, PHOTOS, noise(16, 4, 3, 3)),
    "many channels": (partial(F.conv2d, IMAGES), noise(16, 64, 1, 1)),
    "groups": (partial(F.conv2d, PHOTOS, groups=2), noise(16, 2, 3, 3)),
    "dilated": (partial(F.conv2d, PHOTOS, stride=8, dilation=(1, 2)), noise(16, 4, 3, 3)),
    "transposed": (partial(F.conv_transpose2d, PHOTOS, padding=1), noise(4, 16, 3, 3)),
    "one dimension": (partial(F.conv1d, PHOTOS.flatten(2)), noise(16, 4, 3)),
    "float64": (partial(F.conv2d, PHOTOS.double()), noise(16, 4, 3, 3).double()),
}


@pytest.mark.parametrize("name", OTHER_CONVOLUTIONS)
def test_other_convolutions_are_left_to_torch(name):
    assert_same_as_torch(lambda: with_gradients(*OTHER_CONVOLUTIONS[name]))


def test_gelu_is_right_everywhere():
    x = torch.cat([torch.linspace(-20, 20, 100_003), torch.tensor([-1e30, 1e30, 1e-30, math.nan])])
    ours = inside(lambda: with_gradients(F.gelu, x))
    exact = [tensor.float() for tensor in with_gradients(F.gelu, x.double())]
    torch.testing.assert_close(ours, exact, rtol=1e-6, atol=1e-6, equal_nan=True)


@pytest.mark.parametrize(
    "action",
    [
        lambda: with_gradients(partial(F.gelu, approximate="tanh"), IMAGES),
        lambda: with_gradients(F.gelu, LAST),
        lambda: with_gradients(F.gelu, IMAGES.double()),
        lambda: F.gelu(noise(1, 500).t()),
        lambda: torch.ops.aten.gelu_backward(noise(13), IMAGES),
    ],
    ids=["tanh", "channels last", "float64", "a choice of strides", "broadcast gradient"],
)
def test_unusual_gelu_is_left_to_torch(action):
    assert_same_as_torch(action)


@pytest.mark.parametrize("shape", [(2, 16), (33, 70), (100_001, 17)])
@pytest.mark.parametrize("keepdim", [False, True])
def test_sums_of_rows_stay_accurate(shape, keepdim):
    assert_rounds_like_torch(lambda x: x.sum(0, keepdim), noise(*shape) + 5)


@pytest.mark.parametrize(
    "action",
    [
        lambda: noise(99, 70).sum(1),
        lambda: noise(99, 70).sum((0, 1)),
        lambda: noise(99, 70).sum(0, dtype=torch.float64),
        lambda: noise(99, 70).t().sum(0),
        lambda: IMAGES.sum(0),
    ],
    ids=["columns", "everything", "another type", "transposed", "four dimensions"],
)
def test_other_sums_are_left_to_torch(action):
    assert_same_as_torch(action)


@needs_vectors
@pytest.mark.parametrize(
    "action",
    [
        lambda: F.gelu(IMAGES),
        lambda: normalise(IMAGES, noise(64), noise(64))[0],
        lambda: noise(999, 70).sum(0),
    ],
    ids=["gelu", "batch norm", "sum"],
)
def test_one_setting_decides_whose_kernels_run(action):
    assert not torch.equal(inside(action), action())
    assert torch.equal(inside(action, fast_paths=False), action())
