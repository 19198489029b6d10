import copy
import dataclasses
import functools
import math
import pickle
from argparse import Namespace
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pydantic
import pytest
import torch

import nshtrainer.config as C
from nshtrainer._config import from_public_tree, to_public_tree, to_tree
from nshtrainer.metrics import MetricConfig
from nshtrainer.nn import (
    ELUNonlinearityConfig,
    MLPConfig,
    NonlinearityConfigBase,
    ReLUNonlinearityConfig,
)


class Data(C.Config):
    root: Path = Path("data")
    splits: tuple[int, int] = (8, 2)


class ShardedData(Data):
    shards: int = 4


class Hparams(C.Config):
    width: C.PositiveInt
    clip: float = math.inf
    patience: timedelta = timedelta(minutes=5)
    data: Data = Data()
    mlp: MLPConfig = MLPConfig(nonlinearity=ELUNonlinearityConfig())
    meta: dict[str, Any] = C.Field(default_factory=dict)


def test_construction_coerces_and_names_the_nearest_field():
    assert Hparams(width="3", data={"root": "x"}).data == Data(root=Path("x"))
    with pytest.raises(C.ValidationError, match=r'data.rot\n.*did you mean "root"'):
        Hparams(width=1, data={"rot": "x"})


def test_nested_configs_are_copied_and_defaults_are_not_shared():
    data = Data()
    Hparams(width=1, data=data).data.root = "changed"
    Hparams(width=1).data.root = "changed"
    assert data == Data() == Hparams(width=1).data


def test_a_subclass_keeps_its_fields_and_an_unrelated_config_is_refused():
    config = Hparams(width=1, data=ShardedData(shards=2)).model_deep_validate()
    assert config.data == ShardedData(shards=2)
    assert config.to_dict()["data"]["shards"] == 2
    with pytest.raises(C.ValidationError, match="instance of Data"):
        Hparams(width=1, data=C.Config())


def test_a_refused_assignment_changes_nothing():
    class Range(C.Config):
        low: int = 0
        high: int = 1

        @C.model_validator(mode="after")
        def ordered(self):
            assert self.low <= self.high
            return self

    config = Range()
    for name, value, cause in [("low", "a", "integer"), ("low", 5, "Assert"), ("hihg", 2, "high")]:
        with pytest.raises(C.ValidationError, match=cause):
            setattr(config, name, value)
    assert config == Range()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dropout": 1.5}, "dropout\n.*less than or equal to 1"),
        ({"seed": True}, "seed\n.*valid integer"),
        ({"ln": "mid"}, '1 validation error.*\nln\n.*expected true or false or "pre" or "post"'),
        ({"nonlinearity": {"name": "rellu"}}, 'nonlinearity.name\n.*did you mean "relu"'),
        ({"nonlinearity": {"alpha": 1}}, "expected the nonlinearity's name: relu, "),
    ],
)
def test_built_in_classes_enforce_their_tables(fields, cause):
    with pytest.raises(C.ValidationError, match=cause):
        MLPConfig(**fields)


def test_a_draft_is_unchecked_until_it_is_finalized():
    class Model(C.Config):
        width: int
        hidden: C.AllowMissing[int] = C.MISSING
        mlp: MLPConfig = MLPConfig()

        def __draft_pre_init__(self):
            self.mlp.residual = True

        def __post_init__(self):
            if self.hidden is C.MISSING:
                self.hidden = 4 * self.width

    draft = Model.draft()
    assert draft.hidden is C.MISSING
    with pytest.raises(AttributeError):
        _ = draft.width
    draft.width = "2"
    with pytest.raises(C.ValidationError, match="width"):
        draft.finalize()
    config = copy.deepcopy(draft).finalize(strict=False)
    assert config == Model(width=2, hidden=8, mlp=MLPConfig(residual=True))
    with pytest.raises(ValueError, match="only a draft"):
        config.finalize()


def test_finalizing_reaches_nested_drafts_and_misspelt_fields():
    draft = MLPConfig.draft(nonlinearity=ELUNonlinearityConfig.draft(alpha="2"))
    with pytest.raises(C.ValidationError, match=r"nonlinearity\.alpha"):
        draft.finalize()
    assert draft.finalize(strict=False).nonlinearity == ELUNonlinearityConfig(alpha=2)
    draft.bais = False
    with pytest.raises(C.ValidationError, match='did you mean "bias"'):
        draft.finalize(strict=False)


def test_missing_survives_only_where_it_is_allowed():
    class Late(C.Config):
        size: C.AllowMissing[int] = C.MISSING
        label: str = ""

    assert Late.from_json_str(Late().to_json_str()).size is C.MISSING
    assert pickle.loads(pickle.dumps(C.MISSING)) is copy.deepcopy(Late()).size
    Late(size=1).model_validate_no_missing()
    with pytest.raises(ValueError, match="MISSING in size"):
        Late().model_validate_no_missing()
    with pytest.raises(C.ValidationError):
        Late(label=C.MISSING)


def test_a_config_is_a_mapping_over_its_dump():
    config = Hparams(width=1)
    assert isinstance(config, Mapping)
    assert dict(config) == {**config} == dict(config.items()) == config.to_dict()
    assert (len(config), config["data.splits"], config.get("depth", 7)) == (6, (8, 2), 7)
    assert "mlp.bias" in config and "mlp.nothing" not in config
    config["mlp.nonlinearity.alpha"] = 3
    config["meta.note"] = "x"
    assert (config.mlp.nonlinearity.alpha, config.meta) == (3, {"note": "x"})
    with pytest.raises(C.ValidationError):
        config["width"] = 0


@pytest.mark.filterwarnings("error")
def test_fields_may_share_a_name_with_a_mapping_method():
    class Sweep(C.Config):
        values: list[int]

    assert Sweep(values=[1]).values == [1]
    with pytest.raises(C.ValidationError, match="required"):
        Sweep()


def test_configs_pickle_copy_compare_and_hash():
    config = Hparams(width=1, data=ShardedData())
    assert pickle.loads(pickle.dumps(config)) == copy.deepcopy(config) == config
    assert config.model_copy(update={"width": 2}) != config
    assert len({MLPConfig(), MLPConfig(bias=True), MLPConfig(bias=False)}) == 2


def test_a_cached_property_follows_the_fields():
    class Square(C.Config):
        side: int = 2

        @functools.cached_property
        def area(self):
            return self.side**2

    square = Square()
    assert square.area == square.model_deep_validate().area == square.area == 4
    square.side = 3
    assert square.area == 9


def test_configs_nest_in_plain_pydantic_models():
    class Plain(pydantic.BaseModel):
        mlp: MLPConfig
        metric: MetricConfig

    plain = Plain(mlp={"nonlinearity": {"name": "elu"}}, metric={"monitor": "a", "mode": "max"})
    assert Plain.model_validate_json(plain.model_dump_json()) == plain
    assert plain.metric.best is max
    assert plain.metric.is_better(2, 2) and not plain.metric.is_better(1, 2)


def test_tags_survive_leaving_defaults_out():
    dump = MLPConfig(nonlinearity=ReLUNonlinearityConfig()).model_dump(exclude_defaults=True)
    assert dump == {"nonlinearity": {"name": "relu"}}


class Shape(C.Config):
    pass


def shape_named(tag):
    return pydantic.create_model(tag.title(), __base__=Shape, name=(Literal[tag], tag))


def test_a_class_registered_after_its_owner_was_used_survives_a_file(tmp_path):
    registry = C.Registry(Shape, discriminator="name")

    class Drawing(C.Config):
        shapes: list[Annotated[Shape, registry]]

    with pytest.raises(C.ValidationError, match="unknown Shape"):
        Drawing(shapes=[{"name": "group"}])

    @registry.register
    class Group(Shape):
        name: Literal["group"] = "group"
        parts: list[Annotated[Shape, registry]] = C.Field(default_factory=list)

    drawing = Drawing(shapes=[Group(parts=[Group()])])
    drawing.to_json_file(tmp_path / "drawing.json")
    assert Drawing.from_json_file(tmp_path / "drawing.json") == drawing
    assert "parts" in C.json_schema(Drawing)["$defs"]["Group"]["properties"]


def test_a_registry_refuses_what_it_cannot_tell_apart():
    registry = C.Registry(Shape)
    disc = registry.register(shape_named("disc"))
    for cls, cause in [
        (disc, "already"),
        (shape_named("disc"), "has the tag"),
        (Shape, "one value"),
        (Data, "not a subclass"),
    ]:
        with pytest.raises(ValueError, match=cause):
            registry.register(cls)


@pytest.mark.parametrize(("policy", "winner"), [("warn-and-ignore", 0), ("warn-and-replace", 1)])
def test_a_registry_can_tolerate_a_repeated_tag(policy, winner):
    registry = C.Registry(Shape, config={"duplicate_tag_policy": policy})
    with pytest.warns(UserWarning, match="has the tag"):
        classes = [registry.register(shape_named("disc")) for _ in range(2)]
    assert type(registry.construct({"name": "disc"})) is classes[winner]


def test_only_exact_built_in_classes_become_native_trees():
    class Shifted(ReLUNonlinearityConfig):
        shift: float = 1

    assert to_tree(MLPConfig(nonlinearity={"name": "relu"}))["nonlinearity"] == {"name": "relu"}
    assert to_tree(MLPConfig(nonlinearity=Shifted()), type)["nonlinearity"] is Shifted
    assert issubclass(Shifted, NonlinearityConfigBase)


def test_the_public_tree_validates_back_strictly():
    config = Hparams(width=1, meta={"best": -math.inf})
    tree = to_public_tree(config)
    assert (tree["clip"], tree["patience"], tree["data"]["splits"]) == (math.inf, "PT5M", [8, 2])
    assert from_public_tree(Hparams, tree, strict=True) == config
    with pytest.raises(ValueError, match=r"Hparams\.width: expected int"):
        from_public_tree(Hparams, tree | {"width": "1"}, strict=True)


def test_the_public_tree_takes_any_hyperparameters_and_drops_secrets():
    class Plain(pydantic.BaseModel):
        token: pydantic.SecretStr
        extra: Any

    @dataclasses.dataclass
    class Settings:
        plain: Plain
        rest: Namespace

    stream = iter([1])
    rest = Namespace(dtype=torch.float32, path=Path("a"), stream=stream, by_id={1: (2,)})
    assert to_public_tree(Settings(Plain(token="hunter2", extra=[math.inf, rest.dtype]), rest)) == {
        "plain": {"extra": [math.inf, "torch.float32"]},
        "rest": {
            "dtype": "torch.float32",
            "path": "a",
            "stream": repr(stream),
            "by_id": {"1": [2]},
        },
    }
    assert to_public_tree({"flag": np.True_, "rate": np.float32(0.5)}) == {
        "flag": True,
        "rate": 0.5,
    }
    to_public_tree(Hparams(width=1, meta={"stream": stream}))
    assert next(stream) == 1


def test_a_metrics_monitor_may_be_given_as_its_name():
    assert MetricConfig(name="a", mode="min") == MetricConfig(monitor="a", mode="min")
    with pytest.raises(C.ValidationError, match="name"):
        MetricConfig(name="a", monitor="b", mode="min")
