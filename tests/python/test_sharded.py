"""FSDP and DeepSpeed on two ranks, with DDP as the oracle."""

import functools
import json
import sys
import types
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader

import nshtrainer as nt
import sharded_refusals
import sharded_scenarios
from jobs import finish
from nshtrainer._sharded.fsdp_units import choose_units
from nshtrainer.utilities import MisconfigurationException
from sharded_scenarios import DATA, FSDP, LIKE_DDP, AdamNet, Block, trainer

pytestmark = pytest.mark.timeout(400)

STAGES = [f"deepspeed_stage_{stage}" for stage in (1, 2, 3)]
STRATEGIES = ["fsdp", *(pytest.param(name, marks=pytest.mark.extras) for name in STAGES)]


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """Gives the results of the one launch that a library's strategies share."""

    @functools.cache
    def run(*strategies):
        folder = tmp_path_factory.mktemp("sharded")
        command = [sys.executable, sharded_scenarios.__file__, *strategies]
        output = finish(command, status=1, folder=folder, patience=360)
        files = sorted(folder.glob("rank_*.pt"))
        ranks = [torch.load(file, weights_only=False) for file in files]
        return types.SimpleNamespace(ranks=ranks, folder=folder, output=output)

    def results_of(strategy):
        results = run(*(STAGES if strategy in STAGES else [strategy]))
        assert len(results.ranks) == 2, results.output
        return results

    return results_of


@pytest.mark.parametrize("scenario", LIKE_DDP)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_weights_optimizer_state_and_metrics_are_those_of_ddp(launch, strategy, scenario):
    for own in launch(strategy).ranks:
        torch.testing.assert_close(
            own[strategy, scenario], own["ddp", scenario], rtol=1e-4, atol=1e-5
        )


@pytest.mark.parametrize("scenario", FSDP)
def test_fsdp_gives_the_results_of_ddp(launch, scenario):
    for own in launch("fsdp").ranks:
        torch.testing.assert_close(
            own["fsdp", scenario], own["ddp", scenario], rtol=1e-4, atol=1e-5
        )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_evaluation_counts_each_sample_once(launch, strategy):
    during, after = launch(strategy).ranks[0][strategy, "uneven_evaluation"]
    assert during["metrics"]["count"] == after[0]["count"] == 5 + 1 + 3


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_rank_holds_half(launch, strategy):
    weights = 1 if strategy in STAGES[:2] else 0.5
    for own in launch(strategy).ranks:
        expected = {"weights": weights, "gradients": 0.5, "optimizer": 0.5}
        assert own[strategy, "shares_held"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("scenario", ["resumed", "resumed_in_bfloat16"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_resuming_is_exact(launch, strategy, scenario):
    broken, whole = launch(strategy).ranks[0][strategy, scenario]
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)
    assert whole["weights"]["gain"].dtype == (
        torch.float if scenario == "resumed" else torch.bfloat16
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_checkpoint_passes_between_strategies_and_numbers_of_ranks(launch, strategy):
    results = launch(strategy)
    path = results.folder / results.ranks[0][strategy, "passed_between_strategies"]
    resumed, unbroken = AdamNet(seed=1), AdamNet()
    trainer("auto", devices=1, max_epochs=3).fit(resumed, DataLoader(DATA, 6), ckpt_path=path)
    trainer("auto", devices=1, max_epochs=3).fit(unbroken, DataLoader(DATA, 6))
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_resuming_inside_a_window_says_what_is_lost(launch, strategy):
    results = launch(strategy)
    assert results.ranks[0][strategy, "resumed_inside_a_window"] == 2
    assert "the next update lacks some batches" in results.output


@pytest.mark.parametrize("strategy", STRATEGIES[:2])
def test_a_batch_that_one_rank_skips_is_an_error_and_no_part_is_saved(launch, strategy):
    results = launch(strategy)
    assert "some ranks skipped a batch that others did not" in results.output
    assert "no checkpoint can be saved after a failure" in results.output
    assert not list(results.folder.glob("after_failure/*"))


@pytest.mark.parametrize("strategy", STRATEGIES[:1] + STRATEGIES[-1:])
def test_what_cannot_be_done_on_shards_is_refused(strategy):
    finish([sys.executable, sharded_refusals.__file__, strategy], patience=360)
    errors = json.loads(Path("errors.json").read_text())
    complaints = {name: text for name, (text, _) in sharded_refusals.cases_of(strategy).items()}
    assert {name: errors[name] for name in complaints if complaints[name] not in errors[name]} == {}


def test_one_rank_trains_without_shards():
    run = trainer("fsdp", devices=1, max_steps=1)
    run.fit(AdamNet(), DataLoader(DATA, 6))
    assert isinstance(run.strategy, nt.strategies.SingleDeviceStrategy)


def test_units_are_layers_that_are_called_and_hold_all_uses_of_their_weights():
    tied = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 8))
    tied[1].weight = tied[0].weight
    listed, attention = (
        nn.ModuleList([nn.Linear(6, 6), nn.Linear(6, 6)]),
        nn.MultiheadAttention(8, 1),
    )
    root = nn.Sequential(Block(2, 2), tied, listed, attention)
    assert choose_units(root, ["Block"], 50) == [root[0], tied, attention]
    with pytest.raises(MisconfigurationException, match="Blok"):
        choose_units(root, ["Blok"], None)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nt.Trainer(strategy="deepspeed_stage_2_offload"), "not supported; use fsdp"),
        (lambda: nt.strategies.FSDPStrategy(auto_wrap_policy=print), "set of classes"),
        (lambda: nt.strategies.FSDPStrategy(sharding_strategy="HYBRID_SHARD"), "FULL_SHARD"),
        (lambda: nt.strategies.FSDPStrategy(state_dict_type="sharded"), "full"),
    ],
)
def test_what_is_not_supported_says_what_to_use(build, message):
    with pytest.raises(MisconfigurationException, match=message):
        build()
