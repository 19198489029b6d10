"""The text of the docs' page that lists every built-in config's fields."""

from nshtrainer import _native
from nshtrainer._config.tables import FieldType, Row, Table, find_table

_INTRODUCTION = """\
# Config reference

Every built-in config has these fields in C++, in Python and in files. [Configs](configs.md) shows
how to use them. `python -m nshtrainer._config.generate` writes this page from the C++ tables.
"""

_RELATIONS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_PLAIN_NAMES = {"any": "anything", "real": "number", "string": "text"}


def reference_page() -> str:
    """One section for each registry's classes, after one for the others."""
    kinds: dict[str, list[str]] = dict(sorted(_native.config.registered_names().items()))
    registered = {name for names in kinds.values() for name in names}
    others = [name for name in _native.config.table_names() if name not in registered]
    sections = [_INTRODUCTION]
    for title, names in {"general": others, **kinds}.items():
        sections.append(f"## {title.replace('_', ' ').capitalize()}\n")
        sections += map(_section, filter(None, map(find_table, sorted(names))))
    return "\n".join(sections)


def _section(table: Table) -> str:
    tag = f' In a file, `"{table["tag_key"]}": "{table["tag"]}"`.' if table["tag"] else ""
    lines = [f"### {table['name']}", "", table["doc"] + tag]
    if table["fields"]:
        lines += ["", "| Field | Type | Default | Meaning |", "|---|---|---|---|"]
    return "\n".join([*lines, *map(_line, table["fields"]), ""])


def _line(row: Row) -> str:
    bounds = [f"{_RELATIONS[key]} {limit:g}" for key, limit in row["bounds"].items()]
    doc = row["doc"] + (" It is never saved." if row["secret"] else "")
    cells = [f"`{row['name']}`", ", ".join([_spell(row["type"]), *bounds]), _default(row), doc]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _default(row: Row) -> str:
    if row["required"]:
        return "required"
    if isinstance(row["default"], dict) and row["default"]:
        return f"`{row['default']['name']}`" if "name" in row["default"] else "its defaults"
    return f"`{_native.config.format_json(row['default'], -1)}`"


def _spell(field_type: FieldType) -> str:
    members = list(map(_spell, field_type["members"]))
    name = field_type["name"]
    match field_type["kind"]:
        case "choice":
            return " or ".join(f'`"{choice}"`' for choice in field_type["choices"])
        case "list" | "map" as kind:
            return (
                f"{kind} of ({members[0]})" if " or " in members[0] else f"{kind} of {members[0]}"
            )
        case "tuple":
            return f"[{', '.join(members)}]"
        case "one_of":
            return " or ".join(members)
        case "record":
            return f"[{name}](#{name.lower()})"
        case "registered":
            words = name.replace("_", " ")
            return f"any [{words}](#{words.replace(' ', '-').lower()})"
    return _PLAIN_NAMES.get(field_type["kind"], field_type["kind"])
