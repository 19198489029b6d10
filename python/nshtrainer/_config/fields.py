"""`fields.X`, listed among a config's bases, gives it the fields of the C++ table `X`.

Type checkers see `fields.pyi` instead, which `python -m nshtrainer._config.generate` writes.
"""

from nshtrainer._config.tables import TableMarker, find_table


def __getattr__(name: str) -> TableMarker:
    table = find_table(name)
    if table is None:
        raise AttributeError(f"the extension exposes no config table named {name!r}")
    return TableMarker(table)
