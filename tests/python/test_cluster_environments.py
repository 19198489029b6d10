"""The cluster environments from Python, against Lightning's where those are right."""

import copy
import signal

import pytest

import nshtrainer as nt
from jobs import free_port
from nshtrainer import _native
from nshtrainer.plugins import environments

SRUN = {
    "SLURM_JOB_ID": "4242",
    "SLURM_JOB_NAME": "train",
    "SLURM_NTASKS": "6",
    "SLURM_NTASKS_PER_NODE": "3",
    "SLURM_NODELIST": "gpu[08-09]",
    "SLURM_STEP_ID": "0",
    "SLURM_STEP_NUM_TASKS": "6",
    "SLURM_STEP_NUM_NODES": "2",
    "SLURM_STEP_NODELIST": "gpu[08-09]",
    "SLURM_PROCID": "4",
    "SLURM_LOCALID": "1",
    "SLURM_NODEID": "1",
}
POD = {"RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "first", "MASTER_PORT": "23456"}
TORCHRUN = POD | {
    "TORCHELASTIC_RUN_ID": "none",
    "LOCAL_RANK": "0",
    "LOCAL_WORLD_SIZE": "1",
    "GROUP_RANK": "1",
    "GROUP_WORLD_SIZE": "2",
}


@pytest.fixture
def export(monkeypatch):
    def export(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    # Lightning's environments set this one, so have it put back afterwards.
    monkeypatch.setenv("MASTER_ADDR", "")
    monkeypatch.delenv("MASTER_ADDR")
    return export


def place(cluster):
    ranks = (cluster.global_rank(), cluster.local_rank(), cluster.node_rank())
    return (*ranks, cluster.world_size(), cluster.main_address)


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("SLURMEnvironment", SRUN),
        ("TorchElasticEnvironment", TORCHRUN),
        ("KubeflowEnvironment", POD),
    ],
)
def test_a_process_has_the_place_that_lightning_gives_it(export, name, variables):
    from lightning.fabric.plugins import environments as theirs

    export(variables)
    ours = place(getattr(environments, name)())
    assert ours == place(getattr(theirs, name)())


def test_slurm_options_reach_the_engine(export):
    export(SRUN)
    cluster = copy.deepcopy(environments.SLURMEnvironment(requeue_signal=signal.SIGHUP))
    assert _native.cluster.adapt(cluster).requeue_signals() == [signal.SIGHUP]
    assert environments.SLURMEnvironment(auto_requeue=False).requeue_signals() == []
    with pytest.raises(ValueError, match="requeue_signal"):
        nt.configs.SLURMEnvironmentPlugin(requeue_signal="SIGBREAK")


@pytest.mark.parametrize(
    ("plugin", "launcher"),
    [("mpi", "mpirun"), ("torchelastic", "torchrun"), ("kubeflow", "PyTorchJob")],
)
def test_a_trainer_needs_the_launcher_that_its_plugin_names(plugin, launcher):
    with pytest.raises(ValueError, match=launcher):
        nt.Trainer(nt.TrainerConfig(plugins=[{"name": f"{plugin}_environment"}]))


def test_a_trainer_can_ignore_slurm(export):
    export(SRUN | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())})
    plugin = nt.configs.LightningEnvironmentPlugin()
    assert nt.Trainer(nt.TrainerConfig(plugins=[plugin])).world_size == 1


def test_what_a_subclass_overrides_is_used(export):
    class OwnPort(environments.SLURMEnvironment):
        main_port = 4321

    export(SRUN)
    cluster = _native.cluster.adapt(OwnPort())
    point = cluster.rendezvous(cluster.ranks(devices=3))
    assert (point.host, point.port, cluster.job_id()) == ("gpu08", 4321, "4242")


class Own(environments.ClusterEnvironment):
    creates_processes_externally = True
    main_address = "head"
    main_port = 7000
    requeued = False

    def world_size(self):
        return 4

    def global_rank(self):
        return 3

    def local_rank(self):
        return 1

    def node_rank(self):
        return 1

    def requeue_signals(self):
        return [signal.SIGUSR2]

    def requeue(self):
        self.requeued = True


def test_an_environment_may_be_written_in_python():
    own = Own()
    cluster = _native.cluster.adapt(own)
    ranks = cluster.ranks(nodes=2)
    assert (ranks.global_rank, ranks.local_rank, ranks.world_size, ranks.nodes) == (3, 1, 4, 2)
    assert (cluster.rendezvous(ranks).host, cluster.rendezvous(ranks).port) == ("head", 7000)
    assert cluster.requeue_signals() == [signal.SIGUSR2]
    cluster.requeue()
    assert own.requeued
    with pytest.raises(Exception, match="devices is 3, but Own started 2 processes per node"):
        cluster.ranks(devices=3, nodes=2)
