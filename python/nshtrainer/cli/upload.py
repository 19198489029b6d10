"""send a run, such as a C++ program's, to W&B or the Hugging Face Hub"""

import argparse
from pathlib import Path

from nshtrainer import _native
from nshtrainer._services import describe_failure
from nshtrainer.cli._folder import RunFolder, find_run
from nshtrainer.hub.repository import CheckpointFiles, Repository, repository_name
from nshtrainer.loggers.wandb import WandbLogger, run_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    services = parser.add_subparsers(title="services", metavar="SERVICE", required=True)
    wandb = services.add_parser("wandb", help="the config, metrics and checkpoints")
    wandb.add_argument("--project", help="(default: the run's own, or nshtrainer)")
    wandb.add_argument("--offline", action="store_true", help="only write files for `wandb sync`")
    hub = services.add_parser("hub", help="the config and checkpoints")
    hub.add_argument("--namespace", help="the user or organization that owns it (default: you)")
    hub.add_argument("--public", action="store_true", help="let anyone see a new repository")
    for service, send in ((wandb, _to_wandb), (hub, _to_hub)):
        service.add_argument("subject", metavar="RUN")
        service.add_argument("--no-checkpoints", action="store_true", help="leave those out")
        service.set_defaults(send=send)


def run(options: argparse.Namespace) -> int:
    folder = find_run(options.subject)
    root = folder.path / "checkpoint"
    kept = [path for path in folder.checkpoints if path.is_relative_to(root)]
    try:
        options.send(folder, [] if options.no_checkpoints else kept, options)
    except Exception as error:  # Each client has errors of its own.
        raise OSError(f"cannot upload {folder.path}: {describe_failure(error)}") from error
    return 0


def _to_wandb(folder: RunFolder, checkpoints: list[Path], options: argparse.Namespace) -> None:
    if folder.metrics_file is None:
        raise ValueError("it has no metrics.csv")
    logger = WandbLogger(
        save_dir=folder.path / "log" / "wandb",
        offline=options.offline,
        finish=True,
        resume="never",  # A second upload would repeat every row.
        **run_arguments(folder.config, options.project),
    )
    best = {link.resolve() for link in folder.path.glob("checkpoint/best*.ckpt")}
    status = "failed"
    try:
        logger.log_hyperparams(folder.hparams)
        for step, row in folder.rows():
            logger.log_metrics(row, step)
        for path in checkpoints:
            logger.log_checkpoint(path, best=path.resolve() in best)
        status = "success"
    finally:
        logger.finalize(status)


def _to_hub(folder: RunFolder, checkpoints: list[Path], options: argparse.Namespace) -> None:
    name = repository_name(folder.config.get("project"), folder.name, folder.id)
    repository = Repository(name, options.namespace)
    repository.create(private=not options.public)
    repository.send_config(folder.config)
    for path in checkpoints:
        metadata = Path(_native.checkpoint.metadata_path(path))
        beside = metadata if metadata.exists() else None
        repository.send_checkpoint(CheckpointFiles(path, beside, folder.path / "checkpoint"))
    print(repository.url)
