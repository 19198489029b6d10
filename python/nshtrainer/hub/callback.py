"""The callback that uploads a run to the Hub as it trains."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from typing_extensions import Self

from nshtrainer._config import Config, fields, to_public_tree
from nshtrainer._config.optional import import_optional
from nshtrainer._output import logger
from nshtrainer._services import describe_failure, only_warn
from nshtrainer.callbacks.base import (
    CallbackMetadataConfig,
    ServiceCallbackConfig,
    callback_registry,
)
from nshtrainer.callbacks.callback import Callback
from nshtrainer.hub.repository import CheckpointFiles, Repository, repository_name
from nshtrainer.util.code_upload import get_code_dir

if TYPE_CHECKING:
    from nshtrainer.trainer import Trainer, TrainerConfig

# With more checkpoints than this waiting, those that have since been pruned are not uploaded.
_LONGEST_BACKLOG = 8


class HuggingFaceHubAutoCreateConfig(fields.HuggingFaceHubAutoCreateConfig, Config):
    def __bool__(self) -> bool:
        return self.enabled


@callback_registry.register
class HuggingFaceHubConfig(fields.HuggingFaceHubConfig, ServiceCallbackConfig):
    metadata: ClassVar[CallbackMetadataConfig] = {"ignore_if_exists": True}

    def enable_(self) -> Self:
        """Turns uploading on."""
        self.enabled = True
        return self

    def disable_(self) -> Self:
        """Turns uploading off."""
        self.enabled = False
        return self

    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterator[Callback]:
        if not self.enabled or trainer_config.fast_dev_run or trainer_config.barebones:
            return
        client = import_optional("huggingface_hub", "hub")
        token = self.token or client.get_token()
        name = repository_name(trainer_config.project, trainer_config.full_name, trainer_config.id)
        try:
            repository = Repository(name, self.auto_create.namespace, token)
        except Exception as error:
            problem = f"cannot log in to the Hugging Face Hub: {describe_failure(error, token)}"
            if self.on_login_error == "error":
                raise ValueError(problem) from None
            if self.on_login_error == "warn":
                logger.warning("nothing will be uploaded; %s", problem)
        else:
            yield HFHubCallback(self, repository, token)


class HFHubCallback(Callback):
    """Uploads the config, the code and each checkpoint, in order. A failure only warns."""

    def __init__(
        self, config: HuggingFaceHubConfig, repository: Repository, token: str | None
    ) -> None:
        self.config = config
        self.repository = repository
        self._token = token
        self._thread: ThreadPoolExecutor | None = None
        self._waiting: dict[Future[None], CheckpointFiles] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_thread": None, "_waiting": {}}

    @property
    def repo_id(self) -> str:
        """The repository's id: `namespace/project-name-id`."""
        return self.repository.id

    def setup(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        if not trainer.is_global_zero:
            return
        config, repository = self.config, self.repository
        if config.auto_create:
            self._do("create", lambda: repository.create(private=config.auto_create.private))
        if config.save_config:
            tree = to_public_tree(trainer.hparams)
            self._do("upload the config to", lambda: repository.send_config(tree))
        if config.save_code and (folder := get_code_dir()) is not None:
            self._do("upload the code to", lambda: repository.send_code(folder))

    def on_checkpoint_saved(
        self, ckpt_path: Path, metadata_path: Path | None, trainer: Trainer, pl_module: Any
    ) -> None:
        if not (self.config.save_checkpoints and trainer.is_global_zero):
            return
        run_folder = trainer.hparams.directory.resolve_run_root_directory(trainer.hparams.id)
        root = (run_folder / "checkpoint").resolve()
        if not ckpt_path.parent.resolve().is_relative_to(root):
            logger.warning("%s is not uploaded to the Hub, as it is outside %s", ckpt_path, root)
            return
        self._shorten_backlog()
        with only_warn(f"read {ckpt_path} to upload it"):
            files = CheckpointFiles(ckpt_path, metadata_path, root)
            action = f"upload {ckpt_path.name} to"
            if upload := self._do(action, lambda: self.repository.send_checkpoint(files)):
                self._waiting[upload] = files

    def teardown(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        """Waits for the uploads. After an error there is no teardown, and Python waits at exit."""
        if self._thread is not None:
            self._thread.shutdown()
            self._thread = None

    def _do(self, action: str, job: Callable[[], None]) -> Future[None] | None:
        def attempt() -> None:
            with only_warn(f"{action} {self.repository.url}", self._token):
                job()

        if not self.config.save_in_background:
            attempt()
            return None
        self._thread = self._thread or ThreadPoolExecutor(1, "nshtrainer-hub")
        return self._thread.submit(attempt)

    def _shorten_backlog(self) -> None:
        self._waiting = {job: files for job, files in self._waiting.items() if not job.done()}
        if len(self._waiting) > _LONGEST_BACKLOG:
            for upload, files in self._waiting.items():
                if not files.path.exists() and upload.cancel():
                    files.file.close()
                    logger.warning("the Hub is too slow, so pruned %s is skipped", files.path.name)
