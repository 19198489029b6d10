import dataclasses
import json
import math
from datetime import timedelta
from pathlib import Path
from typing import Any

import jsonschema
import pytest
import yaml

import nshtrainer.config as C
from nshtrainer.nn import ELUNonlinearityConfig, GELUNonlinearityConfig, MLPConfig


class Run(C.Config):
    """A sample run."""

    lr: float = 0.1
    """The learning rate."""
    seed: int = 0
    label: str = ""
    root: Path = Path()
    limit: timedelta = timedelta(0)
    tags: list[str] = C.Field(default_factory=list)
    meta: dict[str, Any] = C.Field(default_factory=dict)
    mlp: MLPConfig = MLPConfig(nonlinearity=ELUNonlinearityConfig(alpha=2))


class Marked(MLPConfig):
    mark: int = 0


def load(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Run.from_file(path)


@pytest.mark.parametrize("kind", ["json", "yaml", "toml"])
def test_every_value_survives_a_file(tmp_path, kind):
    run = Run(
        lr=math.inf,
        seed=2**64 - 1,
        label="NaN",
        root=Path("/my data"),
        limit=timedelta(days=400, microseconds=1),
        tags=["1e-3", "no", "010", "10:00:00", "2024-01-01", "café\n"],
        meta={"best": -math.inf, "small": 1e-5, "nested": {"a": [1, 2.0]}},
    )
    getattr(run, f"to_{kind}_file")(tmp_path / "run")
    assert getattr(Run, f"from_{kind}_file")(tmp_path / "run") == run
    assert getattr(Run, f"from_{kind}_str")(getattr(run, f"to_{kind}_str")()) == run


def test_saved_files_suit_other_readers_and_the_schema():
    run = Run(lr=math.inf, tags=["1e-3", "no"], meta={"small": 1e-5})
    assert yaml.safe_load(run.to_yaml_str()) == json.loads(run.to_json_str()) | {"lr": math.inf}
    validator = jsonschema.Draft202012Validator(C.json_schema(Run))
    assert validator.is_valid(json.loads(run.to_json_str()))
    for wrong in [{"lr": "abc"}, {"lrr": 1}, {"mlp": {"nonlinearity": {"name": "elu", "dim": 1}}}]:
        assert not validator.is_valid(wrong)


def test_a_schema_uri_is_written_and_dropped_again():
    class Described(Run):
        __schema_uri__ = "run.schema.json"

    assert json.loads(Described().to_json_str())["$schema"] == "run.schema.json"
    assert "$schema" not in Described().to_json_str(with_schema=False) + Run().to_json_str()
    assert Described.from_json_str(Described().to_json_str()) == Described()
    assert Described.from_yaml_str(Described().to_yaml_str()) == Described()


def test_a_class_of_the_main_script_is_saved_without_a_schema():
    in_script = type("InScript", (Run,), {"__module__": "__main__"})
    assert json.loads(in_script().to_json_str()) == json.loads(Run().to_json_str())


def test_what_a_file_cannot_hold_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "run.json"
    path.write_text("old")
    with pytest.raises(TypeError, match="cannot hold a object"):
        Run(meta={"live": object()}).to_json_file(path)
    assert path.read_text() == "old"
    with pytest.raises(ValueError, match=r"Run\.meta\.best is None"):
        Run(meta={"best": None}).to_toml_str()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '\ufeff// mine\r\n{"lr": 1E-3, /* ten */ "seed": 10, "label": "café"}\r\n'),
        ("a.yaml", "\ufeff# mine\r\nlr: 1e-3\r\nseed: 010\r\nlabel: café\r\n"),
        ("a.YML", "---\nlr: 1.0e-3\n<<: {seed: 1_0}\nlabel: 'café'".encode("utf-16")),
        ("a.yaml", "{lr: 1E-3, seed: 1e1, label: café}"),
        ("a.toml", '\ufeff# mine\r\nlr = 1e-3\r\nseed = 10\r\nlabel = "café"\r\n'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert load(tmp_path, name, content) == Run(lr=0.001, seed=10, label="café")


def test_yaml_keeps_times_and_dates_as_text_and_exponents_as_numbers():
    meta = Run.from_yaml_str("meta: {time: 10:00:00:00, day: 2024-01-01, lr: 1e-3}").meta
    assert meta == {"time": "10:00:00:00", "day": "2024-01-01", "lr": 0.001}


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)
)

WRONG_FILES = {
    "unknown key": ("a.json", '{"mlp": {"bais": true}}', r'mlp.bais\n.*did you mean "bias"'),
    "wrong type": ("a.yaml", "lr: abc", r"lr\n.*valid number"),
    "out of range": ("a.toml", "mlp.dropout = 2", r"mlp.dropout\n.*less than or equal to 1"),
    "repeated in JSON": ("a.json", '{"mlp": {"ln": 1, "ln": 2}}', "mlp.ln: repeated key"),
    "repeated in YAML": ("a.yaml", "mlp:\n  ln: 1\n  ln: 2", "mlp.ln: repeated key, at line 3"),
    "repeated in TOML": ("a.toml", "lr = 1\nlr = 2\n", "line 2"),
    "empty JSON": ("a.json", "", "empty"),
    "empty YAML": ("a.yaml", "# nothing\n", "empty"),
    "empty TOML": ("a.toml", "\n", "empty"),
    "a list": ("a.yaml", "- 1", "expected a mapping"),
    "bad syntax": ("a.yaml", "lr: 1\n  seed: 2", "line 2"),
    "not UTF-8": ("a.json", b'{"label": "caf\xe9"}', "UTF-8"),
    "code": ("a.yaml", "lr: !!python/name:math.pi", "constructor"),
    "huge": ("a.yaml", " " * (16 * 2**20 + 1), "larger than 16 MB"),
    "deep JSON": ("a.json", "[" * 100_000, "nested deeper than 100"),
    "deep YAML": ("a.yaml", "- " * 100_000, "nested deeper than 100"),
    "deep TOML": ("a.toml", "a = " + "[" * 100_000, "nested deeper than 100"),
    "deep TOML keys": ("a.toml", "a." * 101 + "a = 1", "nested deeper than 100"),
    "alias bomb": ("a.yaml", ALIAS_BOMB, "aliases repeat"),
    "alias loop": ("a.yaml", "meta: &m {self: *m}", "inside its own anchor"),
}


@pytest.mark.parametrize("case", WRONG_FILES)
def test_a_wrong_file_gives_its_name_the_path_and_the_cause(tmp_path, case):
    name, content, cause = WRONG_FILES[case]
    with pytest.raises(ValueError, match=cause) as caught:
        load(tmp_path, name, content)
    assert str(tmp_path / name) in str(caught.value)


def test_python_files_and_modules(tmp_path, monkeypatch):
    (tmp_path / "sweep_point.py").write_text(
        "__config__ = {'lr': 1}\ndef __create_config__(): return {'lr': 2}"
    )
    (tmp_path / "plain.py").write_text("__config__ = {'lr': 1}")
    (tmp_path / "blank.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    assert Run.from_python_module("sweep_point") == Run(lr=2)
    assert Run.from_python_file(tmp_path / "plain.py") == Run(lr=1)
    with pytest.raises(C.ConfigError, match=r"blank\.py: it defines neither"):
        Run.from_python_file(tmp_path / "blank.py")


def test_the_command_line_lays_overrides_over_files_over_defaults(tmp_path):
    (tmp_path / "run.yaml").write_text("lr: 1\nseed: 2\nmlp: {residual: true}")
    overrides = ["lr=1e-3", "label=0123", "tags=[a,7]", "limit=90", "mlp.dropout=0.5"]
    assert C.parse_command_line(Run, [*overrides, "--config", str(tmp_path / "run.yaml")]) == Run(
        lr=0.001,
        seed=2,
        label="0123",
        tags=["a", "7"],
        limit=timedelta(seconds=90),
        mlp=MLPConfig(nonlinearity=ELUNonlinearityConfig(alpha=2), residual=True, dropout=0.5),
    )
    switched = C.parse_command_line(Run, ["mlp.nonlinearity.name=gelu"])
    assert switched.mlp.nonlinearity == GELUNonlinearityConfig()


def test_the_command_line_keeps_subclasses_and_live_objects_in_its_defaults():
    live = object()
    config = C.parse_command_line(Run(mlp=Marked(mark=1), meta={"live": live}), ["mlp.bias=false"])
    assert config == Run(mlp=Marked(mark=1, bias=False), meta={"live": live})


def test_the_command_line_reaches_into_a_dataclass_with_required_parts():
    @dataclasses.dataclass
    class Experiment:
        run: Run
        repeats: int = 1

    config = C.parse_command_line(Experiment, ["run.mlp.nonlinearity.alpha=3", "repeats=2"])
    assert (config.run.mlp.nonlinearity, config.repeats) == (ELUNonlinearityConfig(alpha=3), 2)


def output_of(capsys, arguments, status):
    with pytest.raises(SystemExit) as caught:
        C.parse_command_line(Run, arguments)
    assert caught.value.code == status
    return capsys.readouterr()


def test_the_command_line_prints_help_configs_and_errors(capsys):
    text = output_of(capsys, ["--help"], 0).out
    assert "A sample run." in text
    assert "  lr=0.1  (number)\n      The learning rate.\n" in text
    assert "  mlp.nonlinearity.alpha=2.0  (number)\n      How far below zero" in text
    assert Run.from_json_str(output_of(capsys, ["--print-config", "lr=inf"], 0).out).lr == math.inf
    assert 'did you mean "seed"' in output_of(capsys, ["sed=1"], 2).err
    assert "absent.json" in output_of(capsys, ["--config", "absent.json"], 2).err
