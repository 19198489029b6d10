"""Fits that a sharded strategy must refuse: `sharded_refusals.py STRATEGY` writes `errors.json`.

Ranks do not meet again after an error, so each fit gets a new pair. They are forked from this
process, which has paid for the imports.
"""

import importlib
import json
import multiprocessing
import os
import socket
import sys
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader

import nshtrainer as nt
from nshtrainer.callbacks.finite_checks import finite_checks
from sharded_scenarios import DATA, Net, trainer


def changed(**hooks):
    return {"model": type("Changed", (Net,), hooks)}


def widen_by_rank(self):
    self.extra = nn.Parameter(torch.ones(2 + self.global_rank))


def replicate(self):
    from torch.distributed import fsdp, init_device_mesh

    fsdp.fully_shard(self.head, mesh=init_device_mesh("cpu", (2, 1), mesh_dim_names=("a", "b")))


def freeze(self, batch, batch_idx):
    self.gain.requires_grad_(batch_idx == 0)


# What each error must say, and the trainer's settings or the model that cause it.
ANY = {
    "manual optimization": ("manual optimization is not", changed(automatic_optimization=False)),
    "EMA": ("EMA is not supported", {"callbacks": [nt.configs.EMACallbackConfig(decay=0.5)]}),
    "channels_last": ("channels_last is not supported", {"channels_last": True}),
    "grad_norm": (
        "use the trainer's log_norms",
        changed(on_after_backward=lambda self: nt.utilities.grad_norm(self, 2)),
    ),
    "finite_checks": ("use FiniteChecksCallback", changed(on_after_backward=finite_checks)),
    "unlike ranks": ("differ from those on rank 0", changed(configure_model=widen_by_rank)),
}
FSDP = {
    "earlier parameters": (
        "a parameter that is not sharded",
        changed(
            setup=lambda self, stage: setattr(self, "earlier", list(self.parameters())),
            configure_optimizers=lambda self: torch.optim.SGD(self.earlier),
        ),
    ),
    "replicas": ("keeping head.weight on several ranks", changed(configure_model=replicate)),
}
DEEPSPEED = {
    "bitsandbytes": (
        "bitsandbytes is not supported",
        {"plugins": [nt.configs.BitsandbytesPluginConfig(mode="nf4")]},
    ),
    "another optimizer": (
        "an optimizer other than",
        changed(configure_optimizers=lambda self: torch.optim.RMSprop(self.parameters())),
    ),
    "float64": ("this precision is not supported", {"precision": "64-true"}),
    "skipping": ("skipping a batch is not", changed(training_step=lambda self, batch: None)),
    "freezing": ("changing which parameters train", changed(on_train_batch_start=freeze)),
}


def cases_of(strategy):
    return ANY | (FSDP if strategy == "fsdp" else DEEPSPEED)


def fit_as_rank(rank, port, errors, strategy, model=Net, **settings):
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
    place |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    os.environ.update({name: str(value) for name, value in place.items()})
    try:
        trainer(strategy, max_steps=2, **settings).fit(model(), DataLoader(DATA, 3))
    except Exception as error:
        errors.put(str(error))


def errors_of(strategy, settings):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    context = multiprocessing.get_context("fork")
    errors = context.SimpleQueue()
    ranks = [
        context.Process(target=fit_as_rank, args=(rank, port, errors, strategy), kwargs=settings)
        for rank in range(2)
    ]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    return "\n".join(iter(lambda: None if errors.empty() else errors.get(), None))


if __name__ == "__main__":
    strategy = sys.argv[1]
    importlib.import_module(f"nshtrainer._sharded.{'fsdp' if strategy == 'fsdp' else 'zero'}")
    torch.optim.SGD([torch.zeros(1)])  # The first optimizer imports much of torch.
    errors = {name: errors_of(strategy, case) for name, (_, case) in cases_of(strategy).items()}
    Path("errors.json").write_text(json.dumps(errors))
