"""Saving predictions to files as they are made."""

from pathlib import Path
from typing import Any, ClassVar

from nshtrainer._config import fields
from nshtrainer.callbacks.base import (
    CallbackMetadataConfig,
    NativeCallbackConfig,
    callback_registry,
)
from nshtrainer.callbacks.configured import ConfiguredCallback
from nshtrainer.utilities.batches import move_data_to_device
from nshtrainer.utilities.samples import default_split_batched_predictions


class DistributedPredictionWriter(ConfiguredCallback, native="DistributedPredictionWriter"):
    """Saves each batch whole and each sample by itself, in files that `torch.load` opens."""

    def root_dir(self, trainer: Any) -> Path:
        """Where that trainer's files go."""
        return Path(self._native.root_dir(trainer._native))

    def on_predict_batch_end(
        self,
        trainer: Any,
        pl_module: Any,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        run = trainer._native
        split = getattr(pl_module, "split_batched_predictions", default_split_batched_predictions)
        if self._native.options["move_to_cpu_on_save"]:
            batch = move_data_to_device(batch, "cpu")  # C++ cannot see into every container.

        def listed() -> list[dict[str, Any]]:
            samples = split(batch, outputs, run.batch_indices)
            return [{**sample, "index": int(sample["index"])} for sample in samples]

        self._native.write(run, batch, outputs, batch_idx, dataloader_idx, listed)


@callback_registry.register
class DistributedPredictionWriterConfig(
    fields.DistributedPredictionWriterConfig, NativeCallbackConfig
):
    metadata: ClassVar[CallbackMetadataConfig] = {"enabled_for_barebones": True}
