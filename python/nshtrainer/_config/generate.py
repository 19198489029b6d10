"""Rewrites the files that derive from the C++ tables: `python -m nshtrainer._config.generate`."""

from pathlib import Path

from nshtrainer._config.reference import reference_page
from nshtrainer._config.stubs import configs_stub, fields_stub

_PACKAGE = Path(__file__).parents[1]


def generated_files() -> dict[Path, str]:
    """What each generated file of a source checkout should hold."""
    return {
        _PACKAGE / "configs.pyi": configs_stub(),  # First, since it loads every declaration.
        _PACKAGE / "_config" / "fields.pyi": fields_stub(),
        _PACKAGE.parents[1] / "docs" / "config-reference.md": reference_page(),
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
