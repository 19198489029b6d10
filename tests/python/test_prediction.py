import collections
import dataclasses

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import nshtrainer as nt
from nshtrainer.model.base import default_split_batched_predictions
from nshtrainer.trainer import DistributedPredictionResult

Pair = collections.namedtuple("Pair", "name value")


@dataclasses.dataclass(frozen=True)
class Box:
    value: object


class Hparams(nt.Config):
    pass


class Doubler(nt.LightningModuleBase[Hparams]):
    @classmethod
    def hparams_cls(cls):
        return Hparams

    def predict_step(self, batch, batch_idx, dataloader_idx=0):
        return 2 * batch["x"]


def loader(count=12, width=1, **options):
    samples = [{"x": torch.full((width,), float(i)), "name": f"n{i}"} for i in range(count)]
    return DataLoader(samples, 5, **options)


@pytest.fixture
def trainer():
    return nt.Trainer({"id": "run", "loggers": [], "enable_progress_bar": False})


def test_each_sample_and_batch_is_saved_under_its_dataset_index(trainer, tmp_path):
    result = trainer.distributed_predict(Doubler({}), [loader(3), loader(shuffle=True)])
    assert result.root_dir == tmp_path / "nshtrainer_logs/run/predictions"
    samples = DistributedPredictionResult.load(result.root_dir).get_processed_reader(1)
    assert [(s["index"], s["batch"]["name"], s["prediction"].item()) for s in samples] == [
        (i, f"n{i}", 2 * i) for i in range(12)
    ]
    assert [samples[0][key] for key in ("global_rank", "world_size", "is_global_zero")] == [0, 1, 1]
    batch = result.raw_dir / "dataloader_1/rank_0/batch_2"
    indices = torch.tensor(torch.load(batch / "batch_indices.pt"))
    assert torch.load(batch / "predictions.pt").flatten().tolist() == (2 * indices).tolist()
    assert torch.load(batch / "batch.pt")["name"] == [f"n{i}" for i in indices]


def test_the_reader_is_a_sequence_over_the_files_present(trainer):
    result = trainer.distributed_predict(Doubler({}), loader(sampler=[10, 2, 7]), save_raw=False)
    samples = result.get_processed_reader()
    assert len(samples) == 3 and samples[-1]["index"] == 10
    assert [sample["index"] for sample in samples[::-2]] == [10, 2]
    with pytest.raises(IndexError):
        samples[3]
    with pytest.warns(UserWarning, match="no raw predictions"):
        result.get_raw_predictions()
    with pytest.warns(UserWarning, match="no processed predictions"):
        assert result.get_processed_reader(1) is None
    with pytest.raises(FileNotFoundError):
        DistributedPredictionResult.load("nowhere")


def test_a_samples_file_holds_its_own_row_alone(trainer):
    result = trainer.distributed_predict(Doubler({}), loader(width=10_000))
    assert (result.processed_dir / "dataloader_0/0.pt").stat().st_size < 3 * 40_000


def test_the_writer_leaves_and_old_output_is_kept_apart(trainer, tmp_path):
    before = list(trainer.callbacks)
    trainer.distributed_predict(Doubler({}), loader(), dirpath="out")
    files = sorted(tmp_path.rglob("*.pt"))
    trainer.predict(Doubler({}), loader(20))
    with pytest.raises(ValueError, match="already holds predictions"):
        trainer.distributed_predict(Doubler({}), loader(20), dirpath="out")
    assert trainer.callbacks == before and sorted(tmp_path.rglob("*.pt")) == files


def test_samples_of_a_stream_cannot_be_filed_but_its_batches_can(trainer):
    with pytest.raises(ValueError, match="save_processed"):
        trainer.distributed_predict(Doubler({}), iter(loader()))
    config = nt.callbacks.DistributedPredictionWriterConfig(save_processed=False)
    result = trainer.distributed_predict(Doubler({}), iter(loader()), config=config)
    assert len(list(result.get_raw_predictions().glob("rank_0/*/predictions.pt"))) == 3


def test_a_module_may_split_in_its_own_way_into_any_objects(trainer):
    class Boxing(Doubler):
        def split_batched_predictions(self, batch, prediction, batch_indices):
            for index in np.array(batch_indices):
                yield {"index": index, "batch": None, "prediction": Box(int(index))}

    samples = trainer.distributed_predict(Boxing({}), loader(3)).get_processed_reader()
    assert [sample["prediction"] for sample in samples] == [Box(0), Box(1), Box(2)]


def test_splitting_sees_into_every_container():
    batch = (Pair(("a", "b"), np.eye(2)), Box(collections.UserDict(x=torch.arange(2))), None)
    _, sample = default_split_batched_predictions(batch, [torch.eye(2), [0.1, 0.2]], [7, 4])
    pair, box, nothing = sample["batch"]
    assert (sample["index"], pair.name, pair.value.tolist(), nothing) == (4, "b", [0, 1], None)
    assert box == Box({"x": 1}) and sample["prediction"][1] == 0.2


@pytest.mark.parametrize("leaf", [torch.ones(3), torch.ones(()), ["a"], "ab", np.ones(3), object()])
def test_a_leaf_without_a_row_per_sample_is_refused(leaf):
    with pytest.raises(ValueError, match="cannot split"):
        default_split_batched_predictions({"leaf": leaf}, None, [0, 1])
