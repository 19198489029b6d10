"""YAML as people write it, read within the limits on every config file."""

import re
from typing import Any

import yaml

from nshtrainer import _native

_MOST_REPEATED_NODES = 100_000
_TAG = "tag:yaml.org,2002:"
_DIGITS = "[0-9][0-9_]*"
_INTEGER = rf"[-+]?(?:{_DIGITS}|0x[0-9a-fA-F_]+)$"
_REAL = (
    rf"(?:[-+]?(?:{_DIGITS}\.?[0-9_]*|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$"
)

_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    """Has YAML 1.2's numbers: `1e-3` is one, `010` is ten, and `10:00:00` and dates are text."""


class _Dumper(yaml.SafeDumper):
    """Quotes text that either version of the language would take for a number."""


def _construct_integer(loader: _Loader, node: yaml.ScalarNode) -> int:
    return int(node.value.replace("_", ""), 16 if "x" in node.value else 10)


_Loader.yaml_implicit_resolvers = {
    first: [pair for pair in pairs if pair[0].removeprefix(_TAG) in ("bool", "null", "merge")]
    for first, pairs in _SafeLoader.yaml_implicit_resolvers.items()
}
for _resolver in (_Loader, _Dumper):
    for _kind, _pattern in (("int", _INTEGER), ("float", _REAL)):
        _resolver.add_implicit_resolver(_TAG + _kind, re.compile(_pattern), list("-+.0123456789"))
_Loader.add_constructor(_TAG + "int", _construct_integer)


def read_yaml(content: bytes) -> Any:
    """The document's data; raises a ValueError that gives the place and the cause."""
    try:
        _check_size(content)
        loader = _Loader(content)
        if (root := loader.get_single_node()) is None:
            return None
        _check_keys(root, "")
        return loader.construct_document(root)
    except yaml.YAMLError as error:
        raise ValueError(re.sub(r'\s+in "<byte string>"', "", str(error))) from None


def write_yaml(tree: Any, indent: int) -> str:
    """Plain data in block style."""
    return yaml.dump(tree, Dumper=_Dumper, indent=indent, sort_keys=False, allow_unicode=True)


def _check_size(content: bytes) -> None:
    """Works on the flat stream of events, before anything recurses or follows an alias."""
    nodes = repeated = 0
    starts: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(content, _Loader):
        nodes += 1
        if isinstance(event, yaml.CollectionStartEvent):
            starts.append((event.anchor, nodes))
            if len(starts) > _native.config.MAX_NESTING:
                raise ValueError(f"nested deeper than {_native.config.MAX_NESTING}")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = starts.pop()
            sizes[anchor] = nodes - start
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in starts):
                raise ValueError(f"the alias *{event.anchor} is inside its own anchor")
            nodes += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
            if repeated > _MOST_REPEATED_NODES:
                raise ValueError(f"its aliases repeat more than {_MOST_REPEATED_NODES} values")


def _check_keys(node: yaml.Node, path: str) -> None:
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            _check_keys(item, f"{path}[{index}]")
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, item in node.value:
            inner = f"{path}.{key.value}".removeprefix(".")
            if (key.tag, inner) in seen:
                raise ValueError(f"{inner}: repeated key, at line {key.start_mark.line + 1}")
            seen.add((key.tag, inner))
            _check_keys(item, inner)
