"""Python on two and three ranks, which the script launches itself."""

import sys

import pytest
import torch

import nshtrainer as nt
import rank_scenarios
from jobs import finish


@pytest.fixture(scope="module", params=[2, 3])
def launch(request, tmp_path_factory):
    folder, count = tmp_path_factory.mktemp("ranks"), request.param
    finish([sys.executable, rank_scenarios.__file__, str(count)], folder=folder, patience=240)
    return [torch.load(folder / f"rank_{rank}.pt", weights_only=False) for rank in range(count)]


def results(launch, name):
    return [own[name] for own in launch]


def assert_identical(values):
    for value in values[1:]:
        torch.testing.assert_close(value, values[0], rtol=0, atol=0)


@pytest.mark.parametrize(
    "name",
    [
        "accumulated_and_clipped",
        "weighted_by_tokens",
        "line_search",
        "thawed_later",
        "shared_layer_under_reentrant_checkpointing",
        "manual",
        "evaluation",
    ],
)
def test_ranks_get_the_result_of_one_process(launch, name):
    assert_identical(results(launch, name))
    torch.testing.assert_close(launch[0][name], rank_scenarios.SCENARIOS[name](1))


def test_rank_zero_logs_to_the_folder_of_all(launch):
    logs, count = results(launch, "synced_logs"), len(launch)
    assert logs == logs[:1] * count
    assert logs[0]["rows"] == [((count - 1) / 2, 0)] * 3
    assert logs[0]["metrics"] == {"ranks": count, "first": 5}


def test_collectives(launch):
    count = len(launch)
    for rank, said in enumerate(results(launch, "collectives")):
        assert said == {
            "prepared": (rank == 0, True),
            "mean": (count - 1) / 2,
            "max": count - 1,
            "gathered": list(range(count)),
            "gradient": count,
            "objects": [{other} for other in range(count)],
            "objects of a group": [rank] if rank == 0 else list(range(1, count)),
            "broadcast": count - 1,
            "any": True,
        }


def test_gathering_unequal_shares_is_an_error_that_names_the_setting_which_pads(launch):
    for refusal, padded_samples in results(launch, "gathered_outputs"):
        assert "pad_evaluation_shards" in refusal
        assert padded_samples == 6


@pytest.mark.parametrize("run", ["first", "unseeded"])
def test_splits_are_shared_and_noise_is_not(launch, run):
    records = [own[run] for own in results(launch, "draws")]
    assert all(record["split"] == records[0]["split"] for record in records)
    draws = [draw for record in records for draw in record["draws"]]
    # Two float32 draws may meet by chance, but a repeated stream repeats many.
    assert len(set(draws)) >= len(draws) - 1


@pytest.mark.parametrize(("run", "built_alike"), [("first", True), ("unseeded", False)])
def test_all_ranks_start_from_the_weights_of_rank_zero(launch, run, built_alike):
    records = [own[run] for own in results(launch, "draws")]
    assert (records[0]["built"] == records[1]["built"]) == built_alike
    assert all(record["started"] == records[0]["built"] for record in records)


def test_a_seeded_rerun_draws_the_same(launch):
    for own in results(launch, "draws"):
        assert own["first"] == own["again"]


@pytest.mark.parametrize("sampler", ["weighted", "batches", "unbatched", "workers"])
def test_any_sampler_is_shared_out(launch, sampler):
    seen = [index for own in results(launch, "samplers") for index in own[sampler]]
    assert sorted(seen) == list(range(12))


def test_every_rank_sees_everything_without_the_distributed_sampler(launch):
    assert results(launch, "unshared") == [list(range(6))] * len(launch)


def test_an_epoch_ends_with_the_shortest_stream(launch):
    assert_identical(results(launch, "uneven_streams"))
    assert launch[-1]["uneven_streams"][0] == [0, 1, 0, 1]


def test_resuming_is_exact(launch):
    runs = results(launch, "resumed")
    for run in runs:
        assert_identical([run["broken"], run["whole"]])
    seen = [index for run in runs for index in run["broken"][0]]
    assert sorted(seen) == sorted([*range(48)] * 2)


def test_a_strategy_config_of_ones_own_is_kept_and_used():
    class Patient(nt.configs.StrategyConfigBase):
        def create_strategy(self, trainer_config):
            return nt.strategies.DDPStrategy(start_method="fork")

    trainer = nt.Trainer(nt.TrainerConfig(strategy=Patient(), devices=2))
    assert type(trainer.hparams.strategy) is Patient
    assert isinstance(trainer.strategy, nt.strategies.DDPStrategy)
    assert trainer.world_size == 2


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"strategy": "dp"}, "not supported; use auto, ddp"),
        ({"strategy": "single_device", "devices": 2}, "is for one device"),
    ],
)
def test_a_strategy_that_cannot_work_is_refused(settings, complaint):
    with pytest.raises(nt.utilities.exceptions.MisconfigurationException, match=complaint):
        nt.Trainer(**settings)
