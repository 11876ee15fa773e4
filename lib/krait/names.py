"""Text as reports show it: the names of types, and tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard


def printable(text: str) -> str:
    """Return `text` with escapes for whatever would not show as itself."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def is_type(value: object) -> TypeGuard[type]:
    """Unlike isinstance(), this does not believe __class__."""
    return issubclass(type(value), type)


def true_attribute(cls: type, name: str) -> Any:
    """Read what the type object holds, whatever its metaclass would say."""
    return type.__dict__[name].__get__(cls)


def type_name(cls: type) -> str:
    return printable(true_attribute(cls, "__qualname__"))


def distinct_names(types: Iterable[type]) -> dict[int, str]:
    """Give each type's name by its id(), with the module in front where two would otherwise read the same."""
    unique = {id(cls): cls for cls in types}
    uses = Counter(map(type_name, unique.values()))
    return {key: _module_prefix(cls) * (uses[type_name(cls)] > 1) + type_name(cls) for key, cls in unique.items()}


def _module_prefix(cls: type) -> str:
    try:
        module = true_attribute(cls, "__module__")
    except AttributeError:
        return ""
    return f"{printable(module)}." if type(module) is str else ""


def table(rows: Iterable[Sequence[object]], right: int = 0) -> str:
    """Lay rows out in columns, the first `right` of them flush right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join(
        "  ".join(cell.rjust(widths[i]) if i < right else cell.ljust(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in cells
    )
