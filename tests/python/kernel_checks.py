"""Runs operators inside an entry point, where ours replace torch's, and compares the two."""

import pytest
import torch

import nshtrainer as nt


def inside(action, **settings):
    """What `action` returns when a step calls it."""
    results = []

    class Host(nt.LightningModule):
        def validation_step(self, batch):
            with torch.enable_grad():
                results.append(action())

    trainer = nt.Trainer(accelerator="cpu", barebones=True, inference_mode=False, **settings)
    trainer.validate(Host(), [torch.ones(1)])
    return results[0]


def with_gradients(operator, *inputs):
    """The operator's result, and the gradient of each input for a fixed gradient of that."""
    inputs = [tensor.detach().requires_grad_() for tensor in inputs]
    result = operator(*inputs)
    weights = torch.randn(result.shape, generator=torch.Generator().manual_seed(0))
    gradients = torch.autograd.grad(result, inputs, weights.to(result.dtype))
    return [result.detach(), *gradients]


def assert_rounds_like_torch(operator, *inputs):
    """Our results have torch's strides, and are about as near as torch's to those in float64."""
    ours = inside(lambda: with_gradients(operator, *inputs))
    stock = with_gradients(operator, *inputs)
    exact = with_gradients(operator, *(tensor.double() for tensor in inputs))
    for mine, theirs, truth in zip(ours, stock, exact, strict=True):
        assert (mine.shape, mine.stride(), mine.dtype) == (
            theirs.shape,
            theirs.stride(),
            theirs.dtype,
        )
        allowed = 4 * (theirs - truth).abs().max() + 1e-6 * truth.abs().max()
        assert (mine - truth).abs().max() <= allowed


def assert_same_as_torch(action):
    """Inside a step, the action gives the same bits in the same layout, or the same error."""
    try:
        stock = action()
    except (RuntimeError, IndexError, ValueError) as error:
        with pytest.raises(type(error)) as ours:
            inside(action)
        assert str(ours.value) == str(error)
    else:
        torch.testing.assert_close(
            inside(action), stock, rtol=0, atol=0, check_stride=True, equal_nan=True
        )


def noise(*shape, seed=0):
    """The same random numbers at every call."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed + sum(shape)))
