"""The profilers, users' own, and Lightning's."""

import json
import re
from pathlib import Path
from typing import Literal

import pytest
import torch

import nshtrainer as nt
from logging_fixtures import Counting, batches, fit, quiet_config, run_folder
from nshtrainer.profiler import AdvancedProfilerConfig, PyTorchProfilerConfig, SimpleProfilerConfig


class Measured(Counting):
    def training_step(self, batch):
        with self.profiler.profile("mine"):
            return super().training_step(batch)


class Listing(nt.profiler.Profiler):
    def __init__(self):
        super().__init__()
        self.open, self.paths = [], []

    def start(self, action_name):
        self.open.append(action_name)
        self.paths.append("/".join(self.open))

    def stop(self, action_name):
        assert self.open.pop() == action_name


@nt.profiler.profiler_registry.register
class ListingConfig(nt.profiler.BaseProfilerConfig):
    name: Literal["listing"] = "listing"

    def create_profiler(self, trainer_config):
        return Listing()


def profile(profiler, steps=7):
    folder = run_folder(fit(quiet_config(profiler=profiler), Measured(), steps)) / "profile"
    return (folder / "fit-run_profile.txt").read_text(), folder


def trace_names(path):
    return [event["name"] for event in json.loads(path.read_text())["traceEvents"]]


def test_the_simple_report_counts_actions_and_has_one_extension():
    report, folder = profile(SimpleProfilerConfig())
    assert [file.name for file in folder.iterdir()] == ["fit-run_profile.txt"]
    for action in ("load_batch", "training_step", "backward", "optimizer_step", "mine"):
        assert re.search(rf"^{action} .*s +7 ", report, re.MULTILINE), action


def test_each_entry_point_gets_its_own_report_where_the_config_says():
    profiler = SimpleProfilerConfig(dirpath="out", filename="times.txt", extended=False)
    fit(quiet_config(profiler=profiler)).validate(dataloaders=batches(2))
    report = Path("out/validate-times.txt").read_text()
    assert "validation_step" in report and "training_step" not in report and "Calls" not in report
    assert "training_step" in Path("out/fit-times.txt").read_text()


def test_the_advanced_report_lists_functions_under_their_action():
    report, _ = profile(AdvancedProfilerConfig())
    sections = dict(part.split("\n", 1) for part in report.split("Action: ")[1:])
    assert re.search(r"^ +14 .*linear.py:\d+\(forward\)", sections["mine"], re.MULTILINE)
    assert "linear.py" not in sections["training_step"] and "on_train_start" not in sections
    assert "to 2 due to restriction" in profile(AdvancedProfilerConfig(line_count_restriction=2))[0]


@pytest.mark.parametrize(("steps", "recorded"), [(1, 1), (2, 2), (4, 2), (9, 3)])
def test_the_pytorch_profiler_records_a_few_batches(steps, recorded):
    report, folder = profile(PyTorchProfilerConfig(group_by_input_shapes=True, row_limit=-1), steps)
    names = trace_names(folder / "fit-run_profile.pt.trace.json")
    assert names.count("mine") == recorded and names.count("nn.Module: Linear") == 2 * recorded
    assert re.search(r"aten::linear .*\[\[1, 2\], \[3, 2\], \[3\]\]", report)
    assert not torch.nn.modules.module._global_forward_hooks


@pytest.mark.parametrize("cls", [AdvancedProfilerConfig, PyTorchProfilerConfig])
def test_the_other_reports_go_where_the_config_says_too(cls):
    fit(quiet_config(profiler=cls(dirpath="out", filename="report")))
    assert "training_step" in Path("out/fit-report.txt").read_text()


def test_the_pytorch_table_is_sorted_and_cut_and_may_come_without_a_trace():
    def calls(**fields):
        config = PyTorchProfilerConfig(sort_by_key="count", export_to_chrome=False, **fields)
        report, folder = profile(config, 1)
        assert not list(folder.glob("*.json"))
        return [int(count) for count in re.findall(r"%.* (\d+) *$", report, re.MULTILINE)]

    everything = calls(row_limit=-1)
    assert everything == sorted(everything, reverse=True) and everything[0] > everything[-1]
    assert calls(row_limit=3) == everything[:3]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a CUDA device")
def test_nvtx_marks_need_a_cuda_device():
    with pytest.raises(ValueError, match="emit_nvtx needs a CUDA device"):
        profile(PyTorchProfilerConfig(emit_nvtx=True))


def test_the_pytorch_profiler_passes_on_a_schedule_and_other_arguments():
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=2)
    config = PyTorchProfilerConfig(
        record_module_names=False,
        table_kwargs={"header": "My table"},
        additional_profiler_kwargs={"schedule": schedule, "profile_memory": True},
    )
    report, folder = profile(config, 6)
    traces = [trace_names(path) for path in folder.glob("*.json")]
    assert [names.count("mine") for names in traces] == [2, 2]
    assert "My table" in report and "CPU Mem" in report and "nn.Module: Linear" not in traces[0]


@pytest.mark.parametrize(
    "options", [{"sort_by_key": "wrong"}, {"table_kwargs": {"wrong": 1}}, {"wrong": 1}]
)
def test_a_mistake_in_the_options_shows_before_the_run(options):
    with pytest.raises((TypeError, ValueError), match="wrong"):
        nt.profilers.PyTorchProfiler(**options)


@pytest.mark.parametrize("name", ["simple", "advanced", "pytorch"])
def test_a_name_prints_the_report_even_if_the_run_fails(name, capsys):
    class Broken(Measured):
        def on_train_epoch_end(self):
            raise KeyError

    with pytest.raises(KeyError):
        fit(model=Broken(), profiler=name)
    assert re.search("Profile of fit.*training_step", capsys.readouterr().out, re.DOTALL)


def test_a_registered_profiler_sees_properly_nested_actions():
    profiler = fit(quiet_config(profiler={"name": "listing"}), Measured()).profiler
    assert profiler.paths.count("run_training_epoch/optimizer_step/training_step/mine") == 3
    assert profiler.open == []


def test_lightnings_own_profiler_works():
    from lightning.pytorch.profilers import SimpleProfiler

    theirs = SimpleProfiler("out", "times")
    assert fit(model=Measured(), profiler=theirs).profiler is theirs
    assert re.search(r"mine .*\|  3 ", Path("out/fit-times.txt").read_text())


def test_barebones_takes_a_profiler_only_when_told_to():
    fields = {"barebones": True, "max_epochs": 1, "profiler": ListingConfig()}
    with pytest.raises(ValueError, match="barebones turns profiler off"):
        nt.Trainer(nt.TrainerConfig(**fields))
    config = nt.TrainerConfig(**fields, experimental_barebones_profiler_enabled=True)
    assert fit(config).profiler.paths


def test_a_module_can_profile_without_a_profiler_but_not_without_a_trainer():
    assert fit(model=Measured()).global_step == 3
    with pytest.raises(RuntimeError, match="not attached"):
        Measured().profiler  # noqa: B018
