"""Matrix products and attention agree with torch's, and stand aside when they might not."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
import torch
from torch.nn.functional import linear, scaled_dot_product_attention

from kernel_checks import assert_rounds_like_torch, assert_same_as_torch, inside, noise

routed = pytest.mark.skipif(
    "AuthenticAMD" not in Path("/proc/cpuinfo").read_text()
    or not torch.backends.mkl.is_available(),
    reason="products are routed only where MKL runs on an AMD processor",
)
A, B = noise(70, 600), noise(600, 90)


@pytest.fixture(params=[1, 2, 6])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


@routed
def test_only_the_entry_points_thread_is_routed_and_only_while_it_runs():
    stock = A @ B
    ours = inside(lambda: A @ B)
    assert not torch.equal(ours, stock)
    assert torch.equal(inside(lambda: A @ B), ours)
    assert torch.equal(A @ B, stock)
    assert torch.equal(inside(lambda: A @ B, fast_paths=False), stock)
    with ThreadPoolExecutor(1) as pool:
        assert torch.equal(inside(lambda: pool.submit(torch.mm, A, B).result()), stock)


@pytest.mark.parametrize(
    "rows, depth, columns", [(32, 32, 32), (97, 257, 263), (19, 530, 301), (403, 37, 33)]
)
def test_linear_layers_of_any_size(rows, depth, columns, threads):
    assert_rounds_like_torch(linear, noise(rows, depth), noise(columns, depth), noise(columns))


LAYOUTS = {
    "rows": lambda m, n: noise(m, n),
    "columns": lambda m, n: noise(n, m).t(),
    "window": lambda m, n: noise(m + 2, 160)[1:-1, 3 : n + 3],
    "every other": lambda m, n: noise(2 * m, 2 * n)[::2, ::2],
    "repeated row": lambda m, n: noise(n).expand(m, n),
    "overlapping": lambda m, n: noise(16 * m + n).as_strided((m, n), (16, 1)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_operands_in_any_layout(layout):
    make = LAYOUTS[layout]
    assert_rounds_like_torch(torch.addmm, make(99, 67), make(99, 70), make(70, 67))


@pytest.mark.parametrize("shape", [(), (1,), (90,), (70, 1), (1, 90), (70, 90)])
def test_addends_are_broadcast_and_scaled(shape):
    assert_rounds_like_torch(partial(torch.addmm, beta=-0.5, alpha=3), noise(*shape), A, B)


@pytest.mark.parametrize("batch, shape", [(1, (70,)), (3, (3, 1, 70)), (12, (1, 65, 70))])
def test_batches(batch, shape, threads):
    a, b = noise(batch, 65, 64), noise(70, batch, 64).permute(1, 2, 0)
    assert_rounds_like_torch(torch.bmm, a, b)
    assert_rounds_like_torch(partial(torch.baddbmm, beta=2, alpha=0.1), noise(*shape), a, b)


def test_nan_spreads_just_as_far():
    a, nan = A.clone(), torch.full((90,), math.nan)
    a[3, 599], a[69, 0] = math.nan, math.inf
    ours = inside(lambda: torch.addmm(nan, a, B, beta=0))
    torch.testing.assert_close(ours, a @ B, equal_nan=True, rtol=1e-4, atol=1e-3)


def without_onednn():
    with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        return A @ B


def with_lower_precision():
    with torch.backends.mkldnn.flags(enabled=True, allow_tf32=None, fp32_precision="bf16"):
        return A @ B


UNUSUAL_PRODUCTS = {
    "float64": lambda: A.double() @ B.double(),
    "integers": lambda: A.long() @ B.long(),
    "mixed types": lambda: A @ B.double(),
    "addend of another type": lambda: torch.addmm(noise(90).double(), A, B),
    "empty": lambda: A[:, :0] @ B[:0],
    "thin": lambda: A.repeat(8, 1) @ B[:, :3],
    "unequal depths": lambda: A @ B[1:],
    "unequal batches": lambda: torch.bmm(A.expand(2, -1, -1), B.expand(3, -1, -1)),
    "not a matrix": lambda: torch.mm(A[None], B[None]),
    "not a batch": lambda: torch.bmm(A, B),
    "addend too small": lambda: torch.addmm(noise(89), A, B),
    "addend too large": lambda: torch.addmm(noise(2, 70, 90), A, B),
    "factor of 0": lambda: torch.addmm(noise(90), A * math.nan, B, alpha=0),
    "huge factor": lambda: torch.addmm(noise(90), A, B, alpha=1e300),
    "complex factor": lambda: torch.addmm(noise(90), A, B, beta=1j),
    "oneDNN turned off": without_onednn,
    "lower precision allowed": with_lower_precision,
}


@pytest.mark.parametrize("name", UNUSUAL_PRODUCTS)
def test_unusual_products_are_left_to_torch(name):
    assert_same_as_torch(UNUSUAL_PRODUCTS[name])


def test_a_pending_negation_is_applied():
    assert_rounds_like_torch(lambda a, b: torch._neg_view(a) @ b, A, B)


def heads(length, seed, count=3):
    return noise(2, length, count, 40, seed=seed).transpose(1, 2)


@routed
def test_attention_is_routed():
    attend = partial(scaled_dot_product_attention, *(heads(64, seed, 128) for seed in range(3)))
    assert not torch.equal(inside(attend), attend())


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("lengths", [(64, 64), (203, 203), (130, 37), (37, 130)])
def test_attention(causal, lengths, threads):
    queries, keys = lengths
    attend = partial(scaled_dot_product_attention, is_causal=causal, scale=0.3 if causal else None)
    assert_rounds_like_torch(attend, heads(queries, 0).contiguous(), heads(keys, 1), heads(keys, 2))


@pytest.mark.parametrize("shape", [(100, 50), (2, 1, 1, 50), (1, 3, 100, 50), (2, 3, 100, 1)])
def test_attention_with_a_mask_that_hides_everything_from_some_queries(shape, threads):
    mask = noise(*shape) > 0
    mask[0] &= len(mask) == 1
    attend = partial(scaled_dot_product_attention, attn_mask=mask)
    assert_rounds_like_torch(attend, heads(100, 0), heads(50, 1), heads(50, 2))


@routed
def test_attention_for_queries_that_overlap_in_memory():
    query, key = noise(4, 3, 95).unfold(2, 64, 1), noise(4, 3, 40, 64)
    ours = inside(lambda: scaled_dot_product_attention(query, key, key))
    torch.testing.assert_close(ours, scaled_dot_product_attention(query.contiguous(), key, key))


def test_attention_passes_nan_on():
    query = heads(64, 0)
    query[1, 2, 5, 0] = math.nan
    ours = inside(lambda: scaled_dot_product_attention(query, heads(64, 1), heads(64, 2)))
    assert ours.isnan().any(3).nonzero().tolist() == [[1, 2, 5]]


flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
Q = heads(64, 0, 4)
UNUSUAL_ATTENTION = {
    "float64": lambda: flash(Q.double(), Q.double(), Q.double()),
    "shared heads": lambda: flash(Q, Q[:, :2], Q[:, :2]),
    "narrower values": lambda: flash(Q, Q, Q[..., :32]),
    "many keys": lambda: flash(Q, heads(1100, 1, 4), heads(1100, 2, 4)),
    "dropout": lambda: flash(Q, Q, Q, 0.5),
    "mask of another type": lambda: flash(Q, Q, Q, attn_mask=noise(64, 64).double()),
    "mask of three dimensions": lambda: flash(Q, Q, Q, attn_mask=noise(4, 64, 64)),
}


@pytest.mark.parametrize("name", UNUSUAL_ATTENTION)
def test_unusual_attention_is_left_to_torch(name):
    assert_same_as_torch(UNUSUAL_ATTENTION[name])
