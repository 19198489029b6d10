"""Our reader and writer against the real `torch.save` and `torch.load`."""

import collections
import os
import pickle
import types
import zipfile

import pytest
import torch

from nshtrainer import _native
from nshtrainer.checkpoint import AsyncCheckpointIO, load_checkpoint, save_checkpoint

QUANTIZED = {torch.qint8, torch.quint8, torch.qint32, torch.quint4x2, torch.quint2x4}
DTYPES = {*torch.storage._dtype_to_storage_type_map(), *torch.storage._new_dtypes()} - QUANTIZED


def through_our_writer(state, path):
    save_checkpoint(state, path)
    return torch.load(path)


def through_our_snapshot(state, path):
    save_checkpoint(state, path, checkpoint_io=AsyncCheckpointIO())
    return torch.load(path)


def through_our_reader(state, path):
    torch.save(state, path)
    return _native.checkpoint.read_if_plain(path)


@pytest.fixture(params=[through_our_writer, through_our_snapshot, through_our_reader])
def exchange(request, tmp_path):
    return lambda state: request.param(state, tmp_path / "state.pt")


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_every_dtype_keeps_its_bits(exchange):
    bits = torch.randint(2, (3, 32), dtype=torch.uint8)
    loaded = exchange({str(dtype): bits.clone().view(dtype)[1:] for dtype in DTYPES})
    for dtype in DTYPES:
        assert loaded[str(dtype)].dtype == dtype
        assert torch.equal(loaded[str(dtype)].view(torch.uint8), bits[1:])


def test_views_keep_their_values_strides_and_sharing(exchange):
    base = torch.randn(4, 6)
    waves = torch.randn(3, dtype=torch.cfloat)
    views = [base, base.T[1::2], base[2, 3], base[:0], base[0].expand(9, 6), torch.empty(0, 3)]
    loaded = exchange([*views, waves.conj()])
    torch.testing.assert_close(loaded, [*views, waves.conj()], rtol=0, atol=0)
    assert [view.stride() for view in loaded[:-1]] == [view.stride() for view in views]
    loaded[0].zero_()
    assert not loaded[1].any()


def test_plain_data_keeps_its_types(exchange):
    numbers = [0, -1, 255, 256, 65536, -(2**31), 2**31, -(2**40), 2**63 - 1, 0.1, -0.0, 1e999]
    state = {"n": numbers, 3: (None, True, (), ("é🙂",)), (1, "a"): {}, "long": list(range(2500))}
    assert repr(exchange(state)) == repr(state)


def test_a_trained_model_and_its_optimizer_survive(exchange):
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.BatchNorm1d(3))
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(3):
        model(torch.randn(4, 2)).square().sum().backward()
        optimizer.step()
    weights, moments = exchange([model.state_dict(), optimizer.state_dict()])
    torch.testing.assert_close(weights, dict(model.state_dict()), rtol=0, atol=0)
    torch.testing.assert_close(moments["state"], optimizer.state_dict()["state"], rtol=0, atol=0)
    assert moments["param_groups"] == optimizer.state_dict()["param_groups"]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_every_pickle_protocol_is_read(protocol, tmp_path):
    state = collections.OrderedDict(a=torch.ones(2), b=["x", "x", (1, 2, 3, 4)])
    torch.save(state, tmp_path / "a.pt", pickle_protocol=protocol)
    assert repr(_native.checkpoint.read_if_plain(tmp_path / "a.pt")) == repr(dict(state))


def test_a_lightning_checkpoint_is_read_and_rewritten_for_lightning(tmp_path):
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self, width):
            super().__init__()
            self.save_hyperparameters()
            self.layer = torch.nn.Linear(2, width)

        def training_step(self, batch):
            return self.layer(batch).sum()

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters())

    model = Model(3)
    trainer = lightning.Trainer(
        max_steps=2, default_root_dir=tmp_path, logger=False, enable_progress_bar=False
    )
    trainer.fit(model, torch.utils.data.DataLoader(torch.ones(2, 2)))
    trainer.save_checkpoint(tmp_path / "theirs.ckpt")

    state = _native.checkpoint.read_if_plain(tmp_path / "theirs.ckpt")
    expected = torch.load(tmp_path / "theirs.ckpt")
    assert repr(state) == repr(expected | {"state_dict": dict(expected["state_dict"])})
    save_checkpoint(state, tmp_path / "ours.ckpt")
    restored = Model.load_from_checkpoint(tmp_path / "ours.ckpt")
    assert torch.equal(restored.layer.weight, model.layer.weight)


def test_objects_that_need_python_come_back_as_they_were(tmp_path):
    state = {
        "milestones": collections.Counter([3, 3]),
        "shape": torch.Size([2]),
        "big": 2**70,
        "sparse": torch.eye(2).to_sparse(),
        "set": {1},
    }
    save_checkpoint(state, tmp_path / "a.ckpt", checkpoint_io=AsyncCheckpointIO())
    assert repr(load_checkpoint(tmp_path / "a.ckpt")) == repr(state)


def test_other_classes_load_only_on_request(tmp_path):
    save_checkpoint({"args": types.SimpleNamespace(a=1)}, tmp_path / "a.ckpt")
    with pytest.raises(pickle.UnpicklingError, match="Namespace"):
        load_checkpoint(tmp_path / "a.ckpt")
    assert load_checkpoint(tmp_path / "a.ckpt", weights_only=False)["args"].a == 1


def test_a_file_that_asks_for_a_call_gets_none(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save([MakesAFolder()], tmp_path / "a.ckpt")
    with pytest.raises(pickle.UnpicklingError):
        load_checkpoint(tmp_path / "a.ckpt")
    assert not (tmp_path / "made").exists()


def test_a_flipped_weight_is_refused_even_without_metadata(tmp_path):
    path = tmp_path / "a.ckpt"
    torch.save(torch.full((64,), ord("w"), dtype=torch.uint8), path)
    path.write_bytes(path.read_bytes().replace(b"w" * 64, b"v" + b"w" * 63))
    with pytest.raises(OSError, match=r"a\.ckpt.*damaged"):
        load_checkpoint(path)


def test_a_compressed_archive_is_not_unpacked(tmp_path):
    torch.save(torch.zeros(1000), tmp_path / "a.pt")
    with (
        zipfile.ZipFile(tmp_path / "a.pt") as plain,
        zipfile.ZipFile(tmp_path / "b.pt", "w", zipfile.ZIP_DEFLATED) as packed,
    ):
        for name in plain.namelist():
            packed.writestr(name, plain.read(name))
    with pytest.raises(OSError, match="compressed"):
        load_checkpoint(tmp_path / "b.pt")
