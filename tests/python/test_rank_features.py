"""Batch norm, balanced batches and the built-in components on two ranks."""

import sys

import pytest
import torch
from torch.utils.data import BatchSampler, DistributedSampler, RandomSampler

import feature_scenarios
import nshtrainer as nt
from feature_scenarios import SCENARIOS, SIZES, Sized
from jobs import finish
from nshtrainer.data import BalancedBatchSampler


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    finish([sys.executable, feature_scenarios.__file__, "2"], folder=folder, patience=280)
    ranks = [torch.load(folder / f"rank_{rank}.pt", weights_only=False) for rank in range(2)]
    return {name: [own[name] for own in ranks] for name in SCENARIOS}


@pytest.mark.parametrize("name", ["batch_norm", "batch_norm_recomputed", "batch_norm_compiled"])
def test_batch_norm_is_that_of_the_combined_batch(launch, name):
    torch.testing.assert_close(launch[name], [SCENARIOS[name](1)] * 2)


def test_batch_norm_keeps_the_variance_of_large_values(launch):
    name = "batch_norm_far_from_zero"
    torch.testing.assert_close(launch[name][0], SCENARIOS[name](1), rtol=1e-3, atol=0)


def test_balancing_evens_out_each_step_and_keeps_its_samples(launch):
    def gap(step):
        first, second = (sum(SIZES[index] for index in batch) for batch in step)
        return abs(first - second)

    def plain_batches(rank):
        sampler = DistributedSampler(range(24), 2, rank)
        for epoch in range(2):
            sampler.set_epoch(epoch)
            yield from BatchSampler(sampler, 3, False)

    plain = list(zip(plain_batches(0), plain_batches(1), strict=True))
    balanced = list(zip(*(own["whole"][0] for own in launch["balanced"]), strict=True))
    assert [sorted(a + b) for a, b in balanced] == [sorted(a + b) for a, b in plain]
    assert sum(map(gap, balanced)) < sum(map(gap, plain)) / 2


def test_a_datasets_own_sizes_balance_as_a_functions_do(launch):
    for own in launch["balanced"]:
        assert own["by the dataset"] == own["whole"][0][:4]


def test_balanced_batches_resume_exactly(launch):
    for own in launch["balanced"]:
        torch.testing.assert_close(own["broken"], own["whole"], rtol=0, atol=0)


def test_one_process_gets_plain_batches_from_any_distributed_sampler():
    from lightning.fabric.utilities.distributed import DistributedSamplerWrapper

    samples = Sized(range(5))
    inner = torch.utils.data.SequentialSampler(samples)
    for sampler in (
        DistributedSampler(samples, 1, 0, shuffle=False),
        DistributedSamplerWrapper(inner, 1, 0, shuffle=False),
    ):
        assert list(BalancedBatchSampler(sampler, batch_size=2)) == [[0, 1], [2, 3], [4]]


def test_balancing_needs_a_distributed_sampler_and_sizes():
    with pytest.raises(ValueError, match="expected a DistributedSampler"):
        BalancedBatchSampler(RandomSampler(range(4)), batch_size=2)
    with pytest.raises(ValueError, match="data_sizes_fn"):
        BalancedBatchSampler(DistributedSampler(range(4), 1, 0), batch_size=2)


def test_every_rank_sees_each_prediction_once(launch):
    for said in launch["predictions"]:
        rows = [(s["index"], int(s["prediction"]), s["global_rank"]) for s in said["samples"]]
        assert rows == [(index, 2 * index, index % 2) for index in range(7)]
        assert said["raw"] == ["rank_0", "rank_1"]


def test_a_writer_is_called_on_a_rank_with_no_samples(launch):
    assert [said["kept"] for said in launch["predictions"]] == [[[[0]]], [[]]]


def test_only_rank_zero_writes_to_loggers(launch):
    folder = launch["direct_logging"][0]
    for logger in ("csv", "board", "wandb"):
        files = [path for path in (folder / logger).rglob("*") if path.is_file()]
        written = b"".join(bytes(path.relative_to(folder)) + path.read_bytes() for path in files)
        assert b"rank_0" in written and b"rank_1" not in written
    assert len(list(folder.glob("wandb/offline-run-*"))) == 1


def test_callbacks_act_as_in_one_process(launch):
    alone = SCENARIOS["callbacks"](1)
    for own in launch["callbacks"]:
        assert own["stopped"] == alone["stopped"] == (3, 2)
        torch.testing.assert_close(own["averages"], alone["averages"])


def test_each_rank_has_its_own_profile(launch):
    folder = launch["callbacks"][0]["folder"]
    profiles = sorted(path.name for path in (folder / "profiles").iterdir())
    assert profiles == ["fit-times-0.txt", "fit-times-1.txt"]


def test_actsave_refuses_several_ranks():
    callback = nt.callbacks.ActSaveCallback(nt.configs.ActSaveConfig())
    with pytest.raises(ValueError, match="works in one process"):
        callback.setup(nt.Trainer(devices=2, strategy="ddp_fork"), None, "fit")
