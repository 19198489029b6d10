"""Checks every config class, so that declaring one is enough to test it."""

import inspect
import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import torch

import nshtrainer.config as C
from nshtrainer import Trainer, _native, configs
from nshtrainer._config import from_public_tree, to_public_tree, to_tree
from nshtrainer._config.registry import registries
from nshtrainer._config.tables import alternative, alternatives, find_table, is_built_in

CLASSES = [
    value
    for value in (getattr(configs, name) for name in configs.__all__)
    if isinstance(value, type) and is_built_in(value)
]

# Each field's default in nshtrainer 1.5. `$new` is an instance with the defaults of its class.
DEFAULTS_1_5 = json.loads((Path(__file__).parent / "data" / "defaults_1_5.json").read_text())


# Values for required fields that take less than their types say, by class.
SAMPLE_FIELDS = {
    "MixedPrecisionPluginConfig": {"device": "cpu"},
    "CheckpointMetadata": {"checkpoint_timestamp": "2026-01-02T03:04:05Z"},
    "ExponentialLRConfig": {"period": {"kind": "steps", "value": 1}},
    "ReduceLROnPlateauConfig": {"metric": {"monitor": "loss", "mode": "min"}},
    "WarmupStableDecayLRConfig": {"max_duration": {"kind": "steps", "value": 9}},
}

# The classes that need a heavy extra to build, or refuse to. test_third_party_plugins.py has them.
NOT_BUILT = {
    "BitsandbytesPluginConfig",
    "DeepSpeedStrategyConfig",
    "TransformerEnginePluginConfig",
    "XLAAcceleratorConfig",
    "XLACheckpointIOPlugin",
    "XLAEnvironmentPlugin",
    "XLAPluginConfig",
}

TRAINER_CONFIG = configs.TrainerConfig(id="run", primary_metric={"monitor": "loss", "mode": "min"})

# How a config of each kind builds its component.
BUILDERS = {
    "nonlinearity": lambda config: config.create_module()(torch.ones(2)),
    "optimizer": lambda config: config.create_optimizer([torch.ones(2)]),
    "lr_scheduler": lambda config: config.create_scheduler(torch.optim.SGD([torch.ones(2)]), None),
    "accelerator": lambda config: config.create_accelerator(),
    "callback": lambda config: list(config.create_callbacks(TRAINER_CONFIG)),
    "logger": lambda config: config.create_logger(TRAINER_CONFIG),
    "profiler": lambda config: config.create_profiler(TRAINER_CONFIG),
    "strategy": lambda config: config.create_strategy(TRAINER_CONFIG),
    "plugin": lambda config: config.create_plugin(TRAINER_CONFIG),
}

every_class = pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)


def sample_value(field_type):
    chosen = alternatives(field_type)[0]
    match chosen["kind"]:
        case "choice":
            return chosen["choices"][0]
        case "list" | "tuple":
            return [sample_value(member) for member in chosen["members"]]
        case "record":
            return sample_tree(find_table(chosen["name"]))
        case "registered":
            return sample_tree(find_table(_native.config.registered_names()[chosen["name"]][0]))
    plain = {"boolean": True, "integer": 3, "real": 0.5, "duration": "PT90S", "map": {}}
    return plain.get(chosen["kind"], "café")


def sample_tree(table):
    tag = {table["tag_key"]: table["tag"]} if table["tag"] else {}
    required = {
        row["name"]: sample_value(row["type"]) for row in table["fields"] if row["required"]
    }
    return tag | required | SAMPLE_FIELDS.get(table["name"], {})


def sample(cls):
    return cls.model_validate(sample_tree(cls.__table__))


def through_native_file(config):
    name = type(config).__table__["name"]
    loaded = _native.config.validate(name, _native.config.parse_json(config.to_json_str(), "file"))
    return loaded, type(config).from_json_str(_native.config.format_json(loaded, 4))


def agrees(actual, expected):
    if isinstance(expected, dict) and "$new" in expected:
        changed = {key: item for key, item in expected.items() if key != "$new"}
        same_class = type(actual).__name__ == expected["$new"]
        return same_class and all(agrees(getattr(actual, key), changed[key]) for key in changed)
    if isinstance(expected, list) and isinstance(actual, list | tuple):
        return len(actual) == len(expected) and all(map(agrees, actual, expected))
    if isinstance(expected, dict) and "$if_installed" in expected:
        return isinstance(actual, bool)
    return actual is C.MISSING if expected == {"$missing": True} else actual == expected


@pytest.mark.parametrize("name", DEFAULTS_1_5)
def test_each_class_of_version_1_5_has_its_fields_and_defaults(name):
    cls = getattr(configs, name)
    if inspect.isabstract(cls):
        defaults = {field: info.default for field, info in cls.model_fields.items()}
    else:
        defaults = dict.fromkeys(cls.model_fields, "required") | vars(cls.draft())
    expected = DEFAULTS_1_5[name].items()
    assert [field for field, value in expected if not agrees(defaults[field], value)] == []


@every_class
def test_a_config_survives_pickling_and_a_checkpoint(cls):
    config = sample(cls)
    assert pickle.loads(pickle.dumps(config)) == config == config.model_deep_validate()
    assert from_public_tree(cls, to_public_tree(config), strict=True) == config
    if cls is not configs.CheckpointMetadata:  # Pydantic's strict mode refuses a date as text.
        assert cls.model_validate(to_public_tree(config), strict=True) == config


@every_class
def test_a_file_means_the_same_in_both_front_ends(cls):
    config = sample(cls)
    for row in cls.__table__["fields"]:
        if (
            alternative(row["type"], "real")
            and not row["bounds"]
            and not cls.__table__["has_rules"]
        ):
            setattr(config, row["name"], -math.inf)
    assert through_native_file(config) == (to_tree(config), config)


@every_class
def test_both_json_schemas_take_a_saved_file_and_refuse_an_unknown_key(cls):
    saved = json.loads(sample(cls).to_json_str())
    for schema in (C.json_schema(cls), _native.config.json_schema(cls.__table__["name"])):
        validator = jsonschema.Draft202012Validator(json.loads(json.dumps(schema)))
        validator.validate(saved)
        assert not validator.is_valid(saved | {"no_such_field": 1})


@every_class
def test_every_class_and_field_has_a_doc(cls):
    assert cls.__table__["doc"] and all(row["doc"] for row in cls.__table__["fields"])


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind, names in _native.config.registered_names().items() for name in names],
)
def test_a_native_class_is_registered_in_python_and_builds(kind, name):
    config = registries[kind].construct(sample_tree(find_table(name)))
    assert type(config) is getattr(configs, name) and not inspect.isabstract(type(config))
    assert name in NOT_BUILT or BUILDERS[kind](config) is not None


@pytest.mark.parametrize(
    "cls",
    [cls for cls in registries["callback"].classes.values() if "enabled" in cls.model_fields],
    ids=lambda cls: cls.__name__,
)
def test_a_disabled_callback_config_is_false_and_adds_nothing(cls):
    def callback_types(*listed):
        config = TRAINER_CONFIG.model_copy(update={"callbacks": [*listed], "loggers": []})
        return [type(callback) for callback in Trainer(config).callbacks]

    disabled = cls(enabled=False)
    assert not disabled and list(disabled.create_callbacks(TRAINER_CONFIG)) == []
    assert callback_types(disabled) == callback_types()


def test_a_fresh_process_dumps_unpickled_configs_without_optional_packages():
    script = """
import pickle, sys
configs = pickle.load(sys.stdin.buffer)
print([config.to_json_str() for config in configs])
assert not {"yaml", "tomlkit", "lightning", "wandb", "tensorboard"} & set(sys.modules)
"""
    samples = [configs.MLPConfig(nonlinearity={"name": "elu"}), *map(sample, CLASSES)]
    result = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(samples), capture_output=True
    )
    expected = str([config.to_json_str() for config in samples])
    assert result.stdout.decode().strip() == expected and result.returncode == 0, result.stderr
